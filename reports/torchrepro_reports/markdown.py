"""Markdown in which text from cases and logs stays text."""

from __future__ import annotations

import re

from torchrepro_reports.text import printable


def text(value: str, longest: int = 300) -> str:
    """Return one line, fit for a table."""
    line = " ".join(printable(value).split())
    line = line if len(line) <= longest else line[:longest] + "..."
    # A mention or an issue's number would notify someone, and an address be a link, even escaped.
    line = re.sub(r"(?i)[@#](?=\w)|\bgh-(?=\d)|:(?=//)|\bwww(?=\.)", "\\g<0>\u200b", line)
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", line)


def block(content: str, longest: int = 200_000) -> str:
    content = printable(content)
    kept = content if len(content) <= longest else content[:longest] + "\n..."
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", kept))])
    return f"{fence}\n{kept.strip(chr(10))}\n{fence}\n"


def within(parts: list[str], most_bytes: int) -> str:
    """Join those of `parts` that fit. Each stays whole, so that no block is left open."""
    note = "Some of this summary is left out, for its length.\n"
    room = most_bytes - len(note)
    kept = []
    for part in parts:
        if (size := len(part.encode()) + 1) <= room:
            kept.append(part)
            room -= size
    return "\n".join(kept if len(kept) == len(parts) else [*kept, note])


def table(heading: list[str], rows: list[list[str]], most: int = 50) -> str:
    lines = [
        heading,
        ["---"] * len(heading),
        *([text(each) for each in row] for row in rows[:most]),
    ]
    more = f"\nAnd {len(rows) - most} more.\n" if len(rows) > most else ""
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + more
