"""Escapes text from cases and logs, so that GitHub's Markdown shows it as text.

The harness has the same two escapers. Both must pass the examples in tests/markdown_escapes.json.
"""

from __future__ import annotations

import re

from torchrepro_reports.text import printable

# Even when escaped, a mention or an issue's number notifies someone, and an address becomes a link.
# A zero-width space after these prevents that.
_BEFORE_A_LINK = re.compile(r"[@#](?=\w)|\bgh-(?=\d)|:(?=//)|\bwww(?=\.)", re.ASCII | re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#!]")


def text(value: str, longest: int = 300) -> str:
    """Return `value` as one escaped line, which can stand in a table's cell."""
    line = re.sub(r"[ \t\n]+", " ", printable(value)).strip(" ")
    line = line if len(line) <= longest else line[:longest] + "..."
    line = _BEFORE_A_LINK.sub("\\g<0>\u200b", line)
    return _MARKUP.sub(r"\\\g<0>", line)


def block(content: str, longest: int = 200_000) -> str:
    """Return `content` as a code block, whose fence is longer than any run of backticks in it."""
    content = printable(content)
    kept = content.rstrip("\n") if len(content) <= longest else content[:longest] + "\n..."
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", kept))])
    return f"{fence}\n{kept}\n{fence}\n"


def within(parts: list[str], most_bytes: int) -> str:
    """Join the `parts` that fit in `most_bytes`. No part is cut, so no block is left open."""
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
