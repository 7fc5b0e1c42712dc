"""Reads the ranks' logs for a cell's page."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from torchrepro_reports.cells import Cell

SHOWN_BYTES = 32_000


@dataclass(frozen=True)
class Log:
    file: Path | None  # This is None if the log is gone.
    copy: str  # If the page shows only the log's end, this names the site's copy of all of it.

    @property
    def end(self) -> str:
        if self.file is None:
            return ""
        with self.file.open("rb") as stream:
            stream.seek(max(0, self.file.stat().st_size - SHOWN_BYTES))
            text = stream.read(SHOWN_BYTES).decode("utf-8", "replace")
        return (text.partition("\n")[2] or text) if self.copy else text


def logs_of(cell: Cell, results: Path) -> list[Log]:
    logs = []
    for rank, name in enumerate(cell.record["logs"]):
        file = (results / name).resolve()
        # A store may be someone else's, so never publish a file from outside its logs/.
        if not file.is_file() or not file.is_relative_to((results / "logs").resolve()):
            logs.append(Log(None, ""))
            continue
        is_long = file.stat().st_size > SHOWN_BYTES
        logs.append(Log(file, f"logs/{cell.record['id']}-rank{rank}.txt" if is_long else ""))
    return logs
