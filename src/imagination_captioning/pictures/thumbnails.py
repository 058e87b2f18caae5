"""A small copy of an image, for a web page."""

import base64
import io

from PIL import Image


def thumbnail_url(image: Image.Image, size: int) -> str:
    """Return a `data:` URL of a JPEG whose longer side has at most `size` pixels."""
    small = image.copy()
    small.thumbnail((size, size))
    small.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
