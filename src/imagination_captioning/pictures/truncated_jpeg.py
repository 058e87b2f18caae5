"""Decode a JPEG that has lost only its last few bytes, as many in scraped datasets have.

Pillow's LOAD_TRUNCATED_IMAGES would accept any loss, in every thread of the process.
"""

import io
import re

from PIL import Image, JpegImagePlugin

_END_OF_IMAGE = b"\xff\xd9"
_START_OF_SCAN = re.compile(rb"\xff\xda\x00.([\x01-\x04])", re.DOTALL)
_BOTTOM = 0.05  # the data must reach into this share of the rows
_PROBE_BYTES = 64


def nearly_whole_jpeg(image: Image.Image) -> Image.Image | None:
    """Decode `image`, which failed to load, if it is a JPEG whose data stops only in the bottom rows."""
    if not isinstance(image, JpegImagePlugin.JpegImageFile) or image.fp is None:
        return None
    image.fp.seek(0)
    data = image.fp.read()
    if len(_components_in_final_scans(data)) < len(image.getbands()):
        return None
    # The decoder does not say where the data stopped. If cutting more changes the bottom rows, it was there.
    bottom = (0, int(image.height * (1 - _BOTTOM)), *image.size)
    try:
        shorter = _ended(data[:-_PROBE_BYTES]).crop(bottom)
        decoded = _ended(data)
    except OSError:
        return None
    return decoded if decoded.crop(bottom) != shorter else None


def _ended(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data + _END_OF_IMAGE), formats=["JPEG"])
    image.load()
    return image


def _components_in_final_scans(data: bytes) -> set[int]:
    """Return the colour components whose last scan has begun. A progressive JPEG has several for each."""
    components: set[int] = set()
    after_thumbnails = data.rpartition(_END_OF_IMAGE)[2]
    for scan in _START_OF_SCAN.finditer(after_thumbnails):
        size = 2 * scan[1][0]  # an id and a table for each component, then the coefficients and their bits
        header = after_thumbnails[scan.end() : scan.end() + size + 3]
        if len(header) == size + 3 and header[-2] == 63 and header[-1] & 0x0F == 0:
            components.update(header[:size:2])
    return components
