"""Replaces what differs from one run, machine or Python to the next, and nothing else."""

import re


def sorted_progress(block):
    lines = re.sub(r"(?m)^\[\d+/", "[<n>/", block[0]).splitlines(keepends=True)
    return "".join(sorted(lines))


def project_files(block):
    """A rank lists its imports in no fixed order, among those of the fixtures and of Python."""
    files = sorted(re.findall(r'"<root>/project/[^"]*"', block[0]))
    return f'"files": [{", ".join(files)}]'


def rounded(number):
    return repr(float(f"{float(number[0]):.9g}"))


TIMES = [
    (r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(Z|\+00:00)?| \d\d:\d\d(:\d\d)?)?", "<date>"),
    (r'("(?:seconds|cpu_seconds|peak_bytes)": ?)[\d.e-]+', r"\1<measured>"),
    (r' time="[\d.]+"', ' time="<seconds>"'),
    (r"(\(|, in |rounds?, )\d+(\.\d)? s\b", r"\1<seconds> s"),
    # Cells finish in an order that depends on their stored times.
    (r"(^\[\d+/\d+\] .*\n)+", sorted_progress),
]

MACHINE = [
    (r"\b[0-9a-f]{32}\b", "<hash>"),
    (r"\bpath-[0-9a-f]{8}\b", "path-<hash>"),
    (r'((?<=")|(?<=; ))[^";\n]*, 1 core, \d+ GB', "<machine>"),
    (r"[\d.]+ GB free", "<size> GB free"),
    # The last digits depend on the mathematics library.
    (r"(?<![\w.])\d+\.\d{10,}(e[+-]?\d+)?", rounded),
]

PYTHON = [
    (r"/lib/python3\.\d+/", "/lib/python3/"),
    (r"^ *[~^]+\n", ""),
    (r'"files": \[\n[^\]]*\]', project_files),
    # A log's traceback begins in runpy and the fixtures, whose lines are no part of the output.
    (r'^ *File "<frozen runpy>".*\n', ""),
    (r'^ *File "[^"]*(/runpy\.py|/fixtures/[^"]*)", line .*\n.*\n', ""),
    # A shard's file has the same tracebacks inside JSON strings.
    (r"(?<=\\n) *[~^]+\\n", ""),
    (r'  File \\"<frozen runpy>\\".*?\\n', ""),
    (r'  File \\"[^"]*(/runpy\.py|/fixtures/[^"]*)\\", line .*?\\n.*?\\n', ""),
    (r"(/fixtures/\S+\.py):\d+", r"\1:<line>"),
    (r'(/fixtures/\S+\.py",\s*"line": ?)\d+', r"\1<line>"),
    (r"^( *)(Its native stack:)\n(\1  .*\n)+", r"\1\2 <frames>\n"),
    (r'("native_stack": \[)\n[^\]]+', r"\1<frames>"),
]


def normalize(transcript, root):
    transcript = transcript.replace(str(root), "<root>")
    for pattern, replacement in TIMES + MACHINE + PYTHON:
        transcript = re.sub(pattern, replacement, transcript, flags=re.MULTILINE)
    return transcript
