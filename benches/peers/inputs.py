"""Generated models and traces. All are seeded, and written to the current folder on first use."""

import random
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, wraps
from pathlib import Path
from typing import TypeVarTuple

from measure import Tracemark, Word

MODELS = Path(__file__).resolve().parents[2] / "prism-models"
SLOT: list[Word] = [MODELS / "slot.nm", "--const", "r=3"]
SLOT_PROPERTIES = MODELS / "slot.props"
KINDS = {"slot": "mdp", "chain": "dtmc", "maze": "mdp", "cluster": "ctmc"}

Sizes = TypeVarTuple("Sizes")


def written(suffix: str) -> Callable[[Callable[[*Sizes], Iterator[str]]], Callable[[*Sizes], Path]]:
    """Turns a generator of text into a function that gives the path of a file with that text."""

    def decorate(text: Callable[[*Sizes], Iterator[str]]) -> Callable[[*Sizes], Path]:
        @wraps(text)
        def path_of(*sizes: *Sizes) -> Path:
            path = Path("-".join([text.__name__, *map(str, sizes)]) + suffix)
            if not path.exists():
                with path.open("w") as file:
                    file.writelines(text(*sizes))
            return path

        return path_of

    return decorate


@written(".prism")
def random_system(states: int, outputs: int, inputs: int) -> Iterator[str]:
    """A command for each state and input. Many states look alike, but no two successors do."""
    rng = random.Random(1)
    yield f"{'mdp' if inputs > 1 else 'dtmc'}\nmodule hidden\ns : [0..{states - 1}];\n"
    for state in range(states):
        for action in range(inputs):
            shown = rng.sample(range(outputs), 3)
            targets = [rng.randrange(output, states, outputs) for output in shown]
            weights = [rng.randint(1, 9) for _ in targets]
            updates = (f"{w}/{sum(weights)} : (s'={t})" for w, t in zip(weights, targets))
            yield f"[i{action}] s={state} -> {' + '.join(updates)};\n"
    yield "endmodule\n"
    for output in range(outputs):
        yield f'label "o{output}" = mod(s, {outputs})={output};\n'


@written(".pm")
def ring(queues: int) -> Iterator[str]:
    """Queues that drain faster when their neighbour is short: 10^queues states."""
    yield "dtmc\n"
    for queue in range(queues):
        own, other = f"q{queue}", f"q{(queue + 1) % queues}"
        up, down = f"({own}'=min({own}+1, 9))", f"({own}'=max({own}-1, 0))"
        yield f"module queue{queue}\n{own} : [0..9] init 4;\n"
        yield f"[] {other}<5 -> 0.4 : {up} + 0.6 : {down};\n"
        yield f"[] {other}>=5 -> 0.55 : {up} + 0.45 : {down};\nendmodule\n"
    yield 'label "full" = q0=9;\n'


@written(".pm")
def many_labels(count: int) -> Iterator[str]:
    yield f"dtmc\nmodule hops\ns : [0..{count - 1}];\n"
    yield f"[] true -> 0.5 : (s'=mod(2*s, {count})) + 0.5 : (s'=mod(2*s+1, {count}));\nendmodule\n"
    for state in range(count):
        yield f'label "o{state}" = s={state};\n'


@written(".sm")
def stiff() -> Iterator[str]:
    """Rates from 1e-3 to 1e6."""
    yield """ctmc
module load
  jobs : [0..20];
  [] jobs<20 -> 5e5 : (jobs'=jobs+1);
  [] jobs>0 -> 1e6 : (jobs'=jobs-1);
endmodule
module wear
  faults : [0..9];
  [] faults<9 -> 1e-3 * (1+jobs) : (faults'=faults+1);
  [] faults>0 -> 1e-3 : (faults'=faults-1);
endmodule
label "o1" = faults=3;
"""


@written(".txt")
def noise(traces: int, length: int, alphabet: int) -> Iterator[str]:
    rng = random.Random(1)
    for _ in range(traces):
        yield ",".join(f"o{rng.randrange(alphabet)}" for _ in range(length)) + "\n"


@written(".csv")
def event_log(events: int) -> Iterator[str]:
    """Cases of ten events with time stamps, a thousand of them open at a time."""
    rng = random.Random(1)
    start = datetime(2020, 1, 1, tzinfo=UTC)
    yield "case,activity,timestamp\n"
    for first_case in range(0, events // 10, 1000):
        for step in range(10):
            stamp = (start + timedelta(seconds=first_case + 60 * step)).isoformat()
            steps = rng.choices([f"step {step} {way}" for way in "abc"], [5, 3, 1], k=1000)
            yield "".join(f"{case},{it},{stamp}\n" for case, it in enumerate(steps, first_case))


def system(name: str) -> list[Word]:
    """The arguments that name one of `KINDS`."""
    if name == "chain":
        return [random_system(40, 5, 1)]
    if name == "maze":
        return [random_system(60, 6, 3)]
    return SLOT if name == "slot" else [MODELS / "cluster.sm", "--const", "N=16"]


@cache
def traces(tracemark: Tracemark, name: str, symbols: int) -> Path:
    path = Path(f"{name}-{symbols}.txt")
    tracemark.once("simulate", *system(name), "--symbols", symbols, "-o", path)
    return path


def learning(tracemark: Tracemark, name: str, symbols: int) -> list[Word]:
    """The arguments that learn from a sample of one of `KINDS`."""
    return ["learn", traces(tracemark, name, symbols), "--kind", KINDS[name], "--ends", "cut"]


@written(".dat")
def abbadingo(path: Path, kind: str) -> Iterator[str]:
    """For FlexFringe, which has no inputs: an input and its output make one symbol."""

    def words() -> Iterator[list[str]]:
        with path.open() as lines:
            for fields in (line.strip().split(",")[1:] for line in lines):
                pairs = map("_".join, zip(fields[::2], fields[1::2]))
                yield list(pairs) if kind == "mdp" else fields

    yield f"{sum(1 for _ in words())} {len({symbol for word in words() for symbol in word})}\n"
    for word in words():
        yield f"1 {len(word)} {' '.join(word)}\n"
