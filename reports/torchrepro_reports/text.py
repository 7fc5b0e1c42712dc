"""Text from cases and logs, made fit to show."""

from __future__ import annotations

import re

# Terminals' escape sequences, control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def moment(stamp: str) -> str:
    """Turn the store's form of a time into one for people."""
    return f"{stamp[:10]} {stamp[11:16]} UTC"
