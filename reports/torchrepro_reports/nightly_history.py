"""The folder that keeps the nights, and the folder that the newest one is published in."""

from __future__ import annotations

import fcntl
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from torchrepro_reports.cells import Cell, Unreadable, read_cells
from torchrepro_reports.changes import Changes, compare

NIGHTS_COMPARED = 60
# A night may lack any of these files, so the copies of an earlier night's have to be removed.
OPTIONAL_FILES = (
    "bench.json",
    "bench.txt",
    "bisection-*.*",
    "doctor.txt",
    "junit.xml",
    "matrix.txt",
    "results.json",
    "unfinished",
)


class WrongFolder(Exception):
    """--history or --publish names something that cannot be used."""


class HistoryInUse(Exception):
    """Another night holds the history's lock."""


class History:
    def __init__(self, folder: Path, publish: Path | None) -> None:
        """Make the folders, and lock the history until this process ends."""
        try:
            (folder / "nights").mkdir(parents=True, exist_ok=True)
            if publish:
                publish.mkdir(parents=True, exist_ok=True)
        except OSError as problem:
            raise WrongFolder(f"--history and --publish take folders: {problem}") from problem
        self.folder = folder.resolve()
        self._publish = publish
        if publish and publish.resolve().is_relative_to(self.folder / "nights"):
            raise WrongFolder("--publish names one of the history's own nights")
        self._lock = (self.folder / "lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HistoryInUse(f"another night is under way in {self.folder}") from None

    @property
    def store(self) -> Path:
        return self.folder / "results"

    @property
    def sites(self) -> list[Path]:
        """The folders that get the newest night's HTML report."""
        return [folder / "html" for folder in (self.folder, self._publish) if folder]

    def add_night(self) -> Path:
        """Make the folder of a new night, named after the time and marked as unfinished."""
        while True:
            night = self.folder / "nights" / time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())
            if not night.exists():
                break
            time.sleep(1)
        night.mkdir()
        (night / "unfinished").touch()
        (night / "progress.txt").touch()
        return night

    def publish(self, night: Path, summary: str) -> None:
        """Write the night's summary, point `latest` at the night, and copy its files."""
        (night / "summary.md").write_text(summary, encoding="utf-8")
        latest = self.folder / "latest"
        latest.unlink(missing_ok=True)
        latest.symlink_to(night.relative_to(self.folder))
        if self._publish is None:
            return
        for pattern in OPTIONAL_FILES:
            for file in self._publish.glob(pattern):
                file.unlink()
        for file in night.iterdir():
            shutil.copyfile(file, self._publish / file.name)


def earlier_results(night: Path) -> Iterator[tuple[Path, list[Cell]]]:
    """Yield the results file and the cells of each earlier night, newest first.

    An unfinished night is left out: it announced nothing, so its changes are still to be reported.
    """
    files = [
        file
        for file in night.parent.glob("*/results.json")
        if file.parent.name < night.name and not file.with_name("unfinished").exists()
    ]
    for file in sorted(files, reverse=True)[:NIGHTS_COMPARED]:
        try:
            yield file, read_cells(file)
        except Unreadable as problem:
            print(f"warning: {problem}", file=sys.stderr)


def read_night(night: Path) -> tuple[list[Cell], Changes]:
    """Return the night's cells, and how they differ from those of earlier nights."""
    cells = read_cells(night / "results.json")
    return cells, compare(cells, (earlier for _, earlier in earlier_results(night)))
