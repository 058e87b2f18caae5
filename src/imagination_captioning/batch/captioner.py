"""`BatchCaptioner`: a column of images in, columns of captions out."""

import hashlib
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..backbones.batches import batched
from ..checkpoint import Checkpoint
from ..configuration import ImaginationConfig
from ..files.caption_parquet import CAPTION_FIELDS
from ..likenesses.table import read_likenesses
from ..loading import load_captioner, parse_config
from ..modeling import DTYPES, ImaginationModel
from ..pictures.images import ImageError, load_image
from ..pictures.prefetch import around_errors, or_error, prefetched
from ..pictures.sources import DEFAULT_TIMEOUT
from ..pipeline import MAX_BATCH_SIZE
from ..presets import DEFAULT_PRESET
from ..settings import Settings, check_choice, check_number
from ..storage.text_files import read_json
from .columns import Batch, cells_of
from .stage import BatchStage, Row, failure, once_per_process


class BatchCaptioner(BatchStage):
    """Adds the pipeline's keys, `error` and `model` to a batch. It loads the model on its first call.

    >>> dataset.map(BatchCaptioner(style="literal"), batched=True, num_proc=2)

    `parameters` are the pipeline's. `batch_size` images are decoded together, however large a batch is.
    """

    RESULTS = CAPTION_FIELDS

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        image_column: str = "image",
        *,
        prefix: str = "",
        device: str | None = None,
        dtype: str = "auto",
        cuda_graph: bool = False,
        batch_size: int = 8,
        timeout: float = DEFAULT_TIMEOUT,
        **parameters: Any,
    ) -> None:
        super().__init__(Checkpoint.named(model or DEFAULT_PRESET), prefix)
        config = parse_config(read_json(self.checkpoint.folder() / "config.json"), model)
        if not isinstance(config, ImaginationConfig):
            raise ValueError(f"{model}: a scorer, not a captioner.")
        check_choice("dtype", dtype, DTYPES)
        check_number("batch_size", batch_size, 1, MAX_BATCH_SIZE, whole=True)
        check_number("timeout", timeout, 0.001, 86_400)
        if table := Settings.resolve(config, **parameters).table:
            parameters["likenesses"] = str(table.absolute())  # a worker has another working folder
        self.settings = Settings.resolve(config, **parameters)
        if self.settings.num_return_sequences > 1:
            raise ValueError("num_return_sequences must be 1, since each image has one row.")
        self.likenesses_digest = _digest_of(table) if table else None
        self.image_column, self.batch_size, self.timeout = image_column, batch_size, timeout
        self.device, self.dtype, self.cuda_graph = device, dtype, cuda_graph

    def load(self) -> ImaginationModel:
        """Return this process's copy of the model."""
        return once_per_process(_load, self.checkpoint, self.device, self.dtype, self.cuda_graph)

    def _rows(self, batch: Batch) -> Iterator[Row]:
        images = cells_of(batch, self.image_column, "image_column")
        for part in batched(images, self.batch_size):
            model = self.load()
            prepare = partial(or_error, partial(_prepare, model, self.timeout))
            with prefetched(part, prepare, model.device) as opened:
                results = around_errors(partial(_caption, model, self.settings), opened)
            yield from (failure(each) if isinstance(each, ImageError) else each[0] for each in results)


def _load(checkpoint: Checkpoint, device: str | None, dtype: str, cuda_graph: bool) -> ImaginationModel:
    return load_captioner(checkpoint.verified_name(), device, dtype, cuda_graph)


def _prepare(model: ImaginationModel, timeout: float, image: Any) -> Any:
    return model.prepare(load_image(image, timeout))


def _caption(model: ImaginationModel, settings: Settings, pixels: Any) -> Any:
    return model.caption_encoded(model.encode(pixels, settings), settings)


def _digest_of(table: Path) -> str:
    return hashlib.sha256(repr(read_likenesses(table)).encode()).hexdigest()[:12]
