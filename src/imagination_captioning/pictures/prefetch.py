"""Open a batch's images on other threads, while the model encodes those that are ready."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import torch

from .images import ImageError, ImageSource, pillow_silenced

# A CPU encodes far more slowly than one thread opens, and each thread may hold a large scan.
_THREADS_ON_CPU, _THREADS_ON_GPU = 1, 8

Opened = TypeVar("Opened")
Result = TypeVar("Result")


@contextmanager
def prefetched(
    sources: Iterable[ImageSource], prepare: Callable[[ImageSource], Opened], device: torch.device
) -> Iterator[Iterator[Opened]]:
    """What `prepare` gives for each of `sources`, as it becomes ready."""
    with pillow_silenced():  # around the threads too, which would restore each other's filters
        pool = ThreadPoolExecutor(_THREADS_ON_CPU if device.type == "cpu" else _THREADS_ON_GPU)
        try:
            # An image that is already in memory may be in the batch twice, and Pillow's are not thread-safe.
            waits = [
                pool.submit(prepare, source).result
                if isinstance(source, str | os.PathLike | bytes)
                else partial(prepare, source)
                for source in sources
            ]
            yield (wait() for wait in waits)
        finally:
            pool.shutdown(cancel_futures=True)


def or_error(prepare: Callable[[ImageSource], Opened], source: ImageSource) -> Opened | ImageError:
    try:
        return prepare(source)
    except ImageError as error:
        return ImageError(str(error))  # without the traceback, which would keep the pixels


def around_errors(
    work: Callable[[Iterable[Opened]], Iterable[Result]], opened: Iterable[Opened | ImageError]
) -> list[Result | ImageError]:
    """What `work` gives for each image that could be opened, with the others' errors in their places."""
    errors: list[ImageError | None] = []

    def readable() -> Iterator[Opened]:
        for each in opened:
            errors.append(each if isinstance(each, ImageError) else None)
            if not isinstance(each, ImageError):
                yield each

    results = iter(list(work(readable())))
    return [error or next(results) for error in errors]
