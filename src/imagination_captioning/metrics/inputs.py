"""Validate a metric's inputs. `evaluate` would accept a bare string as a list, and None as a caption."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

LONGEST_CAPTION = 100_000  # characters

References = Iterable[str | Iterable[str]]


def checked_captions(captions: Any, name: str) -> list[str]:
    """Return `captions` as a list of strings, which may be empty."""
    listed = _as_list(captions, name)
    for index, caption in enumerate(listed):
        if not isinstance(caption, str):
            raise ValueError(f"{name}[{index}] should be a string, not {caption!r:.60}.")
        if len(caption) > LONGEST_CAPTION:
            raise ValueError(
                f"{name}[{index}] has {len(caption):,} characters; a caption may have {LONGEST_CAPTION:,}."
            )
    return listed


def checked_corpus(captions: Any, name: str = "predictions") -> list[str]:
    """Return `captions` as a list of at least one string."""
    corpus = checked_captions(captions, name)
    if not corpus:
        raise ValueError(f"{name} is empty: give at least one caption.")
    return corpus


def checked_references(references: Any, count: int | None, name: str = "references") -> list[list[str]]:
    """Return a list of references for each of `count` images. A single reference may be a plain string."""
    groups = _as_list(references, name)
    if count is not None and len(groups) != count:
        raise ValueError(
            f"Got {count:,} predictions but {len(groups):,} {name}: give one list of references for each."
        )
    return [
        checked_captions([group] if isinstance(group, str) else group, f"{name}[{index}]")
        for index, group in enumerate(groups)
    ]


def one_line(caption: str) -> str:
    """Collapse white space to single spaces, and replace "|||", METEOR's field separator, with a space."""
    return " ".join(caption.replace("|||", " ").split())


def _as_list(items: Any, name: str) -> list[Any]:
    if isinstance(items, str):
        raise ValueError(f"{name} should be a list, not one string: write [{items!r:.60}].")
    # A mapping would iterate over its keys, and a set has no order in which to pair its items.
    if isinstance(items, bytes | Mapping | Set) or not isinstance(items, Iterable):
        kind = "None" if items is None else type(items).__name__
        raise ValueError(f"{name} should be a list, not {kind}.")
    return list(items)
