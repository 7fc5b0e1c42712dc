"""Reads what the harness concluded about each test: in an upgrade, or in a run on any versions."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from torchrepro_reports.bisections import cause_in
from torchrepro_reports.cells import Cell, count_of

# Tests are listed in this order. The last five are the kinds of a run that is no upgrade.
KINDS = (
    *("starts failing", "fails differently", "stops running", "still fails", "flaky"),
    *("changes values", "stops failing", "not compared", "unaffected", "skipped on both"),
    *("differs", "failed", "not run", "passed", "skipped"),
)
QUIET = frozenset({"unaffected", "skipped on both", "passed", "skipped"})


@dataclass(frozen=True)
class SuiteTest:
    id: str
    outcomes: list[str]  # There is one for each version of the suite.
    kind: str
    cause: int | None
    note: str = ""
    is_accepted: bool = False


@dataclass(frozen=True)
class Cause:
    record: dict[str, Any]
    cell_id: int  # The cell that has this id in the store has the example's traceback.
    remarks: list[str]

    @property
    def size(self) -> str:
        tests = self.record["tests"]
        return count_of(len(tests), "test") if tests else "Outside the tests"

    @property
    def place(self) -> str:
        frame = self.record["frame"]
        return f"{frame['file']}:{frame['line']}, in {frame['function']}" if frame else ""


@dataclass
class Suite:
    """The tests of one target. An upgrade also has one for a script or a case that changed."""

    name: str
    versions: list[str]
    cell_ids: list[int]  # There is one for each version.
    tests: list[SuiteTest]
    causes: dict[int, Cause]  # The largest comes first. A test's `cause` is a key.
    values: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tests.sort(key=lambda test: KINDS.index(test.kind))

    @property
    def kinds(self) -> Counter[str]:
        return Counter(test.kind for test in self.tests)

    @property
    def totals(self) -> str:
        kinds = "; ".join(f"{kind}: {count:,}" for kind, count in self.kinds.items())
        return f"Of {count_of(len(self.tests), 'test')}, {kinds}." if kinds else ""


@dataclass(frozen=True)
class Upgrade:
    record: dict[str, Any]
    suites: list[Suite]

    @property
    def headline(self) -> str:
        record = self.record
        tests = Counter(t.kind for each in self.suites for t in each.tests if not t.is_accepted)
        news = [f"{kind}: {count_of(tests[kind], 'test')}" for kind in KINDS[:5] if tests[kind]]
        if accepted := sum(test["accepted"] for test in record["tests"]):
            news.append(f"accepted: {count_of(accepted, 'test')}")
        if record["causes"]:
            news.append(f"new failures: {count_of(len(record['causes']), 'cause')}")
        if values := sum(not value["noise"] for value in record["values"]):
            news.append(f"changed: {count_of(values, 'value')}")
        green = "no test gets worse" if tests else "all as expected"
        statuses = {0: green, 1: "a target fails", 77: "nothing was compared"}
        if record["status"] not in statuses:
            news.insert(0, "not everything could be run")
        return f"from {record['from']} to {record['to']}, " + (
            "; ".join(news) or statuses[record["status"]]
        )

    @property
    def moved(self) -> list[str]:
        parts = self.record["moved"]
        if sources := self.record["sources"]:
            parts = [{"name": "torch's source,", **sources}, *parts]
        return [f"{p['name']} {p['from'] or 'none'} to {p['to'] or 'none'}" for p in parts]


def _blame(finding: dict[str, Any], old_torch: str) -> list[str]:
    sentences = {
        "other": [f"Not from torch: {old_torch} does the same with what else moved."],
        "unknown": ["It may come from what else moved."],
    }
    return sentences.get(finding["blame"], [])


def _boundary(cause: dict[str, Any]) -> list[str]:
    note = cause["bisect_note"]
    if not cause["first_bad"]:
        return [f"Not bisected: {note}"] if note else []
    broke = f"Broke after {cause['last_good']}, by {cause['first_bad']}{f'; {note}' * bool(note)}"
    return [broke, f"The cause is {cause_in(cause)}"] if cause_in(cause) else [broke]


def _changed_value(value: dict[str, Any], old_torch: str) -> str:
    name = ", ".join(filter(None, [value["name"], value["position"], value["test"]]))
    sides = " against ".join(json.dumps(value[side]) for side in ("from", "to"))
    remarks = ["It varies from run to run."] if value["noise"] else _blame(value, old_torch)
    remarks += ["It is accepted."] * value["accepted"]
    return " ".join([f"{name}: {sides} (rtol {value['rtol']}, atol {value['atol']}).", *remarks])


def _changed_test(test: dict[str, Any], old_torch: str) -> SuiteTest:
    outcomes = [test["from"], test["to"]]
    kind = "skipped on both" if outcomes == ["skipped"] * 2 else test["effect"].replace("-", " ")
    # A cause has the blame for its own tests.
    blame = _blame(test, old_torch) if test["cause"] is None else []
    note = " ".join(filter(None, [test["note"], *blame]))
    return SuiteTest(test["id"], outcomes, kind, test["cause"], note, test["accepted"])


def read_upgrade(record: dict[str, Any], cells: dict[int, Cell]) -> Upgrade:
    """Each finding names the new version's cell, which follows the old version's in the run."""
    old, ids = record["from"], record["cell_ids"]
    causes, suites = dict(enumerate(record["causes"])), []
    findings = [*record["tests"], *record["causes"], *record["values"]]
    for index in sorted({each["cell"] for each in findings}):
        tests = [_changed_test(test, old) for test in record["tests"] if test["cell"] == index]
        used = {test.cause for test in tests}
        own = {
            number: Cause(cause, ids[cause["cell"]], _blame(cause, old) + _boundary(cause))
            for number, cause in causes.items()
            if number in used or cause["cell"] == index
        }
        values = [_changed_value(each, old) for each in record["values"] if each["cell"] == index]
        name = cells[ids[index]].title if ids[index] in cells else "A target"
        pair = ids[index - 1 : index + 1]
        suites.append(Suite(name, [old, record["to"]], pair, tests, own, values))
    return Upgrade(record, suites)


def read_suite(record: dict[str, Any], cells: dict[int, Cell]) -> Suite:
    def kind_of(outcomes: list[str]) -> str:
        return "differs" if len(set(outcomes)) > 1 else outcomes[0].replace("-", " ")

    ids = record["cell_ids"]
    id_of_cell = dict(zip(record["cells"], ids, strict=True))
    tests = [
        SuiteTest(test["id"], test["outcomes"], kind_of(test["outcomes"]), test["cause"])
        for test in record["tests"]
    ]
    causes = {
        number: Cause(cause, id_of_cell[cause["cell"]], [f"On {', '.join(cause['torch'])}"])
        for number, cause in enumerate(record["causes"])
    }
    return Suite(cells[ids[0]].title, record["torch"], ids, tests, causes)
