"""A folder in which a test uses the real program, on fake torch packages that start at once."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import unittest
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TORCHREPRO_PROGRAM", ROOT / "build/bin/torchrepro")
HOSTILE = '</pre></title>"><script>window.ran=1</script><img src=x> | [a](http://b) @me ``` ]]>'

CASE = """\
import os, pathlib, sys, torch
print("the log of rank", os.environ["RANK"])
if sys.argv[1] == "broken" and torch.__version__ >= "2.9":
    raise ValueError("documented")
trouble = pathlib.Path(__file__).parent.parent / "trouble"
if sys.argv[1] == "fixed" and trouble.exists() and os.environ["RANK"] == "0":
    print(trouble.read_text())
    raise KeyError(trouble.read_text()[:200])
"""
MANIFEST = """\
ranks = [1, 2]
[variants.broken]
fails = [{ torch = ">=2.9", type = "ValueError", message = "documented" }]
[variants.fixed]
"""
SUITE = """\
import os, pathlib, unittest, warnings, torch, torchrepro
NEW = torch.__version__ >= "2.9"
TROUBLE = pathlib.Path("trouble").read_text() if os.path.exists("trouble") else "gone"
class T(unittest.TestCase):
    def test_a(self):
        if NEW: raise KeyError(TROUBLE)
    test_b = test_a
    def test_c(self):
        with self.subTest(size=1): self.assertFalse(NEW, "the other cause")
    def test_skips(self):
        if NEW: self.skipTest(TROUBLE)
    def test_warns(self):
        torchrepro.record("loss", 7.0 if NEW else 3.5)
        if NEW: warnings.warn(TROUBLE + " is deprecated", FutureWarning)
for number in range(int(os.environ.get("MORE_TESTS", 0))):
    setattr(T, f"test_more_{number:05}", lambda self: None)
if os.environ.get("ODD_NAME"):
    setattr(T, "test_" + TROUBLE, T.test_a)
unittest.main()
"""


class Sandbox(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.home = Path(scratch.name).resolve() / "Zoë's #1 cases"
        self.variables = {
            **{name: value for name, value in os.environ.items() if "TORCHREPRO" not in name},
            "TORCHREPRO_CACHE": f"{scratch.name}/cache",
            "TORCHREPRO_REPORT_PYTHON": sys.executable,
            "CUDA_VISIBLE_DEVICES": "",
        }
        self.write("demo/case.py", CASE)
        self.write("demo/case.toml", MANIFEST)
        for name, version in (("old", "2.8.0"), ("new", "2.9.1")):
            venv.create(self.home / name, symlinks=True)
            packages = next((self.home / name).glob("lib/*/site-packages"))
            self.write(
                packages / "torch/__init__.py",
                f"import types\n__version__ = '{version}'\n"
                "version = types.SimpleNamespace(git_version='abc')\n",
            )

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text, "utf-8")

    def read(self, name):
        return (self.home / name).read_text("utf-8")

    def call(self, *arguments, status=0):
        done = subprocess.run(
            [PROGRAM, *arguments], cwd=self.home, env=self.variables, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr + done.stdout)
        return done.stdout if status in (0, 1) else done.stderr

    def run_demo(self, *options, status=0):
        usual = [] if "--torch" in options else ["--torch", "./old,./new"]
        return self.call("run", "demo", *usual, *options, status=status)

    def upgrade_suite(self, *options, status=1):
        self.write("suite.py", SUITE)
        call = ["upgrade", "--from", "./old", "--to", "./new", "--no-catalogue", "suite.py"]
        return self.call(*call, *options, status=status)

    def summary(self, *options):
        return self.call("report", "--markdown", "-", *options)

    def headline(self, *options):
        return self.summary(*options).splitlines()[0].removeprefix("# torchrepro: ")

    @contextlib.contextmanager
    def store(self):
        database = sqlite3.connect(self.home / ".torchrepro/results.sqlite")
        with contextlib.closing(database), database:
            yield database

    def add_cells(self, changes):
        """Store the first cell again for each of `changes`, which replace its fields."""
        with self.store() as database:
            (first,) = database.execute("SELECT result FROM cells ORDER BY id").fetchone()
            for change in changes:
                cell = {**json.loads(first), **change}
                keys = [cell[key] for key in ("case", "folder", "variant", "torch")]
                keys += [cell["env"]["id"] or "", cell["device"], cell["ranks"], cell["verdict"]]
                database.execute(
                    "INSERT INTO cells SELECT NULL, max(id), ?, ?, ?, ?, ?, ?, ?, ?, ? FROM runs",
                    [*keys, json.dumps(cell)],
                )
