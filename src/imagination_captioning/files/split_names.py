"""The names that people give to the train, validation and test splits."""

import re

_SPELLINGS = {
    **dict.fromkeys(("train", "training", "restval"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def split_named(word: str) -> str:
    """Return the split that a spelling such as "Val" or "dev" stands for, or "" for an unknown word."""
    return _SPELLINGS.get(word.lower(), "")


def split_in_name(name: str) -> str:
    """Return the split that a name such as "val2014" or "train/metadata.csv" mentions, or ""."""
    return next(filter(None, map(split_named, re.findall("[A-Za-z]+", name))), "")


def checked_split(word: str, place: str) -> str:
    """Return the split that a cell names, or "" if it is blank."""
    if word and not split_named(word):
        raise ValueError(f"{place}: unknown split {word!r:.40}; use train, validation or test.")
    return split_named(word)
