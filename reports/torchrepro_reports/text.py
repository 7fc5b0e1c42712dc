"""Makes text from cases and logs safe to show."""

from __future__ import annotations

import re

# This matches terminals' escape sequences, control characters and bidirectional overrides.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def moment(stamp: str) -> str:
    """Format one of the store's timestamps for people to read."""
    return f"{stamp[:10]} {stamp[11:16]} UTC"
