"""Write a file beside each image: its caption as text, or its alt text and its caption as XMP."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..selector import Caption
from ..storage.atomic import check_writable
from .caption_writers import open_output
from .sidecar_names import sidecar_owners
from .xmp import texts_in, write_xmp

SIDECAR_FORMATS = ("txt", "xmp")


@dataclass
class Sidecars:
    """The sidecars that are still to be written. Without `overwrite`, no text that exists is replaced."""

    paths: dict[str, Path]  # by image
    overwrite: bool
    kept: int  # the number of images whose sidecar is already complete

    @classmethod
    def plan(
        cls, images: list[str], format: str, overwrite: bool, report: Callable[[str], None]
    ) -> "Sidecars":
        """Raise if a folder is read-only. An image that can have no sidecar goes to `report`."""
        sidecars = cls({}, overwrite, 0)
        for image, owner in sidecar_owners(images).items():
            try:
                path = _path_of(image, owner, format)
                if _is_complete(path) and not overwrite:
                    sidecars.kept += 1
                else:
                    sidecars.paths[image] = path
            except (OSError, ValueError) as error:
                report(str(error))
        for path in {path.parent: path for path in sidecars.paths.values()}.values():
            check_writable(path)  # one for each folder
        return sidecars

    def write(self, image: str, captions: list[Caption]) -> None:
        path, line = self.paths[image], captions[0]["generated_text"]
        if path.suffix == ".xmp":
            literal = next(filter(None, (caption["literal"] for caption in captions)), None)
            write_xmp(path, {"literal": literal, "generated_text": line}, self.overwrite)
        elif self.overwrite or not path.exists():
            with open_output(path) as file:
                file.write(line + "\n")


def _path_of(image: str, owner: str, format: str) -> Path:
    short = Path(image).with_suffix(f".{format}")
    if format == "xmp":
        # Lightroom reads a.xmp. darktable and digiKam write a.jpg.xmp, which names its image.
        long = Path(f"{image}.xmp")
        return long if long.exists() or owner != image else short
    if owner != image:
        raise ValueError(f"{image}: {short} is the text file of {owner}")
    return short


def _is_complete(path: Path) -> bool:
    return path.exists() and (path.suffix != ".xmp" or all(texts_in(path.read_bytes(), path).values()))
