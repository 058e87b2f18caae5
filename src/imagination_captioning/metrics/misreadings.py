"""Warn of captions that a metric can score, but whose score would mean nothing."""

import warnings
from collections.abc import Iterator, Sequence

from ..text.english import is_english
from ..text.markers import MARKER, looks_like_a_list

NOT_ENGLISH = "do not look like English sentences. The metrics are for English, and mean little on these."


def warn_of_misreadings(captions: Sequence[str], name: str) -> None:
    """The captions are scored as they are, as in the metrics' original code."""
    for problem in _problems(captions):
        warnings.warn(f"The {name} {problem}", stacklevel=1)


def _problems(captions: Sequence[str]) -> Iterator[str]:
    if printed := next(filter(looks_like_a_list, captions), None):
        yield (
            f"include lists that were saved as text, such as {printed!r:.50}. Each is scored as one caption. "
            "Parse them first, with ast.literal_eval."
        )
    if marker := next(filter(None, map(MARKER.search, captions)), None):
        yield (
            f"have markers such as {marker[0]}, which are scored as words. "
            "Decode with skip_special_tokens=True."
        )
    if not is_english(captions):
        yield NOT_ENGLISH
