"""What a run of `imagine caption` could not caption, and whether an existing output has it."""

from pathlib import Path

from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning.files.caption_writers import coco_number, normal_path

from ..console import tell

_ABSENT = "missing, empty or unreadable"


class Gaps:
    """The failures of a run, and the files and folders from which it lacks images."""

    def __init__(self) -> None:
        self.failures = 0
        self._places: dict[Path, str | Path] = {}  # each as it was named, by its normal path

    def fail(self, message: str) -> None:
        self.failures += 1
        tell(f"error: {message}", style="red")

    def add(self, place: str | Path) -> None:
        self._places[normal_path(place)] = place

    def loss(self, output: Path, names_start_at: Path, files: list[str]) -> str | None:
        """Say what is lost if the captions of `files` replace `output`, or return None.

        Without a gap, nothing is: the user has chosen these images.
        """
        if not self._places:
            return None
        names, count = _images_in(output)
        kept_ids = {None, *map(coco_number, files)}
        by_id = {
            str(number): place
            for path, place in self._places.items()
            if path.suffix and (number := coco_number(path.name)) not in kept_ids
        }
        for name in sorted(names):
            if gap := by_id.get(name) or self._around(normal_path(names_start_at / name)):
                return f"it has captions from {gap}, which is {_ABSENT}"
        # The names may not tell: a COCO id has no folder, and a path may start from another one.
        if count > len(files) and (self.failures or any(map(str.isdigit, names))):
            first = next(iter(self._places.values()))
            return f"it has {count:,} images and this run {len(files):,}, and {first} is {_ABSENT}"
        return None

    def _around(self, file: Path) -> str | Path | None:
        return next((self._places[path] for path in (file, *file.parents) if path in self._places), None)


def _images_in(output: Path) -> tuple[set[str], int]:
    """Return the names of the images in a caption file, and how many images it has."""
    try:
        images = [caption.names for caption in read_captions(output).captions]
    except ValueError:  # damaged, or too large to read. Every format has at least a line for each image.
        with output.open("rb") as lines:
            return set(), sum(1 for _ in lines)
    return {name for names in images for name in names}, len({names or n for n, names in enumerate(images)})
