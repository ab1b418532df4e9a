"""Check one property with Storm's default settings, and print its value.

Usage: call_stormpy.py MODEL CONSTANTS PROPERTY
"""

import sys

import stormpy


def main(path: str, constants: str, text: str) -> None:
    program = stormpy.parse_prism_program(path, prism_compatibility=True)
    properties = stormpy.parse_properties(text, program)
    program, properties = stormpy.instantiate_constants(program, constants, properties)
    model = stormpy.build_model(program, properties)
    result = stormpy.model_checking(model, properties[0], only_initial_states=True)
    print("Result:", result.get_value(model.initial_states[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
