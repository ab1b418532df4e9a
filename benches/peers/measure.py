"""Time one process at a time, under a cap."""

import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

Word = str | int | float | Path

REPEATS = 9
SECONDS_FOR_REPEATS = 1.0


class Failure(Exception):
    """A command that failed or gave a wrong result. It has no time."""


@dataclass(frozen=True)
class Cost:
    """Seconds and bytes. They are lower bounds if the command was stopped at its cap."""

    wall: float
    cpu: float
    memory: int
    stopped: bool = False
    output: str = ""

    def then(self, later: "Cost") -> "Cost":
        wall, cpu = self.wall + later.wall, self.cpu + later.cpu
        return Cost(wall, cpu, max(self.memory, later.memory), later.stopped, later.output)

    def json(self) -> Any:
        return json.loads(self.output)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def measure(command: Iterable[Word], cap: float, *, discard: bool = False) -> Cost:
    """Runs a command in the current folder. `discard` throws its standard output away."""
    words = [str(word) for word in command]
    output, errors = Path(os.devnull if discard else "stdout.log"), Path("stderr.log")
    stopped = threading.Event()
    with output.open("wb") as out, errors.open("wb") as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, process_group=0
        )

    def stop() -> None:
        stopped.set()
        os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(cap, stop)
    timer.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        stop()
        raise
    finally:
        timer.cancel()
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and not stopped.is_set():
        said = " ".join(errors.read_text(errors="replace").split())[-160:]
        raise Failure(f"{Path(words[0]).name} ended with {process.returncode}: {said}")
    cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024
    return Cost(wall, cpu, memory, stopped.is_set(), output.read_text(errors="replace"))


@dataclass(frozen=True)
class Tracemark:
    """The program under test."""

    program: Path
    cap: float

    def once(self, *arguments: Word, discard: bool = False) -> Cost:
        # A peer writes a new file too. Replacing one costs the kernel more.
        for option, value in pairwise(arguments):
            if option == "-o":
                Path(str(value)).unlink(missing_ok=True)
        cost = measure([self.program, *arguments, "--format", "json"], self.cap, discard=discard)
        require(not cost.stopped, f"not done after {self.cap:.0f} s")
        return cost

    def time(self, *arguments: Word, discard: bool = False) -> Cost:
        """The median run of as many as fit into a second."""
        costs: list[Cost] = []
        while len(costs) < REPEATS and sum(cost.wall for cost in costs) < SECONDS_FOR_REPEATS:
            costs.append(self.once(*arguments, discard=discard))
        return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]
