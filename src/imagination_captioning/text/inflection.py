"""Match a list of nouns, written in the singular, against every form that they take in a caption."""

import re

_IRREGULAR = {
    "man": "men", "woman": "women", "gentleman": "gentlemen", "caveman": "cavemen",
    "person": "people", "child": "children", "wife": "wives", "passerby": "passersby", "louse": "lice",
    "ox": "oxen",
}  # fmt: skip
_LETTERS = re.compile(r"[^\W\d_]+")


def noun_forms(nouns: str) -> frozenset[str]:
    """Return the singular and the plurals of each noun. A few are no words, which does no harm."""
    return frozenset(form for noun in nouns.split() for form in (noun, f"{noun}s", _other_plural(noun)))


def bare_words(text: str) -> list[str]:
    """Return the lower-cased words, split at hyphens and apostrophes: "pig" is in "pig's" and "pig-like"."""
    return _LETTERS.findall(text.lower())


def _other_plural(noun: str) -> str:
    if noun.endswith(("s", "x", "ch", "sh", "o")):
        return _IRREGULAR.get(noun, f"{noun}es")
    return _IRREGULAR.get(noun) or re.sub(r"(?<![aeiou])y$", "ies", noun)
