"""Reads the results that `diff` keeps in the store's folder."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchrepro_reports.cells import Unreadable, count_of, read_document

FIELDS = "target command from to calls not_replayed sequence notes problem"


def place_of_site(site: dict[str, Any]) -> str:
    own, library = f"{site['file']}:{site['line']}", site["library"]
    return f"{own}, in {library['file']}:{library['line']}" if library else own


def _change_of(difference: dict[str, Any]) -> str:
    if difference["kind"] == "random":
        return "draws other random numbers"
    if difference["kind"] == "error":
        return "fails" if difference["part"] == "output" else "fails in backward"
    return f"has another {difference['part']}"


def _size_of(difference: dict[str, Any]) -> str:
    if difference["size"] is None or difference["size"] == sys.float_info.max:
        return difference["detail"] or "Only one side has a NaN or an infinity."
    size = f"{difference['size']:.2g}, where rounding allows {difference['allowed']:.2g}."
    return f"{size} {difference['detail'] or ''}".strip()


@dataclass(frozen=True)
class Diff:
    record: dict[str, Any]
    is_new: bool  # It is its target's latest, and was made since the last run began.

    @property
    def is_green(self) -> bool:
        return not self.record["differences"] and not self.record["problem"]

    @property
    def title(self) -> str:
        record = self.record
        return f"{record['target']}, from {record['from']['name']} to {record['to']['name']}"

    @property
    def answer(self) -> str:
        if count := len(self.record["differences"]):
            return count_of(count, "difference")
        return "no difference" if self.is_green else "no answer"

    @property
    def coverage(self) -> str:
        calls = self.record["calls"]
        sites = count_of(calls["replayed"] + calls["not_replayed"], "call site")
        return f"{calls['replayed']:,} of {sites} replayed, from {count_of(calls['seen'], 'call')}."

    @property
    def rows(self) -> list[list[str]]:
        """Each has the call and its change, its place, the size, and the first release with it."""
        return [
            [
                f"{each['call']} {_change_of(each)}",
                place_of_site(each),
                _size_of(each),
                each["first_bad"] or "",
            ]
            for each in self.record["differences"]
        ]


def read_diffs(folder: Path, last_run: int) -> list[Diff]:
    """Return the newest first."""
    found: list[Diff] = []
    stored = [file for file in folder.glob("*.json") if file.stem.isdecimal()]
    for file in sorted(stored, key=lambda each: int(each.stem), reverse=True):
        try:
            record = read_document(file, "differences", "diff --json")
            if missing := [name for name in FIELDS.split() if name not in record]:
                raise Unreadable(f"{file} is not what `diff` writes: it has no {missing[0]}")
        except Unreadable as problem:
            print(f"warning: {problem}", file=sys.stderr)
            continue
        diff = Diff(record, is_new=int(file.stem) > last_run)
        is_latest = all(each.title != diff.title for each in found)
        found.append(diff if is_latest else Diff(record, is_new=False))
    return found
