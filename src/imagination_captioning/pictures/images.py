"""Open an image from any supported source and format, as an image viewer would show it."""

import io
import math
import os
import tempfile
import unicodedata
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from .http_client import httpx
from .rgb import array_to_image, to_rgb

ImageSource: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Mapping[str, Any]

MAX_PIXELS = 175_000_000
MAX_DOWNLOAD_BYTES = 2**30
WORKING_PIXELS = 4_000_000  # far more than any encoder sees; larger images are averaged down to this

# Pillow reads more formats, but some of those (EPS) run external programs.
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "HEIF", "AVIF", "BMP", "JPEG2000", "PPM"]
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .tif .tiff .gif .heic .heif .hif .avif .bmp .jp2 .ppm .pgm".split()  # noqa: SIM905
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

try:
    import pillow_heif
except ImportError:  # an exported model may run with only transformers and Pillow
    _FORMATS.remove("HEIF")
else:
    pillow_heif.register_heif_opener()


class ImageError(OSError, ValueError):
    """An image that cannot be read. The message names it and says why."""


def load_image(source: ImageSource) -> Image.Image:
    """Return an upright RGB image of at most `WORKING_PIXELS`, with any transparency composited on white.

    `source` is a path, an http(s) URL, encoded bytes, a PIL image, an array, or the `{"path", "bytes"}` of
    an undecoded dataset column. Of an animation or a multi-page file, only the first frame is read.
    """
    if isinstance(source, Mapping) and source.keys() & {"bytes", "path"}:
        source = source.get("bytes") or source["path"]
    try:
        with pillow_silenced(), _open(source) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if 0 in image.size:
                raise ValueError("it has no pixels")
            return _as_shown(image)
    except MemoryError:
        raise
    except Exception as error:  # on a damaged file, decoders raise anything from SyntaxError to struct.error
        raise ImageError(f"{_name(source)}: {_cause(error)}") from error


@contextmanager
def pillow_silenced() -> Iterator[None]:
    """Silence Pillow, which warns about sizes within our limit and about broken metadata that we ignore."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif")
        yield


def find_file(path: Path) -> Path:
    """Return `path` as it is spelt on disk: macOS stores "é" as two characters, most systems as one."""
    if path.exists() or str(path).isascii():
        return path
    folder = find_file(path.parent)
    spellings = (folder / unicodedata.normalize(form, path.name) for form in ("NFC", "NFD"))
    return next(filter(Path.exists, spellings), folder / path.name)


@contextmanager
def _open(source: object) -> Iterator[Image.Image]:
    """Open `source` as a PIL image. For a file, this reads the header but does not decode the pixels."""
    if isinstance(source, Image.Image):
        yield source
    elif hasattr(source, "__array__"):
        yield array_to_image(np.asarray(source))
    else:
        with ExitStack() as stack:
            file = stack.enter_context(_open_file(source))
            yield stack.enter_context(Image.open(file, formats=_FORMATS))


def _open_file(source: object) -> Any:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        return _download(source)
    if isinstance(source, str | os.PathLike):
        return find_file(Path(source).expanduser()).open("rb")
    raise TypeError("expected a path, a URL, bytes, a PIL image or an array")


@contextmanager
def _download(url: str) -> Iterator[IO[bytes]]:
    with (
        tempfile.TemporaryFile() as file,
        httpx.stream("GET", url, follow_redirects=True, timeout=30) as response,
    ):
        if response.is_error:
            raise OSError(f"the server answered {response.status_code} {response.reason_phrase}")
        for chunk in response.iter_bytes(2**20):
            file.write(chunk)
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise OSError(f"the download is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
        yield file


def _as_shown(image: Image.Image) -> Image.Image:
    """Decode the image, convert it to RGB, shrink it if it is large, and apply its EXIF orientation."""
    image.load()  # before reading EXIF, because the TIFF reader applies the orientation and drops the tag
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
        return os.fspath(source)
    return getattr(source, "filename", "") or f"<{type(source).__name__}>"


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, UnidentifiedImageError):
        return f"empty, damaged, or not a picture in one of these formats: {', '.join(_FORMATS)}"
    if isinstance(error, httpx.HTTPError):
        return f"the download failed ({type(error).__name__})"
    return getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
