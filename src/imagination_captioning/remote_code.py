"""The classes that an exported model's config.json refers to.

transformers copies each module that a config names into a separate package. Naming one module for all three
classes ensures that the pipeline catches the same `ImageError` class that the model raises. The config and
the model are subclassed here, because `save_pretrained` copies the module that defines a class.
"""

from .configuration import ImaginationConfig as _Config
from .modeling import ImaginationModel as _Model
from .pipeline import ImaginationPipeline

__all__ = ["ImaginationConfig", "ImaginationModel", "ImaginationPipeline"]


class ImaginationConfig(_Config):
    pass


class ImaginationModel(_Model):
    config_class = ImaginationConfig
