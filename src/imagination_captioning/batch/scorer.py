"""`BatchScorer`: columns of images and captions in, a column of scores out."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from PIL import Image

from ..backbones.batches import batched
from ..checkpoint import Checkpoint
from ..loading import is_aptness_judge
from ..metrics import cscorer, simile_aptness
from ..metrics.image_metric import PairScorer
from ..metrics.inputs import LONGEST_CAPTION
from ..pictures.images import ImageError, load_image
from ..pipeline import MAX_BATCH_SIZE
from ..presets import SHIPPED_SCORER
from ..settings import check_number
from .columns import Batch, cells_of
from .stage import BatchStage, Row, failure, once_per_process


class BatchScorer(BatchStage):
    """Adds `score`, `error` and `model` to a batch. It loads the model on its first call.

    >>> dataset.map(BatchScorer(caption_column="text"), batched=True).filter(lambda row: row["score"] > 0.5)

    `model` is "cscorer", "simile_aptness", or the folder or Hub id of a scorer, a judge or a captioner.
    """

    RESULTS = pa.schema([("score", pa.float64())])

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        image_column: str = "image",
        caption_column: str = "caption",
        *,
        prefix: str = "",
        device: str | None = None,
        dtype: str = "float32",
        batch_size: int = 32,
    ) -> None:
        super().__init__(Checkpoint.named(model or SHIPPED_SCORER), prefix)
        check_number("batch_size", batch_size, 1, MAX_BATCH_SIZE, whole=True)
        self.image_column, self.caption_column = image_column, caption_column
        self.device, self.dtype, self.batch_size = device, dtype, batch_size

    def _rows(self, batch: Batch) -> Iterator[Row]:
        images = cells_of(batch, self.image_column, "image_column")
        captions = cells_of(batch, self.caption_column, "caption_column")
        for part in batched(zip(images, captions, strict=True), self.batch_size):
            scorer = once_per_process(_load, self.checkpoint, self.device, self.dtype, self.batch_size)
            pairs = [_opened(image, caption) for image, caption in part]
            sound = [pair for pair in pairs if isinstance(pair, tuple)]
            scores = iter(scorer(*zip(*sound, strict=True))["scores"] if sound else ())
            yield from ({"score": next(scores)} if isinstance(pair, tuple) else pair for pair in pairs)


def _load(checkpoint: Checkpoint, device: str | None, dtype: str, batch_size: int) -> PairScorer:
    name = checkpoint.verified_name()
    metric = simile_aptness if is_aptness_judge(name) else cscorer
    return metric.Scorer(name, device, dtype, batch_size)


def _opened(image: Any, caption: Any) -> tuple[str, Image.Image] | Row:
    caption = caption.as_py() if isinstance(caption, pa.Scalar) else caption
    if not isinstance(caption, str) or len(caption) > LONGEST_CAPTION:
        return failure(
            f"the caption should be text of up to {LONGEST_CAPTION:,} characters, not {caption!r:.40}"
        )
    try:
        return str(caption), load_image(image)
    except ImageError as error:
        return failure(error)
