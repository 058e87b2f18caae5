"""Image captions with similes. Importing this package registers its names with the Hugging Face libraries."""

from .configuration import ImaginationConfig
from .hub import register as _register
from .modeling import ImaginationModel
from .pictures.images import ImageError
from .pipeline import ImaginationPipeline
from .presets import preset, sample_pictures
from .version import __version__

__all__ = [
    "ImageError",
    "ImaginationConfig",
    "ImaginationModel",
    "ImaginationPipeline",
    "__version__",
    "preset",
    "sample_pictures",
]

_register()
