"""Check properties with stormpy 2, and print the results as the `storm` command does.

Usage: check_with_stormpy.py MODEL QUESTIONS CONSTANTS

QUESTIONS has a JSON object on each line: a name, a formula, a filter or null, and its states.
"""

import importlib
import json
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

PRECISION = "1/1000000000"
FILTERS: dict[str, Callable[[list[Any]], object]] = {
    "min": min,
    "max": max,
    "sum": sum,
    "avg": fmean,
    "count": sum,
    "forall": all,
    "exists": any,
}


def complain(error: object) -> None:
    print("ERROR:", *str(error).split())


def load_stormpy() -> Any:
    advice = "install stormpy 2, or set TRACEMARK_PYTHON to a Python that has it"
    try:
        stormpy = importlib.import_module("stormpy")
    except ImportError as error:
        raise RuntimeError(f"{sys.executable}: {error}; {advice}") from error
    if not hasattr(stormpy, "environments"):
        raise RuntimeError(f"{sys.executable} has stormpy {stormpy.__version__}; {advice}")
    return stormpy


def environment_for(stormpy: Any, formula: str) -> Any:
    environment = stormpy.environments.sound()
    solver = environment.solver()
    solver.native().precision = solver.min_max().precision = stormpy.Rational(PRECISION)
    # In sound mode, Storm 2.0 repeats an instantaneous reward from its own last result, and so
    # answers for a later time. One pass has a bounded error too.
    solver.force_soundness = not re.search(r"\bI=", formula)
    return environment


def main(model_path: str, questions_path: str, constants: str) -> None:
    stormpy = load_stormpy()
    stormpy.developer.set_log_level(stormpy.developer.LogLevel.OFF)
    questions = [json.loads(line) for line in Path(questions_path).read_bytes().splitlines()]
    program = stormpy.parse_prism_program(model_path, prism_compatibility=True)
    labels = {label.name for label in program.labels} | {"init", "deadlock"}

    # With more than one property, Storm explores past the target states too.
    parsed = {text: stormpy.parse_properties(text, program)[0] for text in ("true", '"init"')}
    faults: dict[str, object] = {}
    for text in (question[part] for question in questions for part in ("formula", "states")):
        try:
            formula = stormpy.parse_properties(text, program)[0]
            needed = stormpy.BuilderOptions([formula.get_raw_formula()]).get_label_names()
            if unknown := set(needed) - labels:
                faults[text] = f'the model has no label "{min(unknown)}"'
            else:
                parsed[text] = formula
        except Exception as error:  # noqa: BLE001
            faults[text] = error
    program, properties = stormpy.instantiate_constants(program, constants, list(parsed.values()))
    parsed = dict(zip(parsed, properties, strict=True))
    model = stormpy.build_model(program, properties)
    print(f"States: {model.nr_states}\nTransitions: {model.nr_transitions}")

    @cache
    def check(text: str, *, filtered: bool) -> Any:
        if text in faults:
            raise RuntimeError(faults[text])
        return stormpy.model_checking(
            model,
            parsed[text],
            only_initial_states=not filtered,
            environment=environment_for(stormpy, text),
        )

    for question in questions:
        print(f'Model checking property "{question["name"]}": ...')
        try:
            result = check(question["formula"], filtered=bool(question["filter"]))
            value_in = result.__getitem__ if result.is_qualitative() else result.get_value
            states = check(question["states"], filtered=True).get_truth_values_vector()
            values = [value_in(state) for state in states]
            shown = FILTERS[question["filter"]](values) if question["filter"] else set(values)
            print("Result (for initial states):", str(shown).lower())
        except Exception as error:  # noqa: BLE001
            complain(error)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as failure:  # noqa: BLE001
        complain(failure)
        sys.exit(1)
