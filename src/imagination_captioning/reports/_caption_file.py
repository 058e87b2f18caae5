"""A file of captions as a row, which is how other people's captioners enter the table."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..data.caption_matching import Names, match_pictures
from ..data.caption_reading import BlankCaptionsError, read_captions
from ..data.spec import DataSpec
from ..data.tables import MissingColumnError
from ._caption_sets import Referenced
from ._systems import Captions, System


class CaptionFile(System):
    """Columns named literal and imaginative, as in the files that we write, give the forced rows."""

    kind = "file"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = {"file": str(path)}
        self._captions: dict[Names, dict[str, str]] = {}
        self._found: dict[str, Captions] = {}
        self._read("generated_text", None)
        if not self._captions:
            raise ValueError(
                f"{path}: it does not say which picture each caption is of. Add a column named image."
            )
        for style in ("literal", "imaginative"):
            with suppress(MissingColumnError, BlankCaptionsError):
                self._read(style, style)

    def find(self, pictures: Sequence[Referenced]) -> set[str]:
        """The paths of those that it has a caption for. Only they can be asked of `write`."""
        matches = match_pictures([(each.path, each.image_id) for each in pictures], self._captions)
        self._found |= {path: self._captions[theirs] for (path, _), theirs in matches.items()}
        return {path for path, _ in matches}

    def write(self, spec: DataSpec, pictures: Sequence[Referenced]) -> list[Captions]:
        """None at all for a dataset that the file is not about."""
        return [self._found[each.path] for each in pictures if each.path in self._found]

    def _read(self, key: str, column: str | None) -> None:
        for text, names in read_captions(self.path, column):
            if names:  # of several captions, the first: `imagine caption` puts its best there
                self._captions.setdefault(names, {}).setdefault(key, text)
