"""Writes the parts of the Markdown summary that are about an upgrade and about tests."""

from __future__ import annotations

from collections import defaultdict

from torchrepro_reports import markdown
from torchrepro_reports.cells import count_of
from torchrepro_reports.suites import QUIET, Cause, Suite, SuiteTest, Upgrade

MOST_LISTED = 50  # A longer list of causes, values or warnings ends in a count of the rest.


def _bullets(lines: list[str]) -> str:
    more = [f"And {len(lines) - MOST_LISTED:,} more."] if len(lines) > MOST_LISTED else []
    return "".join(f"- {markdown.text(line)}\n" for line in [*lines[:MOST_LISTED], *more])


def _cause(number: int, cause: Cause) -> str:
    record = cause.record
    lines = [f"At {cause.place}"] * bool(cause.place)
    lines += [f"For example: {record['example']}"] * bool(record["example"])
    text = f"### Cause {number + 1}: {cause.size}\n\n{markdown.block(record['signature'], 1000)}"
    text += "\n" + _bullets(lines + cause.remarks)
    for match in record.get("matches", []):
        text += f"\nIt matches the known failure {markdown.text(match['case'])}.\n"
        if fix := match["fix"]["text"] or match["fix"]["summary"]:
            text += "\n" + markdown.block(fix, 2000)
    return text


def findings_of(suite: Suite) -> list[str]:
    """Return the suite's counts, causes and changed values."""
    versions = markdown.text(", ".join(suite.versions))
    parts = [f"## {markdown.text(suite.name)}, on {versions}\n\n{suite.totals}\n"]
    parts += [_cause(*each) for each in list(suite.causes.items())[:MOST_LISTED]]
    if len(suite.causes) > MOST_LISTED:
        parts.append(f"And {count_of(len(suite.causes) - MOST_LISTED, 'more cause')}.\n")
    if suite.values:
        parts.append(f"### Recorded values that differ\n\n{_bullets(suite.values)}")
    return parts


def warnings_and_moves(upgrade: Upgrade) -> list[str]:
    record = upgrade.record
    warnings = [
        f"{each['file']}:{each['line']}: {each['category']}: {each['message']}"
        for each in record["warnings"]
    ]
    lists = {
        f"Warnings that only {markdown.text(record['to'])} gives": warnings,
        "What else moved": upgrade.moved + record["ruled_out"],
    }
    return [f"## {title}\n\n{_bullets(lines)}" for title, lines in lists.items() if lines]


def _line_of(test: SuiteTest) -> str:
    remarks = [] if test.kind in QUIET else [", ".join(test.outcomes)]
    remarks += [] if test.cause is None else [f"cause {test.cause + 1}"]
    remarks += ["accepted"] * test.is_accepted
    remarks += [] if test.kind in QUIET or not test.note else [test.note[:200]]
    return (test.id + f" ({'; '.join(remarks)})" * bool(remarks)).replace("\n", " ")


def lists_of_tests(suites: list[Suite], most_bytes: int) -> list[str]:
    """Return a folded list for each kind of test, the worst first, and count what does not fit."""
    groups: dict[tuple[bool, int, str], list[SuiteTest]] = defaultdict(list)
    for number, suite in enumerate(suites):
        for test in suite.tests:
            groups[test.kind in QUIET, number, test.kind].append(test)
    parts, left_out, room = [], 0, most_bytes - 200
    for (_, number, kind), tests in sorted(groups.items(), key=lambda each: each[0][0]):
        title = f"{markdown.text(suites[number].name)}, {kind}: {count_of(len(tests), 'test')}"
        room -= len(title.encode()) + 100
        lines = []
        for line in map(_line_of, tests):
            if (room := room - len(line.encode()) - 1) < 0:
                break
            lines.append(line)
        left_out += len(tests) - len(lines)
        if lines:
            listed = markdown.block("\n".join(lines))
            parts.append(f"<details><summary>\n\n{title}\n\n</summary>\n\n{listed}\n</details>\n")
    if left_out:
        tests_left_out = count_of(left_out, "more test")
        parts.append(f"The HTML report has {tests_left_out}, which this summary has no room for.\n")
    return ["## Tests\n", *parts] if parts else []
