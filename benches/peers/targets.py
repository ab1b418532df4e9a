"""tracemark beside its peers."""

import csv
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import inputs
import peers
from measure import Cost, Tracemark, Word, measure, require
from table import Case, Row, cell, figure, verdict

HEADER = ["Row", "tracemark", "Peer", "Peer's cost", "Ratio", "By CPU", "Target", "Met"]
MILLION = 1_000_000
LEAST_PEER_SECONDS = 10
METHODS: dict[str, list[Word]] = {
    "alergia": ["--method", "alergia", "--epsilon", peers.EPSILON],
    "default": [],
}


@dataclass(frozen=True)
class Target:
    """How many times faster, and how many times smaller in memory."""

    speed: float
    memory: float = 0

    def __str__(self) -> str:
        share = "no more" if self.memory == 1 else f"1/{self.memory:g} of the"
        return f"{self.speed:g}x" + (f", {share} memory" if self.memory else "")


@dataclass(frozen=True)
class Learner:
    name: str
    learn: Callable[[Path, str, float], Cost]
    symbols: int
    targets: dict[str, Target]
    systems: tuple[str, ...] = ("slot", "chain", "maze")


EDSM_TARGET = {"default": Target(100)}
LEARNERS = {
    "jalergia": Learner(
        "jAlergia", peers.jalergia, MILLION, {"alergia": Target(20, 5), "default": Target(4)}
    ),
    "aalpy": Learner("AALpy", peers.aalpy, MILLION, {"alergia": Target(50), "default": Target(2)}),
    "flexfringe": Learner(
        "FlexFringe", peers.flexfringe, 200_000, {"alergia": Target(10), "default": Target(2)}
    ),
    "edsm": Learner("AALpy, EDSM", peers.aalpy_edsm, MILLION, EDSM_TARGET, ("slot", "chain")),
    "edsm-200k": Learner("AALpy, EDSM", peers.aalpy_edsm, 200_000, EDSM_TARGET, ("chain",)),
}


def versus(name: str, ours: Cost, peer: str, theirs: Cost, target: Target) -> Row:
    ratio = theirs.wall / ours.wall
    is_met = ratio >= target.speed and theirs.memory >= target.memory * ours.memory
    above = ">" if theirs.stopped else ""
    ratios = [f"{above}{figure(it)}x" for it in (ratio, theirs.cpu / ours.cpu)]
    met = "unknown" if theirs.stopped and not is_met else verdict(is_met)
    return [name, cell(ours), peer, cell(theirs), *ratios, str(target), met]


def values(cost: Cost) -> list[float]:
    return [float(result["value"]) for result in cost.json()["results"]]


def require_close(found: list[float], expected: list[float], relative: float, whose: str) -> None:
    require(len(found) == len(expected), f"{whose}: {len(found)} values, not {len(expected)}")
    for one, other in zip(found, expected, strict=True):
        require(math.isclose(one, other, rel_tol=relative), f"{whose}: {one}, not {other}")


@dataclass(frozen=True)
class Targets:
    tracemark: Tracemark
    peer_cap: float

    def cap(self, *needed: float) -> float:
        """A peer may stop once it has taken half as long again as any target asks."""
        return min(max(LEAST_PEER_SECONDS, 1.5 * max(needed)), self.peer_cap)

    def cases(self) -> Iterator[Case]:
        for key, learner in LEARNERS.items():
            for system in learner.systems:
                name = f"learn/{key}/{system}"
                yield Case(name, partial(self.learn, name, learner, system))
        for system in ("chain", "cluster", "ring"):
            yield Case(f"simulate/{system}", partial(self.simulate, system))
            yield Case(f"threads/{system}", partial(self.threads, system))
        yield Case("check/large", self.check_large)
        yield Case("check/slot", self.check_slot)
        yield Case("run/slot", self.run_slot)

    def learn(self, name: str, learner: Learner, system: str) -> Iterator[Row]:
        learning = inputs.learning(self.tracemark, system, learner.symbols)
        ours = {
            method: self.tracemark.time(*learning, *METHODS[method], "-o", "learned.dot")
            for method in learner.targets
        }
        require(all(cost.json()["states"] > 1 for cost in ours.values()), "nothing was learned")
        cap = self.cap(*(ours[it].wall * target.speed for it, target in learner.targets.items()))
        traces = inputs.traces(self.tracemark, system, learner.symbols)
        theirs = learner.learn(traces, inputs.KINDS[system], cap)
        for method, target in learner.targets.items():
            yield versus(f"{name}, {method}", ours[method], learner.name, theirs, target)

    def simulate(self, system: str) -> Iterator[Row]:
        model, target = simulated(system), Target(10 if system == "ring" else 50)
        options: list[Word] = ["--symbols", MILLION, "--threads", 1, "-o", "traces.txt"]
        ours = self.tracemark.time("simulate", *model, *options)
        require(ours.json()["symbols"] >= MILLION, "the sample is too small")
        theirs = peers.prism_path(model, MILLION, self.cap(ours.wall * target.speed))
        yield versus(f"simulate/{system}", ours, "PRISM", theirs, target)

    def threads(self, system: str) -> Iterator[Row]:
        symbols = {"chain": "100m", "cluster": "20m", "ring": "10m"}[system]
        command = ["simulate", *simulated(system), "--symbols", symbols, "--threads"]
        one, two = (self.tracemark.time(*command, threads, discard=True) for threads in (1, 2))
        yield versus(f"threads/{system}, {symbols}", two, "one thread", one, Target(1.8))

    def check_large(self) -> Iterator[Row]:
        corpus = peers.location("TRACEMARK_CORPUS", inputs.MODELS.parent.parent / "shared/corpus")
        storm = peers.script("stormpy")
        ratios = []
        lines = (corpus / "large.tsv").read_text().splitlines()
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            model, constants = corpus / "models" / row["model"], row["constants"]
            given = ["--const", constants] if constants else []
            ours = self.tracemark.time("check", model, *given, "--property", row["property"])
            require_close(values(ours), [float(row["expected"])], 1e-5, model.name)
            theirs = measure([*storm, model, constants, row["property"]], self.peer_cap)
            if not theirs.stopped:
                # Storm's default method does not bound its error.
                require_close(peers.results(theirs), values(ours), 1e-2, f"Storm, {model.name}")
            ratios.append((theirs.wall / ours.wall, theirs.cpu / ours.cpu))
            yield versus(f"check/large, {model.stem}", ours, "Storm", theirs, Target(0.5, 1))
        wall, cpu = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
        means = [f"{figure(wall)}x", f"{figure(cpu)}x"]
        yield ["check/large, geometric mean", "", "Storm", "", *means, "2x", verdict(wall >= 2)]

    def check_slot(self) -> Iterator[Row]:
        model, *constants = inputs.SLOT
        arguments = [model, inputs.SLOT_PROPERTIES, *constants]
        ours = self.tracemark.time("check", *arguments)
        theirs = peers.prism(arguments, self.peer_cap)
        require_close(peers.results(theirs), values(ours), 1e-3, "PRISM")
        yield versus("check/slot", ours, "PRISM", theirs, Target(50))

    def run_slot(self) -> Iterator[Row]:
        # AALpy reads no PRISM program. It samples a learned copy, whose making is not timed.
        system, learned = Path("slot.dot"), Path("peer.nm")
        command: list[Word] = ["run", *inputs.SLOT, "--props", inputs.SLOT_PROPERTIES]
        self.tracemark.once(*command, "--symbols", "5m", "--no-intervals", "-o", system)
        ours = self.tracemark.time(*command, "--symbols", MILLION)
        bare = self.tracemark.time(*command, "--symbols", MILLION, "--no-intervals")
        command = [*peers.script("aalpy"), "run", system, MILLION, learned]
        theirs = peers.learner(command, self.peer_cap, learned)
        if not theirs.stopped:
            theirs = theirs.then(peers.prism([learned, inputs.SLOT_PROPERTIES], self.peer_cap))
            is_whole = len(peers.results(theirs)) == len(ours.json()["results"])
            require(is_whole, "PRISM left out properties")
        yield versus("run/slot", ours, "AALpy, PRISM", theirs, Target(20))
        yield versus("run/slot, no intervals", bare, "AALpy, PRISM", theirs, Target(20))


def simulated(system: str) -> list[Word]:
    return [inputs.ring(20)] if system == "ring" else inputs.system(system)
