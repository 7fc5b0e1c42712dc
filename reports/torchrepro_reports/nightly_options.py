"""The command line of ci/nightly."""

from __future__ import annotations

import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path

SLURM_OPTIONS = {"partition": "NAME", "account": "NAME", "time": "LIMIT"}
# The night sets these options of `run` itself, or cannot work with them.
RESERVED_RUN_OPTIONS = {
    "--",
    "--executor",
    "--git-bisect",
    "--gpus",
    "--group",
    "--help",
    "--index-url",
    "--json",
    "--junit",
    "--shard",
    "--torch",
    "-h",
}


@dataclass(frozen=True)
class Options:
    targets: list[str]
    gpus: list[int]  # The list is empty for a night on the CPU.
    torch: str
    groups: str
    history: Path
    publish: Path | None
    max_bisections: int
    bench_torch: str | None
    slurm: bool
    # These three hold options as the harness's commands take them.
    index_options: list[str]
    slurm_options: list[str]
    run_options: list[str]


def _not_empty(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("the value is empty")
    return text


def _gpu_counts(text: str) -> list[int]:
    if not re.fullmatch(r"[1-9][0-9]*(,[1-9][0-9]*)*", text):
        raise argparse.ArgumentTypeError(f"it takes counts, such as 1,2,4, and not {text!r}")
    return [int(count) for count in text.split(",")]


def _bisection_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,4}", text):
        raise argparse.ArgumentTypeError(f"it takes a number from 0 to 9999, and not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nightly",
        usage="%(prog)s [OPTION...] [TARGET...] [-- OPTION OF run...]",
        description="Checks the machine, runs the matrix, bisects what turned red, "
        "and publishes a report.",
        allow_abbrev=False,
    )

    def add_text(name: str, metavar: str, meaning: str, action: str = "store") -> None:
        parser.add_argument(name, metavar=metavar, help=meaning, action=action, type=_not_empty)

    parser.add_argument("targets", nargs="*", metavar="TARGET", help="What to run, as for `run`")
    device = parser.add_mutually_exclusive_group()
    device.add_argument(
        "--gpus",
        metavar="LIST",
        type=_gpu_counts,
        action="extend",
        help="GPU counts, all of which the machine must have (default: 1,2,4)",
    )
    device.add_argument("--cpu", action="store_true", help="Run on the CPU instead")
    add_text("--torch", "LIST", "Versions of torch (default: all,nightly:latest)", "append")
    add_text("--group", "LIST", "Groups of cases (default: all)", "append")
    add_text("--index-url", "URL", "The package index that has torch's nightlies")
    add_text(
        "--history",
        "FOLDER",
        "Where nights are kept (default: torchrepro/nightly in the XDG state folder)",
    )
    add_text("--publish", "FOLDER", "Copy the report to this folder as well")
    parser.add_argument(
        "--bisections",
        metavar="N",
        type=_bisection_count,
        default=5,
        help="The most bisections to run (default: 5)",
    )
    add_text("--bench", "VERSION", "Also compare the benchmarks on this torch with their history")
    parser.add_argument("--slurm", action="store_true", help="Run on Slurm")
    for name, metavar in SLURM_OPTIONS.items():
        add_text(f"--{name}", metavar, f"Slurm's --{name}, for each job")
    return parser


def _default_history() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state, "torchrepro/nightly")


def parse_options(arguments: list[str]) -> Options:
    """Read the command line, and exit with status 2 if it is wrong."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    run_options = arguments[end + 1 :]
    parser = _parser()
    given, unknown = parser.parse_known_intermixed_args(arguments[:end])
    if unknown:
        parser.error(f"there is no option {unknown[0]}; those of `torchrepro run` go after --")
    for option in run_options:
        if option.partition("=")[0] in RESERVED_RUN_OPTIONS:
            parser.error(f"a night cannot pass {option} on to run; --help lists its own options")
    for_slurm = {name: value for name in SLURM_OPTIONS if (value := getattr(given, name))}
    if for_slurm and not given.slurm:
        parser.error(f"--{next(iter(for_slurm))} needs --slurm")
    if given.slurm and given.bench:
        parser.error("--bench cannot be used with --slurm: benchmarks need a machine of their own")
    return Options(
        targets=given.targets,
        gpus=[] if given.cpu else given.gpus or [1, 2, 4],
        torch=",".join(given.torch or ["all", "nightly:latest"]),
        groups=",".join(given.group or ["all"]),
        history=Path(given.history or _default_history()),
        publish=Path(given.publish) if given.publish else None,
        max_bisections=given.bisections,
        bench_torch=given.bench,
        slurm=given.slurm,
        index_options=["--index-url", given.index_url] if given.index_url else [],
        slurm_options=[f"--{name}={value}" for name, value in for_slurm.items()],
        run_options=run_options,
    )


def options_for_bisect(run_options: list[str]) -> list[str]:
    """Return the options of `run` that a bisection needs to run the target as the matrix did."""
    kept = []
    words = iter(run_options)
    for word in words:
        name, equals, _ = word.partition("=")
        if name in ("--env", "--timeout", "--with", "--with-requirements", "--with-editable"):
            kept += [word] if equals else [word, next(words, "")]
    return kept
