"""Builds the content that the HTML and Markdown reports share, from the harness's JSON."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchrepro_reports.bisections import Bisection, read_bisections
from torchrepro_reports.cells import Cell, cell_of, count_of, read_cells
from torchrepro_reports.changes import Changes, compare
from torchrepro_reports.diffs import Diff, read_diffs
from torchrepro_reports.performance import Contrast, Cost, Trend, contrasts_in, costs_in, trends_in
from torchrepro_reports.suites import Suite, Upgrade, read_suite, read_upgrade
from torchrepro_reports.text import moment


@dataclass
class Report:
    version: str
    results: Path
    run: dict[str, Any] | None
    cells: list[Cell]  # These are the last run's cells.
    older: list[Cell]  # Only earlier runs had these cells.
    changes: Changes
    cases: dict[str, dict[str, Any]]
    contrasts: list[Contrast]
    trends: list[Trend]
    costs: list[Cost]
    bisections: list[Bisection]
    diffs: list[Diff]
    upgrades: list[Upgrade]  # The last run is these, or holds them if it is a batch of runs.
    suites: list[Suite]

    @property
    def errors(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.verdict == "error"]

    @property
    def new_diffs(self) -> list[Diff]:
        return [diff for diff in self.diffs if diff.is_new]

    @property
    def other_cells(self) -> list[Cell]:
        """These belong to no upgrade. An upgrade's status can differ from its cells' verdicts."""
        judged = {id for upgrade in self.upgrades for id in upgrade.record["cell_ids"]}
        return [cell for cell in self.cells if cell.record["id"] not in judged]

    @property
    def is_green(self) -> bool:
        """A run that is cut short, or that skipped everything, has not shown that all is well."""
        if not all(diff.is_green for diff in self.new_diffs):
            return False
        if self.run is None:
            return bool(self.new_diffs)
        return (
            self.run["is_whole"]
            and not self.costs
            and any(cell.is_conclusive for cell in self.cells)
            and all(upgrade.record["status"] == 0 for upgrade in self.upgrades)
            and not any(cell.is_red or cell.verdict == "error" for cell in self.other_cells)
        )

    @property
    def headline(self) -> str:
        numbers = [
            f"{diff.answer} in the calls of {diff.record['target']}" for diff in self.new_diffs
        ]
        if len(numbers) > 2:
            answers = Counter(
                "differences" if each.record["differences"] else each.answer
                for each in self.new_diffs
            )
            numbers = [f"{count_of(count, 'diff')} with {what}" for what, count in answers.items()]
        if self.run is None:
            return ", ".join(numbers) or "no matrix has run"
        changes = self.changes
        counts = {
            changes.red_title.lower(): len(changes.turned_red),
            "still red": len(changes.still_red),
            "could not run": len(self.errors),
            "turned green": len(changes.turned_green),
            "no longer run": len(changes.now_skipped),
            "red before and not tried again": sum(cell.is_red for cell in changes.untried),
        }
        news = [f"{count:,} {what}" for what, count in counts.items() if count]
        has_others = self.other_cells or not self.upgrades
        news = [each.headline for each in self.upgrades] + (news if has_others else [])
        if self.costs:
            news.append(f"{count_of(len(self.costs), 'benchmark')} costing more")
        if not self.run["is_whole"]:
            news.insert(0, "the run is unfinished")
        elif self.is_green and not self.upgrades:
            news.insert(0, "all as expected")
        elif all(cell.verdict == "skipped" for cell in self.cells):
            news.insert(0, "every cell was skipped")
        return ", ".join(news + numbers)

    @property
    def totals(self) -> str:
        if self.run is None:
            return "No matrix has run." if self.new_diffs else "`torchrepro run` makes one."
        verdicts = Counter(cell.verdict for cell in self.cells).most_common()
        listed = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts)
        cells = count_of(len(self.cells), "cell")
        return f"The run of {moment(self.run['started'])} has {cells}{': ' * bool(listed)}{listed}."

    @property
    def remarks(self) -> list[str]:
        if self.run is None:
            return []
        remarks = []
        if not self.run["is_whole"]:
            remarks.append(
                "The run is under way, was stopped, lacks a shard, or had a wrong command line."
            )
        if reused := sum(cell.record["cached"] for cell in self.cells):
            remarks.append(f"Reused from earlier runs: {reused:,}.")
        if not any(cell.device == "cuda" and cell.is_conclusive for cell in self.cells):
            remarks.append("None ran on a GPU.")
        if not self.changes.has_earlier_run:
            remarks.append("There is no earlier run to compare it with.")
        elif self.changes.new_green:
            remarks.append(f"Green on their first run: {self.changes.new_green:,}.")
        if self.changes.untried:
            remarks.append(
                f"In the run before, and not in this one: {len(self.changes.untried):,}."
            )
        if older_red := sum(cell.is_red for cell in self.older):
            remarks.append(f"Red in an earlier run, and not tried in this one: {older_red:,}.")
        return remarks


def _earlier_runs(briefs: list[dict[str, Any]]) -> list[list[Cell]]:
    runs: dict[int, list[Cell]] = defaultdict(list)
    for brief in sorted(briefs, key=lambda each: each["run"], reverse=True):
        runs[brief["run"]].append(cell_of(brief))
    return list(runs.values())


def _not_superseded(older: list[Cell], cells: list[Cell]) -> list[Cell]:
    """Drop each older cell that has a later one of the same minor release or the same path."""
    later = {(cell.row, cell.column) for cell in cells}
    later |= {(cell.row, cell.torch) for cell in cells if not cell.source}
    kept = []
    for cell in reversed(older):
        if later.isdisjoint([(cell.row, cell.column), (cell.row, cell.torch)]):
            kept.append(cell)
            later.add((cell.row, cell.column))
    return kept[::-1]


def _upgrades_and_suites(
    material: dict[str, Any], cells: list[Cell]
) -> tuple[list[Upgrade], list[Suite]]:
    by_id = {cell.record["id"]: cell for cell in cells}
    upgrades = [read_upgrade(record, by_id) for record in material["upgrades"]]
    suites = [suite for upgrade in upgrades for suite in upgrade.suites]
    compared = {id for suite in suites for id in suite.cell_ids}
    others = [each for each in material["suites"] if compared.isdisjoint(each["cell_ids"])]
    return upgrades, suites + [read_suite(record, by_id) for record in others]


def report_of(material: dict[str, Any], against: list[Path], bisections: list[Path]) -> Report:
    results, run = Path(material["results"]), material["run"]
    cells = sorted(map(cell_of, material["cells"]), key=lambda cell: (cell.row, cell.age))
    earlier = map(read_cells, against) if against else _earlier_runs(material["earlier"])
    contrasts = contrasts_in(material["readings"])
    trends = trends_in(material["trends"], material["readings"])
    upgrades, suites = _upgrades_and_suites(material, cells)
    return Report(
        version=material["version"],
        results=results,
        run=run,
        cells=cells,
        older=_not_superseded([cell_of(each) for each in material["older"]], cells),
        changes=compare(cells, earlier),
        cases=material["cases"],
        contrasts=contrasts,
        trends=trends,
        costs=costs_in(contrasts, trends, run["started"] if run else ""),
        bisections=read_bisections(results / "bisections", bisections, run["id"] if run else 0),
        diffs=read_diffs(results / "diffs", run["id"] if run else 0),
        upgrades=upgrades,
        suites=suites,
    )
