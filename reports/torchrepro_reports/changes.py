"""What has changed since earlier runs, and which bisections would explain it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from torchrepro_reports.cells import Cell


@dataclass(frozen=True)
class Change:
    now: Cell
    before: Cell | None  # none for a cell that is new


@dataclass
class Changes:
    turned_red: list[Change] = field(default_factory=list)
    turned_green: list[Change] = field(default_factory=list)
    still_red: list[Change] = field(default_factory=list)
    now_skipped: list[Change] = field(default_factory=list)  # ran in the run just before
    still_green: list[Change] = field(default_factory=list)  # with another verdict than before
    new_green: int = 0
    has_a_past: bool = False


def _now_skipped(cells: list[Cell], earlier: list[Cell]) -> list[Change]:
    """A skipped cell may have no environment, so its version stands for that."""
    ran = {(cell.row, cell.minor): cell for cell in earlier if cell.says_something}
    for cell in cells:
        if cell.says_something:
            ran.pop((cell.row, cell.minor), None)
    return [
        Change(cell, ran[cell.row, cell.minor])
        for cell in cells
        if cell.verdict == "skipped" and (cell.row, cell.minor) in ran
    ]


def compare(cells: list[Cell], earlier_runs: Iterable[list[Cell]]) -> Changes:
    """`earlier_runs` has the newest first. A night of errors neither hides nor repeats a change."""
    telling = [cell for cell in cells if cell.says_something]
    wanted = {(cell.row, cell.column) for cell in telling}
    last: dict[object, list[Cell]] = {}
    changes = Changes()
    for run in earlier_runs:
        if not changes.has_a_past:
            changes.has_a_past, changes.now_skipped = True, _now_skipped(cells, run)
        found: dict[object, list[Cell]] = defaultdict(list)
        for cell in run:
            if cell.says_something and (cell.row, cell.column) in wanted:
                found[cell.row, cell.column].append(cell)
        last = {**found, **last}
        if len(last) == len(wanted):
            break
    for cell in telling:
        # A run may hold several patches or nightlies: the same one, or else the newest.
        before = max(
            last.get((cell.row, cell.column), []),
            key=lambda each: (each.torch == cell.torch, each.age),
            default=None,
        )
        was_red = before is not None and before.is_red
        if cell.is_red:
            (changes.still_red if was_red else changes.turned_red).append(Change(cell, before))
        elif was_red:
            changes.turned_green.append(Change(cell, before))
        elif before is None:
            changes.new_green += 1
        elif before.verdict != cell.verdict:
            changes.still_green.append(Change(cell, before))
    return changes


def _other_end(change: Change, cells: list[Cell]) -> Cell | None:
    """The nearest older torch on which the cell passed, or failed if it now passes."""
    now, before = change.now, change.before
    # On the very same torch, the case or the machine has changed, and no version is to blame.
    if before is not None and before.torch_argument == now.torch_argument:
        return None
    wanted = "reproduced" if now.verdict == "not-reproduced" else "passed"
    candidates = [cell for cell in cells if cell.row == now.row and cell.age < now.age]
    if before is not None and before.verdict == wanted:
        return before
    fitting = [cell for cell in candidates if cell.verdict == wanted]
    return max(fitting, key=lambda cell: cell.age, default=None)


def bisections(changes: Changes, cells: list[Cell]) -> list[list[str]]:
    """Return the arguments of `bisect`, which end in the rank count.

    There is one for each variant and device: on its oldest red torch, at its fewest ranks.
    """
    planned: dict[tuple[str, str, str], list[str]] = {}
    for change in sorted(changes.turned_red, key=lambda each: (each.now.age, each.now.ranks)):
        now, other = change.now, _other_end(change, cells)
        if other is None:
            continue
        good, bad = (now, other) if now.verdict == "not-reproduced" else (other, now)
        planned.setdefault(
            (now.case, now.variant, now.device),
            [
                now.target,
                *(["--variant", now.variant] if now.variant else []),
                *("--good", good.torch_argument, "--bad", bad.torch_argument),
                *("--value", "none", "--measure", "none"),
                *("--gpus" if now.device == "cuda" else "--ranks", str(now.ranks)),
            ],
        )
    # Variants of one case mostly share a cause, so every case gets its first before any a second.
    seen: list[str] = []
    turns = {}
    for key in planned:
        turns[key] = seen.count(key[0])
        seen.append(key[0])
    return [planned[key] for key in sorted(planned, key=turns.__getitem__)]
