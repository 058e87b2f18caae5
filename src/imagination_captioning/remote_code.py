"""Where an exported model's config.json finds its classes.

transformers copies each module that a config names into a package of its own. With one module for all three,
the pipeline catches the very `ImageError` that the model raises.
"""

from .configuration import ImaginationConfig
from .modeling import ImaginationModel
from .pipeline import ImaginationPipeline

__all__ = ["ImaginationConfig", "ImaginationModel", "ImaginationPipeline"]
