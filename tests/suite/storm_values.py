"""Write Storm's value for each property of each case: storm_values.py CASES.json VALUES.json."""

import json
import sys
from pathlib import Path
from typing import Any

import stormpy  # type: ignore[import-untyped]


def value(program: object, model: Any, text: str, exact: bool) -> str | None:
    """The value in the initial state, as text since JSON has no infinity, unless Storm fails."""
    properties = stormpy.parse_properties(text, program)
    environment = (
        stormpy.environments.exact() if exact else stormpy.environments.sound()
    )
    try:
        result = stormpy.model_checking(model, properties[0], environment=environment)
    except RuntimeError:
        return None
    return str(float(result.get_value(model.initial_states[0])))


def main() -> None:
    """Answer all cases in one process, since loading Storm takes longer than checking."""
    cases, output = map(Path, sys.argv[1:])
    path = cases.with_suffix(".prism")
    values = []
    for case in json.loads(cases.read_text()):
        path.write_text(case["model"])
        program = stormpy.parse_prism_program(str(path), prism_compatibility=True)
        models = {
            True: stormpy.build_model[stormpy.Rational](program),
            False: stormpy.build_model[float](program),
        }
        asked = [(it["storm"], it["exact"]) for it in case["properties"]]
        values.append(
            [value(program, models[exact], text, exact) for text, exact in asked]
        )
    output.write_text(json.dumps(values))


if __name__ == "__main__":
    main()
