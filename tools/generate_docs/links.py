"""Finds links to missing files and headings, in Markdown and in the text of source files."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt("commonmark").enable("table")
WEB_ADDRESS = re.compile(r"https?://\S+")
# A path into the manual, with any wildcards and anchor, but without a sentence's full stop.
MANUAL_PATH = re.compile(r"(?<![\w-])docs/[\w./*-]*[\w*](?:#[\w-]+)?")
# These files record an earlier release, whose manual had other pages.
RELEASED = Path("tests/released")


@cache
def anchors_of(page: Path) -> set[str]:
    """Return the anchors that GitHub gives to the page's headings."""
    tokens = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    seen: Counter[str] = Counter()
    anchors = set()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[index + 1].children or [])
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return anchors


def exists(path: Path, anchor: str) -> bool:
    return path.exists() and (not anchor or path.suffix != ".md" or anchor in anchors_of(path))


def broken_links(page: Path) -> Iterator[str]:
    for block in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for token in block.children or []:
            if token.type not in ("link_open", "image"):
                continue
            address = str(token.attrGet("src" if token.type == "image" else "href"))
            parts = urlsplit(address)
            target = page.parent / unquote(parts.path) if parts.path else page
            if not parts.scheme and not exists(target, unquote(parts.fragment)):
                yield address


def broken_manual_paths(source: Path) -> Iterator[str]:
    text = WEB_ADDRESS.sub("", source.read_text(encoding="utf-8", errors="replace"))
    for mention in MANUAL_PATH.findall(text):
        pattern, _, anchor = mention.partition("#")
        if not any(exists(path, anchor) for path in Path().glob(pattern)):
            yield mention


def broken_references(files: list[Path]) -> list[str]:
    problems = []
    for file in files:
        if file.is_relative_to(RELEASED):
            continue
        broken = broken_links(file) if file.suffix == ".md" else broken_manual_paths(file)
        problems += [f"{file}: {reference} does not exist." for reference in broken]
    return problems
