"""A caption file as a row of the table, so that any captioner can be compared."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ....data.spec import DataSpec
from ....files.caption_matching import Names, match_images
from ....files.caption_reading import Account, BlankCaptionsError, read_captions
from ....storage.tables import MissingColumnError
from ..comparison import Comparison
from ..references import Referenced, draw_images
from .base import Captions, System


class CaptionFile(System):
    """Captions read from a file. Its `literal` and `imaginative` columns, if any, fill the forced rows."""

    kind = "file"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = {"file": str(path)}
        self._captions: dict[Names, dict[str, str]] = {}
        self._found: dict[str, Captions] = {}
        self.accounts = self._read("generated_text", None)
        if not self._captions:
            raise ValueError(
                f"{path}: it does not say which picture each caption is of. Add a column named image."
            )
        for style in ("literal", "imaginative"):
            if with_style := [
                each for each in self.accounts if style in map(str.lower, each["other_columns"])
            ]:
                with suppress(MissingColumnError, BlankCaptionsError):
                    self._read(style, style)
                    for account in with_style:
                        account["columns"].append(style)
                        account["other_columns"] = [x for x in account["other_columns"] if x.lower() != style]

    def find(self, images: Sequence[Referenced]) -> set[str]:
        """Return the paths of the `images` that the file has captions for. `write` returns only these."""
        matches = match_images([(each.path, each.image_id) for each in images], self._captions)
        self._found |= {path: self._captions[theirs] for (path, _), theirs in matches.items()}
        return {path for path, _ in matches}

    def write(self, spec: DataSpec, images: Sequence[Referenced]) -> list[Captions]:
        """Return the captions that `find` matched. There are none if the file does not cover the dataset."""
        return [self._found[each.path] for each in images if each.path in self._found]

    def _read(self, key: str, column: str | None) -> list[Account]:
        reading = read_captions(self.path, column)
        for caption in reading.captions:
            if caption.names:  # keep an image's first caption, since `imagine caption` writes the best first
                self._captions.setdefault(caption.names, {}).setdefault(key, caption.text)
        return reading.accounts


def draw_shared(
    specs: list[DataSpec], comparison: Comparison, files: list[CaptionFile]
) -> dict[DataSpec, list[Referenced]]:
    """Sample each dataset's images from those in every file that covers it, so all rows use the same ones."""
    drawn, used = {}, set()
    for spec in specs:
        images = draw_images(spec, comparison.split, None)
        for file, found in [(file, file.find(images)) for file in files]:
            if not found:
                continue
            used.add(file)
            if missing := [each.image_id for each in images[: comparison.limit] if each.path not in found]:
                warnings.warn(
                    f"{file.path}: no caption for {len(missing):,} of the pictures drawn from {spec}, "
                    f"such as {missing[0]}. They are left out of every row.",
                    stacklevel=1,
                )
            images = [each for each in images if each.path in found]
        drawn[spec] = images[: comparison.limit]
    for file in files:
        if file not in used:
            examples = "".join(f", such as {each.image_id}" for each in drawn[specs[0]][:1])
            raise ValueError(
                f"{file.path}: it names none of the {comparison.split} split's pictures{examples}."
            )
    return drawn
