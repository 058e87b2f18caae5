"""Crops and flips of an image, which give a small dataset more to learn from."""

from random import Random

from PIL import Image, ImageOps

_SMALLEST_CROP = 0.6  # of each side, so that the main thing mostly stays in view


def view_of(image: Image.Image, number: int, seed: str) -> Image.Image:
    """Return view 0, which is the whole image, or a later one: a random crop, mirrored if `number` is odd."""
    if not number:
        return image
    random = Random(f"{seed}/{number}")
    width, height = (max(1, round(side * random.uniform(_SMALLEST_CROP, 1))) for side in image.size)
    left, top = random.randint(0, image.width - width), random.randint(0, image.height - height)
    crop = image.crop((left, top, left + width, top + height))
    return ImageOps.mirror(crop) if number % 2 else crop
