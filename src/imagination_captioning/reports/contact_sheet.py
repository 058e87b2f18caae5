"""One self-contained page of images with their captions."""

import warnings
from pathlib import Path

from ..files.caption_writers import Captioned, caption_rows, open_output
from ..pictures.images import ImageError, load_image
from ..pictures.thumbnails import thumbnail_url
from .templates import TEMPLATES

MAX_IMAGES = 10_000  # a page of about 200 MB

_THUMBNAIL = 360  # pixels


def check_page_size(path: Path | None, images: int) -> None:
    if images > MAX_IMAGES:
        raise ValueError(f"{path}: a page holds {MAX_IMAGES:,} pictures, not {images:,}.")


def write_contact_sheet(path: Path, captioned: Captioned, root: Path = Path()) -> None:
    """The images' names start from `root`."""
    page = TEMPLATES.get_template("contact_sheet.html")
    with open_output(path) as file:
        file.writelines(
            page.generate(
                images=captioned(),
                rows=caption_rows(captioned),
                thumbnail=lambda name: _thumbnail(root / name),
            )
        )


def _thumbnail(file: Path) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):  # any warning was given when it was captioned
            image = load_image(file)
    except ImageError as error:  # a page with holes must not replace a whole one
        raise ImageError(f"{error}, so the page was not written. Repeat the command to finish it.") from error
    return thumbnail_url(image, _THUMBNAIL)
