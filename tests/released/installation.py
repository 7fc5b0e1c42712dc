"""Runs the installation that TORCHREPRO_PREFIX names, in the snapshots' sandbox."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASE = HERE / "0.1.0"
sys.path.append(str(HERE.parent / "snapshots"))

from sandbox import Sandbox  # noqa: E402


def prefix():
    named = Path(os.environ.get("TORCHREPRO_PREFIX", ""))
    if not (named / "lib/torchrepro").is_dir():
        sys.exit("Set TORCHREPRO_PREFIX to a prefix that `cmake --install` has filled.")
    return named.resolve()


class Installation(Sandbox):
    """A sandbox whose folder `released` holds the released project."""

    def __init__(self, root):
        super().__init__(root, prefix() / "lib/torchrepro/bin/torchrepro")
        self.released = root / "released"
        shutil.copytree(RELEASE / "project", self.released)

    def start(self, *arguments, folder=None):
        return subprocess.Popen(
            [self.root / "install/bin/torchrepro", *arguments],
            cwd=folder or self.project,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def status(self, *arguments):
        with self.start(*arguments) as process:
            process.communicate()
        return process.returncode

    def output(self, *arguments, status=0, folder=None):
        with self.start(*arguments, folder=folder) as process:
            output, errors = process.communicate()
        if process.returncode != status:
            raise AssertionError(
                f"torchrepro {' '.join(map(str, arguments))} exited with {process.returncode}, "
                f"not {status}:\n{output}{errors}"
            )
        return output

    def document(self, command, *arguments, **options):
        """Return the JSON that a command prints."""
        return json.loads(self.output(command, "--json", "-", *arguments, **options))

    def add_fake_libtorch(self):
        """Make the files that the harness looks for before it calls the fake compiler."""
        self.output("env", "install", "2.8.0,2.9.1")
        files = [self.root / "install/include/gtest/gtest.h"]
        for torch in self.root.glob("cache/envs/*/lib/*/site-packages/torch"):
            files += [torch / "lib/libtorch_cpu.so", torch / "include/ATen/ATen.h"]
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
