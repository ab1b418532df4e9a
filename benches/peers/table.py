"""Rows of results, as Markdown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from measure import Cost

Row = list[str]


@dataclass(frozen=True)
class Case:
    """One or more rows that are measured together, and the name that selects them."""

    name: str
    rows: Callable[[], Iterator[Row]]


def figure(number: float) -> str:
    return f"{number:.0f}" if number >= 10 else f"{number:#.2g}".rstrip(".")


def cell(cost: Cost) -> str:
    text = f"{figure(cost.wall)} s / {figure(cost.cpu)} s / {cost.memory / 1e6:.0f} MB"
    return f"stopped at {text}" if cost.stopped else text


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def print_row(cells: Row, width: int) -> None:
    padded = [text.replace("|", "\\|") for text in cells] + [""] * (width - len(cells))
    print("|", " | ".join(padded), "|", flush=True)


def print_header(header: Row) -> None:
    print()
    print_row(header, len(header))
    print("|---" * len(header) + "|")
