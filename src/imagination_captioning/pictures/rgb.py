"""Convert any image mode to 8-bit RGB. Pillow's `convert` clips 16-bit values and just drops alpha."""

import io

import numpy as np
from PIL import Image, ImageCms

_CHANNELS = (1, 2, 3, 4)


def to_rgb(image: Image.Image) -> Image.Image:
    """Return a new RGB image, with any transparency composited on white."""
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        grey = _to_8_bits(values, white=1 if image.mode == "F" else 65535)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        return Image.fromarray(grey).convert("RGB")
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        return _inks_to_rgb(image)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return image.convert("RGB")


def array_to_image(values: np.ndarray) -> Image.Image:
    """Read `[height, width]`, `[height, width, channels]` or `[channels, height, width]` as an image.

    White is 65535 for uint16, 1 for booleans and for floats that stay under 2, and otherwise 255.
    """
    shape = values.shape
    if values.ndim == 3 and shape[2] not in _CHANNELS and shape[0] in _CHANNELS:
        values = values.transpose(1, 2, 0)
    if not (values.ndim == 2 or (values.ndim == 3 and values.shape[2] in _CHANNELS)) or not values.size:
        raise ValueError(f"expected an array of [height, width] or [height, width, channels], got {shape}")
    if values.dtype != np.uint8:
        lowest, highest = float(values.min()), float(values.max())
        is_fraction = values.dtype.kind in "bf" and highest < 2
        white = 1 if is_fraction else 65535 if values.dtype == np.uint16 else 255
        # Allow for resampling's overshoot, but refuse a normalised array, which would be captioned as noise.
        if not -0.25 * white <= lowest <= highest <= 1.25 * white:
            raise ValueError(f"expected values from 0 to 1 or 0 to 255, got {lowest:g} to {highest:g}")
        values = _to_8_bits(values, white)
    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)


def _to_8_bits(values: np.ndarray, white: int) -> np.ndarray:
    return np.nan_to_num(values * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)


def _inks_to_rgb(image: Image.Image) -> Image.Image:
    """Convert CMYK with its ICC profile. The simple formula would turn a printed blue into violet."""
    try:
        profile = io.BytesIO(image.info["icc_profile"])
        shown = ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB")
    except ImageCms.PyCMSError:  # viewers ignore a broken profile too
        shown = None
    return shown or image.convert("RGB")
