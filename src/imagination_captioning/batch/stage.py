"""What `BatchCaptioner` and `BatchScorer` share: a few settings that pickle, and a model in each process."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import Any, ClassVar

import pyarrow as pa
import torch

from ..checkpoint import Checkpoint
from ..version import __version__
from .columns import Batch, column_names, for_spark, with_columns

Row = dict[str, Any]

_IMPORTED_BY = os.getpid()
_ONE_AT_A_TIME = threading.RLock()  # a model is not thread-safe


class BatchStage(ABC):
    """A callable from a batch of columns to the same batch with the columns of `schema`."""

    RESULTS: ClassVar[pa.Schema]

    def __init__(self, checkpoint: Checkpoint, prefix: str) -> None:
        self.checkpoint, self.prefix = checkpoint, prefix
        self._version = __version__  # so that `datasets` does not reuse what another release cached

    @property
    def schema(self) -> pa.Schema:
        """The new columns, whose types are the same for every batch."""
        fields = [*self.RESULTS, pa.field("error", pa.string()), pa.field("model", pa.string())]
        return pa.schema(field.with_name(self.prefix + field.name) for field in fields)

    def __call__(self, batch: Batch) -> Batch:
        """Process one batch or, as Spark passes them, an iterator of batches."""
        if isinstance(batch, Iterator):
            return (for_spark(self(each), self.schema) for each in batch)
        if replaced := [name for name in self.schema.names if name in column_names(batch)]:
            warnings.warn(
                f"The columns {', '.join(replaced)} are replaced. To keep them, set prefix.", stacklevel=1
            )
        return with_columns(batch, self.results(batch))

    def results(self, batch: Batch) -> pa.Table:
        """Return only the new columns."""
        if os.getpid() != _IMPORTED_BY:
            # OpenMP's threads do not survive a fork, and waiting for them would hang.
            torch.set_num_threads(1)
        with _ONE_AT_A_TIME:
            rows = [row | {"model": self.checkpoint.label} for row in self._rows(batch)]
        return pa.Table.from_pylist(
            [{self.prefix + key: row[key] for key in row} for row in rows], self.schema
        )

    @abstractmethod
    def _rows(self, batch: Batch) -> Iterator[Row]:
        """Yield the `RESULTS` of each row, or a row with only an `error`."""


@lru_cache(maxsize=2)  # a captioner and a scorer, in a job that runs one after the other
def once_per_process(load: Callable[..., Any], *arguments: Hashable) -> Any:
    """Return `load(*arguments)`. It is kept here, since Ray and Spark unpickle a stage anew for each task."""
    return load(*arguments)


def failure(cause: object) -> Row:
    # Arrow's strings must be UTF-8, and a file name need not be.
    return {"error": str(cause).encode(errors="backslashreplace").decode()}
