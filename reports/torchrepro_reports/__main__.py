"""Writes the reports for `torchrepro report`, which runs this and exits with its status."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from torchrepro_reports import libraries
from torchrepro_reports.cells import Unreadable
from torchrepro_reports.folder import Occupied
from torchrepro_reports.report import report_of
from torchrepro_reports.summary import summary

WRONG_CALL = 2
ERROR = 3


def write(options: argparse.Namespace) -> None:
    material = json.loads(options.material.read_bytes())
    report = report_of(material, options.against, options.bisection)
    if options.markdown:
        options.markdown.write_text(summary(report), encoding="utf-8")
    if options.html:
        libraries.provide(options.cache)
        from torchrepro_reports.site import write_site

        write_site(report, options.html)
        print(f"Wrote {options.html / 'index.html'}: {report.headline}.")


def main() -> int:
    if sys.version_info < (3, 10):  # noqa: UP036 (it is whichever python3 is on PATH)
        advice = "name a newer one in TORCHREPRO_REPORT_PYTHON"
        print(f"a report needs Python 3.10, not {sys.version[:3]}; {advice}", file=sys.stderr)
        return ERROR
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    for option in ("--cache", "--html", "--markdown"):
        parser.add_argument(option, type=Path)
    for option in ("--against", "--bisection"):
        parser.add_argument(option, type=Path, action="append", default=[])
    try:
        write(parser.parse_args())
    except (Unreadable, Occupied) as problem:
        print(problem, file=sys.stderr)
        return WRONG_CALL
    except (libraries.Unavailable, OSError) as problem:
        print(f"cannot write the report: {problem}", file=sys.stderr)
        return ERROR
    return 0


if __name__ == "__main__":
    sys.exit(main())
