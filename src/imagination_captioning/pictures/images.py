"""Open an image from any supported source and format, as an image viewer would show it."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from .http_client import httpx
from .rgb import array_to_image, to_rgb
from .sources import DEFAULT_TIMEOUT, is_base64, open_source
from .truncated_jpeg import nearly_whole_jpeg

ImageSource: TypeAlias = (
    str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | np.ndarray | Mapping[str, Any]
)

MAX_PIXELS = 175_000_000
WORKING_PIXELS = 4_000_000  # far more than any encoder sees; larger images are averaged down to this

# Pillow reads more formats, but some of those (EPS) run external programs.
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "HEIF", "AVIF", "BMP", "JPEG2000", "PPM"]
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .webp .tif .tiff .gif .heic .heif .hif .avif .bmp .jp2 .ppm .pgm".split()  # noqa: SIM905
)

_ORIENTATIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_STRIP_ROWS = 64
_LONGEST_NAME = 100  # in a message, of what may be either base64 or a path

try:
    import pillow_heif
except ImportError:  # an exported model may run with only transformers and Pillow
    _FORMATS.remove("HEIF")
else:
    pillow_heif.register_heif_opener()


class ImageError(OSError, ValueError):
    """An image that cannot be read. The message names it and says why."""


def load_image(source: ImageSource, timeout: float = DEFAULT_TIMEOUT) -> Image.Image:
    """Return an upright RGB image of at most `WORKING_PIXELS`, with any transparency composited on white.

    `source` is a path, an http(s) URL, encoded bytes, base64, an open file, a PIL image, an array, the
    `{"path", "bytes"}` of an undecoded dataset column, or a pyarrow scalar of one of these. Of an animation
    or a multi-page file, only the first frame is read. `timeout` limits each wait for a URL, in seconds.
    """
    if hasattr(source, "as_py"):
        source = source.as_py()
    if isinstance(source, Mapping) and source.keys() & {"bytes", "path"}:
        source = source.get("bytes") or source.get("path") or b""
    try:
        with pillow_silenced(), _open(source, timeout) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if 0 in image.size:
                raise ValueError("it has no pixels")
            decoded = _decoded(image)
            shown = _as_shown(decoded)
    except MemoryError:
        raise
    except Exception as error:  # on a damaged file, decoders raise anything from SyntaxError to struct.error
        raise ImageError(f"{_name(source)}: {_cause(error, source)}") from error
    if decoded is not image:
        warnings.warn(f"{_name(source)}: truncated, so its bottom rows may be missing", stacklevel=2)
    return shown


@contextmanager
def pillow_silenced() -> Iterator[None]:
    """Silence Pillow, which warns about sizes within our limit and about broken metadata that we ignore."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif")
        yield


@contextmanager
def _open(source: object, timeout: float) -> Iterator[Image.Image]:
    """Open `source` as a PIL image. For a file, this reads the header but does not decode the pixels."""
    if isinstance(source, Image.Image):
        yield source
    elif hasattr(source, "__array__"):
        yield array_to_image(np.asarray(source))
    else:
        with open_source(source, timeout) as file, Image.open(file, formats=_FORMATS) as image:
            yield image


def _decoded(image: Image.Image) -> Image.Image:
    try:
        image.load()
    except OSError:
        if recovered := nearly_whole_jpeg(image):
            return recovered
        raise
    return image


def _as_shown(image: Image.Image) -> Image.Image:
    """Convert a decoded image to RGB, shrink it if it is large, and apply its EXIF orientation."""
    # Only now, because the TIFF reader applies the orientation as it decodes, and drops the tag.
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    factor = math.ceil(math.sqrt(image.width * image.height / WORKING_PIXELS))
    shown = to_rgb(image) if factor == 1 else _reduce(image, factor, orientation)
    shown.info = {}
    return shown.transpose(_ORIENTATIONS[orientation]) if orientation in _ORIENTATIONS else shown


def _reduce(image: Image.Image, factor: int, orientation: int) -> Image.Image:
    """Shrink by averaging blocks of pixels, a strip at a time, so a large scan is never in memory twice."""
    across, down = min(factor, image.width), min(factor, image.height)
    width, height = image.width // across, image.height // down
    # Start the blocks at the corner that will be top left, so a rotated image equals its upright copy.
    left = image.width % across if orientation in (2, 3, 7, 8) else 0
    top = image.height % down if orientation in (3, 4, 6, 7) else 0
    reduced = Image.new("RGB", (width, height))
    for row in range(0, height, _STRIP_ROWS):
        end = min(row + _STRIP_ROWS, height)
        strip = image.crop((left, top + row * down, left + width * across, top + end * down))
        reduced.paste(to_rgb(strip).reduce((across, down)), (0, row))
    return reduced


def _name(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        return f"{name[:40]}..." if is_base64(source) and len(name) > _LONGEST_NAME else name
    return str(getattr(source, "filename", "") or getattr(source, "name", "") or f"<{type(source).__name__}>")


def _cause(error: Exception, source: object) -> str:
    if isinstance(error, UnidentifiedImageError) and is_base64(source):
        return "No such file, and not an image in base64"
    if isinstance(error, Image.DecompressionBombError):
        return f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, UnidentifiedImageError):
        return f"empty, damaged, or not a picture in one of these formats: {', '.join(_FORMATS)}"
    if isinstance(error, httpx.HTTPError):
        return f"the download failed ({type(error).__name__})"
    return getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
