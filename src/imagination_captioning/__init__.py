"""Image captions with similes. Importing this package registers its names with the Hugging Face libraries."""

from .hub import register as _register
from .presets import preset, sample_pictures
from .version import __version__

__all__ = ["__version__", "preset", "sample_pictures"]

_register()
