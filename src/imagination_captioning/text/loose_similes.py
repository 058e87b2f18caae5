"""Split the similes that the paper's 34 keywords miss. The datasets and the metrics keep to those."""

import re

from .similes import Simile, split_simile

_COMPARING = re.compile(
    r"\b(?:resemble[sd]|(?:(?:is|are|was|were)\s+)?as\s+[\w-]+\s+as|(?:(?:is|are)\s+)?[\w-]+\s+like|like)(?=\s+\w)",
    re.IGNORECASE,
)


def split_loosely(caption: str) -> Simile | None:
    """Like `split_simile`, but also for "as fierce as", "shine like" and "resembles"."""
    if simile := split_simile(caption):
        return simile
    if not (match := _COMPARING.search(caption)):
        return None
    keyword = " ".join(match[0].lower().split())
    return Simile(caption[: match.start()].strip(), keyword, caption[match.end() :].strip().rstrip(".!? "))
