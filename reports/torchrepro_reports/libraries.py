"""Installs the HTML report's libraries into the cache, unless this Python already has them."""

from __future__ import annotations

import hashlib
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

REQUIREMENTS = {"jinja2": "jinja2>=3.1,<4", "markdown_it": "markdown-it-py>=2.1,<5"}


class Unavailable(Exception):
    """The libraries are missing, and could not be installed."""


def _install(target: Path) -> None:
    wanted = list(REQUIREMENTS.values())
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch) / "libraries"
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "install", "--no-user", "--target", staged, *wanted],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if pip.returncode != 0:
            raise Unavailable(
                f"--html needs {' and '.join(wanted)}. Install them for {sys.executable}, or name "
                f"a Python that has them in TORCHREPRO_REPORT_PYTHON. pip said:\n"
                + pip.stderr[-800:]
            )
        try:
            staged.rename(target)
        except OSError:
            if not target.is_dir():  # If it exists, another report installed them first.
                raise
    print(f"installed {' and '.join(wanted)} into {target}", file=sys.stderr)


def provide(cache: Path) -> None:
    if all(importlib.util.find_spec(module) for module in REQUIREMENTS):
        return
    digest = hashlib.sha256(repr(REQUIREMENTS).encode()).hexdigest()[:8]
    target = cache / f"{sys.implementation.cache_tag}-{digest}"
    if not target.is_dir():
        _install(target)
    sys.path.insert(0, str(target))
