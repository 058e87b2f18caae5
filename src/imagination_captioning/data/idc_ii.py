"""`load_dataset("idc-ii")`: each simile of IdC-I with three negative samples, for testing metrics.

IdC stands for imagination-driven captioning (Tran and Okatani 2022). A negative sample is a corrupted version
of the simile, which a good metric scores below the real one.
"""

import warnings

from .builder import IdcBuilder, IdcConfig
from .fakes import FAKE_KINDS, make_fakes
from .records import Caption


class IdcII(IdcBuilder):
    BUILDER_CONFIG_CLASS = IdcConfig
    BUILDER_CONFIGS = IdcConfig.for_every_source()
    SUMMARY = "IdC-II: image captions that hold a simile, each with three fakes."
    COLUMNS = (*Caption._fields, *FAKE_KINDS)

    def _rows(self, captions: list[Caption], split: str) -> list[tuple]:
        source = captions[0].source
        fakes = make_fakes(captions, self.config.fakes, self.config.seed, split)
        rows = [(*caption, *three) for caption, three in zip(captions, fakes, strict=True) if three]
        if len(rows) < len(captions):
            warnings.warn(
                f"{self._origin}: dropped {len(captions) - len(rows)} of {len(captions)} similes in the "
                f"{split} split of {source}: no other picture there has another subject and predicate.",
                stacklevel=1,
            )
        return rows
