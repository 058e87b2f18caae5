"""One self-contained page of images with their captions."""

import base64
import io
import warnings
from pathlib import Path

from ..files.caption_writers import Captioned, caption_rows, open_output
from ..pictures.images import ImageError, load_image
from .templates import TEMPLATES

MAX_IMAGES = 10_000  # a page of about 200 MB

_THUMBNAIL = (360, 360)


def write_contact_sheet(path: Path, captioned: Captioned) -> None:
    page = TEMPLATES.get_template("contact_sheet.html")
    with open_output(path) as file:
        file.writelines(page.generate(images=captioned(), rows=caption_rows(captioned), thumbnail=_thumbnail))


def _thumbnail(file: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):  # any warning was given when it was captioned
            image = load_image(file)
    except ImageError as error:  # a page with holes must not replace a whole one
        raise ImageError(f"{error}, so the page was not written. Repeat the command to finish it.") from error
    image.thumbnail(_THUMBNAIL)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
