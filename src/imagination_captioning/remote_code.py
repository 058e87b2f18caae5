"""Where an exported model's config.json finds its classes.

transformers copies each module that a config names into a package of its own. With one module for all three,
the pipeline catches the very `ImageError` that the model raises. The first two are defined here, because
`save_pretrained` copies the module that defines a class.
"""

from .configuration import ImaginationConfig as _Config
from .modeling import ImaginationModel as _Model
from .pipeline import ImaginationPipeline

__all__ = ["ImaginationConfig", "ImaginationModel", "ImaginationPipeline"]


class ImaginationConfig(_Config):
    pass


class ImaginationModel(_Model):
    config_class = ImaginationConfig
