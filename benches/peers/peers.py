"""Finding and calling the other tools. Each call checks that the tool did its job."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import inputs
from measure import Cost, Word, measure, require

HERE = Path(__file__).resolve().parent
LAUNCHED_IN = Path.cwd()
EPSILON = 0.05
LEARNED = Path("peer.dot")
# The settings of FlexFringe's own ini/alergia.ini. Its JSON output is left out, which saves time.
FLEXFRINGE_SETTINGS = {
    "heuristic-name": "alergia",
    "data-name": "alergia_data",
    "state_count": 10,
    "symbol_count": -1,
    "sinkson": 1,
    "sinkcount": 25,
    "confidence_bound": 0.5,
    "largestblue": 1,
    "finalprob": 1,
    "extend": 0,
    "output": "dot",
}


class Missing(Exception):
    """A peer or a folder that was not found, and how to name it."""


def program(variable: str, default: str) -> str:
    name = os.environ.get(variable, default)
    if found := shutil.which(LAUNCHED_IN / name if os.sep in name else name):
        return str(found)
    raise Missing(f"no {default}: set {variable}")


def location(variable: str, default: Path) -> Path:
    path = LAUNCHED_IN / os.environ.get(variable, default)
    if path.exists():
        return path
    raise Missing(f"no {default.name}: set {variable}")


@cache
def script(package: str) -> list[Word]:
    python = program("TRACEMARK_PYTHON", "python3")
    if subprocess.run(
        [python, "-c", f"import {package}"], capture_output=True, check=False
    ).returncode:
        raise Missing(f"no {package}: set TRACEMARK_PYTHON")
    return [python, HERE / f"call_{package}.py"]


def learner(command: list[Word], cap: float, model: Path = LEARNED) -> Cost:
    model.unlink(missing_ok=True)
    cost = measure(command, cap)
    has_model = model.exists() and "->" in model.read_text()
    require(cost.stopped or has_model, "the peer wrote no model")
    return cost


def type_of(kind: str) -> str:
    return "mdp" if kind == "mdp" else "mc"


def jalergia(traces: Path, kind: str, cap: float) -> Cost:
    jar = location("JALERGIA", Path("alergia.jar"))
    options: list[Word] = ["-type", type_of(kind), "-eps", EPSILON, "-save", LEARNED.stem]
    return learner([program("JAVA", "java"), "-jar", jar, "-input", traces, *options], cap)


def aalpy(traces: Path, kind: str, cap: float) -> Cost:
    return learner([*script("aalpy"), "alergia", type_of(kind), traces, LEARNED], cap)


def aalpy_edsm(traces: Path, kind: str, cap: float) -> Cost:
    return learner([*script("aalpy"), "edsm", type_of(kind), traces, LEARNED], cap)


def flexfringe(traces: Path, kind: str, cap: float) -> Cost:
    command: list[Word] = [program("FLEXFRINGE", "flexfringe"), "--outputfile", "peer"]
    command += [f"--{name}={value}" for name, value in FLEXFRINGE_SETTINGS.items()]
    return learner([*command, inputs.abbadingo(traces, kind)], cap, Path("peer.final.dot"))


def prism(arguments: list[Word], cap: float) -> Cost:
    words = ["-const" if word == "--const" else word for word in arguments]
    cost = measure([program("TRACEMARK_PRISM", "prism"), *words], cap)
    # PRISM ends with status 0 after most errors.
    errors = re.findall(r"^Error: .*", cost.output, re.MULTILINE)
    require(not errors, f"PRISM: {errors[:1]}")
    return cost


def prism_path(model: list[Word], steps: int, cap: float) -> Cost:
    cost = prism([*model, "-simpath", steps, "path.txt"], cap)
    require(cost.stopped or f"path: {steps} steps" in cost.output, "PRISM's path is too short")
    return cost


def results(cost: Cost) -> list[float]:
    """The values that PRISM or call_stormpy.py printed."""
    return [float(text) for text in re.findall(r"^Result: (\S+)", cost.output, re.MULTILINE)]
