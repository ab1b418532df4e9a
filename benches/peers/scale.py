"""tracemark beside itself: on ten times the data, with and without intervals, on awkward shapes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import inputs
from measure import Tracemark, Word, require
from table import Case, Row, cell, figure, verdict

HEADER = ["Row", "Cost", "Against", "Ratio", "By CPU", "Target", "Met"]
MILLION = 1_000_000
AWKWARD_SECONDS = 10
REACH = 'P=? [ F<=10 "o1" ]'

Command = list[Word]


@dataclass(frozen=True)
class Scale:
    tracemark: Tracemark

    def cases(self) -> Iterator[Case]:
        for name, command in self.growing().items():
            yield Case(f"tenfold/{name}", partial(self.tenfold, f"tenfold/{name}", command))
        for name, make in self.with_intervals().items():
            yield Case(f"intervals/{name}", partial(self.intervals, f"intervals/{name}", make))
        for name, make in self.awkward().items():
            yield Case(f"awkward/{name}", partial(self.quick, f"awkward/{name}", make))
        yield Case("huge/learn", self.huge)

    def learning(self, system: str, symbols: int, *options: Word) -> Command:
        return [*inputs.learning(self.tracemark, system, symbols), *options, "-o", "learned.json"]

    def learned(self, command: Command) -> Path:
        self.tracemark.once(*command)
        return Path(str(command[-1]))

    def growing(self) -> dict[str, Callable[[int], Command]]:
        """Commands whose data grows in proportion to a factor."""

        def simulate(factor: int) -> Command:
            symbols = factor * 2 * MILLION
            return ["simulate", *inputs.SLOT, "--symbols", symbols, "-o", "traces.txt"]

        def learn(system: str, symbols: int, method: str) -> Callable[[int], Command]:
            return lambda factor: self.learning(system, factor * symbols, "--method", method)

        def check(factor: int) -> Command:
            stations = round(100 * factor**0.5) - 1
            model: Command = [inputs.MODELS / "cluster.sm", "--const", f"N={stations}"]
            return ["check", *model, "--property", 'P=? [ F<=0.1 !"premium" ]']

        def compare(factor: int) -> Command:
            tree = self.learned(self.learning("chain", factor * 20_000, "--method", "tree"))
            return ["compare", *inputs.system("chain"), tree, "--property", REACH]

        def score(factor: int) -> Command:
            traces = inputs.traces(self.tracemark, "maze", factor * MILLION)
            return ["score", *inputs.system("maze"), traces, "--kind", "mdp", "--worst", 10]

        def run(factor: int) -> Command:
            properties = inputs.SLOT_PROPERTIES
            return ["run", *inputs.SLOT, "--props", properties, "--symbols", factor * MILLION]

        def pac(factor: int) -> Command:
            epsilon = 0.003 / factor**0.5
            return ["pac", *inputs.system("chain"), "--property", REACH, "--epsilon", epsilon]

        return {
            "simulate": simulate,
            "learn-default-slot": learn("slot", MILLION, "evidence"),
            "learn-default-maze": learn("maze", MILLION, "evidence"),
            "learn-alergia": learn("maze", MILLION, "alergia"),
            "learn-tree": learn("maze", 100_000, "tree"),
            "check": check,
            "compare": compare,
            "score": score,
            "run": run,
            "pac": pac,
        }

    def with_intervals(self) -> dict[str, Callable[[], Command]]:
        return {
            "run-slot": lambda: ["run", *inputs.SLOT, "--props", inputs.SLOT_PROPERTIES],
            "learn-chain": lambda: self.learning("chain", MILLION, "--property", REACH),
        }

    def awkward(self) -> dict[str, Callable[[], Command]]:
        def learn(path: Path, *options: Word) -> Command:
            return ["learn", path, *options, "-o", "learned.pm"]

        def one_trace() -> Command:
            path = Path("long.txt")
            self.tracemark.once("simulate", *inputs.system("chain"), "--stop", 1e-12, "-o", path)
            return learn(path)

        def tree() -> Path:
            command = inputs.learning(self.tracemark, "chain", 160_000)
            return self.learned([*command, "--method", "tree", "-o", "tree.pm"])

        asking: Command = ["--property", REACH]
        running: Command = [*asking, "--symbols", "200k"]
        late = 'P=? [ F<=1000 "o1" ]'
        commands = partial(inputs.random_system, 50_000, 5, 1)
        labels = partial(inputs.many_labels, 100_000)
        return {
            "one-trace": one_trace,
            "one-step-traces": lambda: learn(inputs.noise(MILLION, 2, 10)),
            "noise": lambda: learn(inputs.noise(20_000, 50, 10)),
            "noise-alergia": lambda: learn(inputs.noise(20_000, 50, 10), "--method", "alergia"),
            "symbols": lambda: learn(inputs.noise(100_000, 10, 100_000)),
            "labels-simulate": lambda: ["simulate", labels(), "-o", "traces.txt"],
            "labels-run": lambda: ["run", labels(), *running],
            "commands-check": lambda: ["check", commands(), *asking],
            "commands-simulate": lambda: ["simulate", commands(), "-o", "traces.txt"],
            "commands-run": lambda: ["run", commands(), *running],
            "tree-simulate": lambda: ["simulate", tree(), "-o", "traces.txt"],
            "tree-compare": lambda: ["compare", *inputs.system("chain"), tree(), *asking],
            "tree-run": lambda: ["run", tree(), *running],
            "stiff-check": lambda: ["check", inputs.stiff(), "--property", late],
            "stiff-run": lambda: ["run", inputs.stiff(), "--property", late],
            "event-log": lambda: learn(inputs.event_log(10 * MILLION)),
        }

    def at_most(
        self, name: str, larger: Command, smaller: Callable[[], Command], limit: int
    ) -> Row:
        large, small = self.tracemark.time(*larger), self.tracemark.time(*smaller())
        ratio = large.wall / small.wall
        ratios = [f"{figure(it)}x" for it in (ratio, large.cpu / small.cpu)]
        return [name, cell(large), cell(small), *ratios, f"{limit}x", verdict(ratio <= limit)]

    def tenfold(self, name: str, command: Callable[[int], Command]) -> Iterator[Row]:
        yield self.at_most(name, command(10), partial(command, 1), 12)

    def intervals(self, name: str, command: Callable[[], Command]) -> Iterator[Row]:
        yield self.at_most(name, command(), lambda: [*command(), "--no-intervals"], 3)

    def quick(self, name: str, command: Callable[[], Command]) -> Iterator[Row]:
        cost = self.tracemark.once(*command())
        is_met = cost.wall <= AWKWARD_SECONDS
        yield [name, cell(cost), "", "", "", f"{AWKWARD_SECONDS} s", verdict(is_met)]

    def huge(self) -> Iterator[Row]:
        patient = Tracemark(self.tracemark.program, 3 * self.tracemark.cap)
        cost = patient.once(*self.learning("slot", 100 * MILLION))
        require(cost.json()["states"] >= 100, "many of the 109 states are missing")
        yield ["huge/learn", cell(cost), "", "", "", "6 GB", verdict(cost.memory <= 6e9)]
