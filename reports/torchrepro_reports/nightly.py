"""For ci/nightly: plans a night's bisections, lists earlier nights, and writes its summary."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from torchrepro_reports import markdown
from torchrepro_reports.cells import Cell, Unreadable, read_cells
from torchrepro_reports.changes import Changes, bisections, compare
from torchrepro_reports.folder import Occupied, remove_site
from torchrepro_reports.summary import changes_and_errors

NIGHTS_LOOKED_AT = 60
MOST_BYTES = 1_000_000  # GitHub drops a step's summary above 1 MiB
ENDINGS = {0: "green", 1: "red", 2: "a wrong call"}


def _earlier(night: Path) -> Iterator[tuple[Path, list[Cell]]]:
    """A night that was cut short has announced nothing, and so does not count."""
    files = [
        file
        for file in night.parent.glob("*/results.json")
        if file.parent.name < night.name and not file.with_name("unfinished").exists()
    ]
    for file in sorted(files, reverse=True)[:NIGHTS_LOOKED_AT]:
        try:
            yield file, read_cells(file)
        except Unreadable as problem:
            print(f"warning: {problem}", file=sys.stderr)


def earlier_runs(night: Path) -> Iterator[list[Cell]]:
    return (cells for _, cells in _earlier(night))


def plan(night: Path, most: int) -> None:
    cells = read_cells(night / "results.json")
    planned = bisections(compare(cells, earlier_runs(night)), cells)
    for number, arguments in enumerate(planned[:most], start=1):
        (night / f"bisection-{number}.arguments").write_bytes("\0".join([*arguments, ""]).encode())


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""


def _bisections(night: Path, changes: Changes, cells: list[Cell]) -> list[str]:
    parts = []
    planned = len(bisections(changes, cells))
    started = len(list(night.glob("bisection-*.arguments")))
    for number in range(1, started + 1):
        report = _read(night / f"bisection-{number}.md")
        if len(report) > 50_000:
            report = f"## Bisection {number}\n\nIts report is bisection-{number}.md.\n"
        parts.append(report or f"## Bisection {number} did not finish\n\nprogress.txt says why.\n")
    if planned > started:
        parts.append(f"Bisections left out, over the night's limit: {planned - started}.\n")
    if changes.turned_red and not planned:
        parts.append(
            "Nothing was bisected: torch is the same as when those cells were green, "
            "or no older version is known to behave otherwise.\n"
        )
    return parts


def summary(night: Path, status: int) -> str:
    if (night / "unfinished").exists():
        return f"# torchrepro, {night.name}: unfinished\n\nIt is under way, or was stopped.\n"
    parts = [f"# torchrepro, {night.name}: {ENDINGS.get(status, 'error')}\n"]
    if (night / "results.json").exists():
        cells = read_cells(night / "results.json")
        changes = compare(cells, earlier_runs(night))
        counts = Counter(cell.verdict for cell in cells)
        totals = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
        quiet = "" if changes.turned_red or changes.turned_green else " None turned red or green."
        parts.append(f"{len(cells)} cells: {totals}.{quiet}\n")
        parts += changes_and_errors(changes, cells, 50)
        parts += _bisections(night, changes, cells)
    else:
        parts.append("The matrix did not run, so this night says nothing about torch.\n")
        if log := _read(night / "progress.txt")[-2000:]:
            parts.append(markdown.block(log))
    for title, name in (("Matrix", "matrix"), ("Benchmarks", "bench"), ("Machine", "doctor")):
        if content := _read(night / f"{name}.txt"):
            parts.append(f"## {title}\n\n{markdown.block(content)}")
    return markdown.within(parts, MOST_BYTES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["plan", "earlier", "summarise", "remove-site"])
    parser.add_argument("night", type=Path, help="its folder, beside those of earlier nights")
    parser.add_argument("--site", type=Path, help="the folder of an HTML report")
    parser.add_argument("--most", type=int, default=5, help="bisections")
    parser.add_argument("--status", type=int, default=0, help="the night's exit status")
    options = parser.parse_args()
    try:
        if options.step == "plan":
            plan(options.night, options.most)
        elif options.step == "remove-site":
            remove_site(options.site)
        elif options.step == "earlier":
            for file, _ in _earlier(options.night):
                sys.stdout.buffer.write(bytes(file) + b"\0")
        else:
            document = summary(options.night, options.status)
            (options.night / "summary.md").write_text(document, encoding="utf-8")
    except (Unreadable, Occupied, OSError) as problem:
        sys.exit(f"torchrepro: {problem}")


if __name__ == "__main__":
    main()
