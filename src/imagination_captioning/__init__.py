"""Image captions with similes. Importing this package registers its names with the Hugging Face libraries."""

from importlib import import_module
from typing import Any

from .configuration import ImaginationConfig
from .hub import register as _register
from .modeling import ImaginationModel
from .pictures.images import ImageError
from .pipeline import ImaginationPipeline
from .presets import preset, sample_pictures
from .version import __version__

__all__ = [
    "BatchCaptioner",
    "BatchScorer",
    "ImageError",
    "ImaginationConfig",
    "ImaginationModel",
    "ImaginationPipeline",
    "__version__",
    "preset",
    "sample_pictures",
]

# Imported on first use, since they need pyarrow and `evaluate`, which the pipeline does not.
_LAZY = {"BatchCaptioner": ".batch.captioner", "BatchScorer": ".batch.scorer"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)


_register()
