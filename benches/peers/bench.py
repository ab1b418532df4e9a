"""Time tracemark beside its peers and at scale, and print the results as Markdown.

See docs/benchmarks.md for the rows, and for the variables that name the peers.
"""

import argparse
import contextlib
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import scale
import targets
from measure import Failure, Tracemark
from peers import Missing
from table import Case, Row, print_header, print_row

MEMORY_CAP = 12 * 2**30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help="`targets`, `scale`, or any part of a row's name; default: all")
    add("--tracemark", type=Path, default=Path("target/release/tracemark"), help="the program")
    add("--cap", type=float, default=30, help="the most seconds for one process; default: 30")
    add("--list", action="store_true", help="print the names of the rows, and run nothing")
    return parser.parse_args()


def print_table(header: Row, cases: list[Case]) -> bool:
    """Measures the cases, and gives whether none failed."""
    print_header(header)
    is_sound = True
    for case in cases:
        try:
            for row in case.rows():
                print_row(row, len(header))
        except Missing as missing:
            print_row([case.name, f"skipped: {missing}"], len(header))
        except Failure as failure:
            print_row([case.name, f"**failed**: {failure}"], len(header))
            is_sound = False
    return is_sound


def main() -> int:
    arguments = parse_arguments()
    tracemark = Tracemark(arguments.tracemark.resolve(), arguments.cap)
    parts = [
        ("targets", targets.HEADER, targets.Targets(tracemark, arguments.cap).cases()),
        ("scale", scale.HEADER, scale.Scale(tracemark).cases()),
    ]
    tables = []
    for part, header, cases in parts:
        words = arguments.rows or [part]
        if chosen := [it for it in cases if any(word in f"{part}/{it.name}" for word in words)]:
            tables.append((header, chosen))
    if not tables:
        sys.exit("no row has such a name: see --list")
    if arguments.list:
        print(*(case.name for _, cases in tables for case in cases), sep="\n")
        return 0

    # Children inherit the cap. It leaves out reserved addresses, of which Java has many.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    start, load = time.monotonic(), os.getloadavg()[0]
    print("Each cost is wall time / CPU time / peak memory.")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sound = [print_table(header, cases) for header, cases in tables]
    seconds = time.monotonic() - start
    print(
        f"\nThis took {seconds:.0f} s on {os.cpu_count()} cores, with a load of {load:.1f} before."
    )
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
