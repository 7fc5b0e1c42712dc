"""The wheel's `torchrepro` command, which finds the harness and executes it."""

import os
import signal
import sys
from pathlib import Path

HARNESS = "lib/torchrepro/bin/torchrepro"


def harness() -> Path:
    beside_the_command = Path(sys.argv[0]).resolve().parent.parent / HARNESS
    if beside_the_command.exists():
        return beside_the_command
    # This is imported late, because it takes longer to import than all the rest.
    from importlib import metadata

    for file in metadata.files("torchrepro") or []:
        if str(file).endswith(HARNESS):
            return Path(str(file.locate())).resolve()
    return beside_the_command


def main() -> None:
    # This Python has the libraries that a report needs.
    os.environ.setdefault("TORCHREPRO_REPORT_PYTHON", sys.executable)
    # Python ignores these signals, and the harness and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = harness()
    try:
        os.execv(program, ["torchrepro", *sys.argv[1:]])
    except OSError as problem:
        print(f"torchrepro: cannot run {program}: {problem.strerror}", file=sys.stderr)
        # `git bisect run` would take any status below 128 for a verdict on the commit.
        sys.exit(128 if "--git-bisect" in sys.argv else 3)
