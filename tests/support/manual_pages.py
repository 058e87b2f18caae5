"""Read the manual: the code blocks, shell commands, links and anchors of its pages."""

import re
import shutil
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CARDS = sorted((ROOT / "hub_datasets").rglob("*.md"))

_NOT_CODE = {"", "bibtex", "csv", "json", "text", "toml", "yaml"}
_MARKDOWN = MarkdownIt("commonmark").enable("table")
_END_OF_WORDS, _END_OF_COMMAND = "\x1f", "\x1e"
# Stands in for every program: it prints its words and its environment, past any pipe or redirection.
_NOTE = r"""
exec 3>&1
note() {
    printf '%s\0' "$@"; printf '\37'
    for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name}"; done; printf '\36'
} >&3
"""


class Block(NamedTuple):
    language: str
    line: int  # of its opening fence
    code: str


class Command(NamedTuple):
    words: list[str]
    environment: dict[str, str]  # what the example sets for it


def examples(page):
    """Its fenced blocks of code."""
    fences = (token for token in _tokens(page) if token.type == "fence")
    blocks = (Block(token.info.strip(), token.map[0] + 1, token.content) for token in fences)
    return [block for block in blocks if block.language not in _NOT_CODE]


def commands(code, programs, folder):
    """What bash would run, with its variables and loops expanded. It runs nothing.

    A program that is not one of `programs`, a `cd`, a redirection or an unset variable is a ValueError.
    """
    stand_ins = "".join(f'{program}() {{ note {program} "$@"; }}\n' for program in programs)
    script = f"{_NOTE}{stand_ins}PATH=/nowhere; set -euro pipefail; note\n{code}"
    shell = subprocess.run([shutil.which("bash"), "-c", script], cwd=folder, env={}, capture_output=True)
    if shell.returncode or shell.stderr:
        raise ValueError(f"An unknown kind of line: {shell.stderr.decode()}")
    first, *noted = map(_command, shell.stdout.decode().split(_END_OF_COMMAND)[:-1])
    return [Command(words, dict(own.items() - first.environment.items())) for words, own in noted]


def links(page):
    """The targets of its links and images, in Markdown or in HTML."""
    for block in _tokens(page):
        for token in block.children or [block]:
            if token.type in ("link_open", "image"):
                yield token.attrGet("href") or token.attrGet("src")
            elif token.type in ("html_block", "html_inline"):
                yield from re.findall(r'(?:href|src)="([^"]*)"', token.content)


def anchors(page):
    """Of its headings, as GitHub spells them."""
    tokens, seen = _tokens(page), Counter()
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(part.content for part in tokens[place + 1].children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


@cache
def _tokens(page):
    return _MARKDOWN.parse(page.read_text(encoding="utf-8"))


def _command(noted):
    words, settings = (part.split("\0")[:-1] for part in noted.split(_END_OF_WORDS))
    return Command(words, dict(setting.split("=", 1) for setting in settings))
