"""Turns a case's README into HTML, without any markup, script or image of the README's own."""

from __future__ import annotations

import re
from collections.abc import Mapping

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from torchrepro_reports.text import printable

WEB_ADDRESS = re.compile(r"https?://[^\s<>]+")
_SIBLING = re.compile(r"\.\./([^/]+)/(?:README\.md)?(?:#.*)?")


def diff_html(diff: str) -> Markup:
    tags = {"+": "ins", "-": "del"}
    return Markup("").join(
        Markup("<{0}>{1}</{0}>").format(tags[line[0]], line) if line[0] in tags else escape(line)
        for line in printable(diff).splitlines(keepends=True)
    )


def _mend_links(tokens: list[Token], pages: Mapping[str, str]) -> None:
    """Keep links to the web and to other cases' pages. The site cannot reach any other."""
    is_dead = False
    for token in tokens:
        if token.type == "link_open":
            address = str(token.attrGet("href"))
            sibling = _SIBLING.fullmatch(address)
            if sibling and sibling[1] in pages:
                token.attrSet("href", f"../{pages[sibling[1]]}")
            is_dead = not (WEB_ADDRESS.fullmatch(address) or (sibling and sibling[1] in pages))
        if token.type in ("link_open", "link_close"):
            token.hidden = is_dead


def readme_html(text: str, pages: Mapping[str, str]) -> Markup:
    """Render a README. `pages` maps each case's name to its page."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(printable(text))
    if tokens and tokens[0].tag == "h1":  # The page has a title of its own.
        tokens = tokens[3:]
    for token in tokens:
        token.attrs.pop("style", None)
        if token.tag == "h1":
            token.tag = "h2"
        if token.type in ("fence", "code_block"):
            code = diff_html(token.content) if token.info == "diff" else escape(token.content)
            token.type, token.content = "html_block", f"<pre>{code}</pre>\n"
        _mend_links(token.children or [], pages)
    return Markup(parser.renderer.render(tokens, parser.options, {}))
