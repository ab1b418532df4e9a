"""Rewrites the tables of docs/papers.md from the CSV files that `make paper` wrote.

A line such as `<!-- slot/table1.csv -->` names the file of the table below it.

Usage: python3 scripts/refresh_tables.py out/paper docs/papers.md
"""

import csv
import re
import sys
from pathlib import Path

MARKED_TABLE = re.compile(r"^<!-- (\S+\.csv) -->\n(?:\|.*\n)*", re.MULTILINE)


def shown(cell: str) -> str:
    """A whole number with separators, another number to three digits, and text as it is."""
    if cell.isdigit():
        return f"{int(cell):,}"
    try:
        return f"{float(cell):.3g}"
    except ValueError:
        return cell.replace("|", r"\|")


def markdown(path: Path) -> str:
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    lines = [header, ["---"] * len(header), *([shown(cell) for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    results, page = Path(sys.argv[1]), Path(sys.argv[2])
    text = MARKED_TABLE.sub(
        lambda found: f"<!-- {found[1]} -->\n{markdown(results / found[1])}",
        page.read_text(encoding="utf-8"),
    )
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
