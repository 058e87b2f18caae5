"""`load_dataset("idc-i")`: image captions that contain a simile, split into subject and predicate.

IdC stands for imagination-driven captioning (Tran and Okatani 2022). IdC-I is the first of its two datasets.
"""

from dataclasses import dataclass

from .builder import IdcBuilder, IdcConfig
from .records import Caption


@dataclass(eq=False)
class IdcIConfig(IdcConfig):
    captions: str = "imaginative"


class IdcI(IdcBuilder):
    BUILDER_CONFIG_CLASS = IdcIConfig
    BUILDER_CONFIGS = IdcIConfig.for_every_source()
    SUMMARY = "IdC-I: image captions that hold a simile."
    COLUMNS = Caption._fields

    def _rows(self, captions: list[Caption], split: str) -> list[Caption]:
        return captions
