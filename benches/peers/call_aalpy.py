"""Learn with AALpy, from file to file.

Usage: call_aalpy.py alergia|edsm mc|mdp TRACES MODEL
       call_aalpy.py run SYSTEM.dot SYMBOLS MODEL
"""

import random
import sys
from pathlib import Path
from typing import Any

from aalpy.learning_algs import run_Alergia, run_Alergia_EDSM
from aalpy.utils import load_automaton_from_file, mdp_2_prism_format

EPSILON = 0.05


def learn(method: str, kind: str, traces: str, model: str) -> None:
    data: list[list[Any]] = [line.split(",") for line in Path(traces).read_text().splitlines()]
    if kind == "mdp":
        data = [[trace[0], *zip(trace[1::2], trace[2::2])] for trace in data]
    if method == "alergia":
        learned = run_Alergia(data, kind, eps=EPSILON)
    else:
        learned = run_Alergia_EDSM(data, kind, eps=EPSILON, compat_on_pta_count=False)
    learned.save(Path(model).stem)


def run(system_path: str, symbols: int, model: str) -> None:
    """Plays the slot machine to its end again and again, learns, and writes a PRISM model."""
    random.seed(1)
    system = load_automaton_from_file(system_path, "mdp")
    inputs = system.get_input_alphabet()
    data = []
    while symbols > 0:
        system.reset_to_initial()
        trace = [system.current_state.output]
        while system.current_state.output != "End":
            chosen = random.choice(inputs)
            trace.append((chosen, system.step(chosen)))
        # Without one step more, the learned end would have no transition.
        trace.append((inputs[0], "End"))
        data.append(trace)
        symbols -= len(trace)
    mdp_2_prism_format(run_Alergia(data, "mdp", eps=EPSILON), "learned", model)


if __name__ == "__main__":
    if sys.argv[1] == "run":
        run(sys.argv[2], int(sys.argv[3]), sys.argv[4])
    else:
        learn(*sys.argv[1:])
