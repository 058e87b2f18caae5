"""The terms under which data and weights may be used, and the notice that restricted weights print."""

import logging
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# The values of a config's `terms`, from the most permissive to the least.
OPEN = "apache-2.0"
THIRD_PARTY = "third-party"  # they depend on someone else's terms, which we do not know
RESEARCH_ONLY = "non-commercial-research"

_BY_STRICTNESS = (OPEN, THIRD_PARTY, RESEARCH_ONLY)


def strictest(terms: Iterable[str]) -> str:
    """Return the terms of weights that derive from sources with these terms."""
    known = (each if each in _BY_STRICTNESS else THIRD_PARTY for each in terms)
    return max(known, key=_BY_STRICTNESS.index)


def announce(model: str | Path, terms: str | None) -> None:
    """Say, once per process, that the weights in this folder or Hub repository are restricted."""
    if terms == RESEARCH_ONLY:
        _announce_once(Path(model).name)


@cache
def _announce_once(name: str) -> None:
    # Not `warnings.warn`, which would stop a program that treats warnings as errors.
    logging.getLogger(__name__).warning(
        "%s: these weights are for non-commercial research only. Their model card says why.", name
    )
