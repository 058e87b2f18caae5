"""Open a batch's images on other threads, while the model encodes those that are ready."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import torch

from .images import ImageError, ImageSource, pillow_silenced

# One thread opens images far faster than a CPU encodes them, and each thread may have a large scan in memory.
_THREADS_ON_CPU, _THREADS_ON_GPU = 1, 8

Opened = TypeVar("Opened")
Result = TypeVar("Result")


@contextmanager
def prefetched(
    sources: Iterable[ImageSource], prepare: Callable[[ImageSource], Opened], device: torch.device
) -> Iterator[Iterator[Opened]]:
    """Provide an iterator over `prepare(source)` for each of `sources`, computed in the background."""
    with pillow_silenced():  # also set here, since the threads would undo each other's warning filters
        pool = ThreadPoolExecutor(_THREADS_ON_CPU if device.type == "cpu" else _THREADS_ON_GPU)
        try:
            # Prepare in-memory images on this thread: one may be in the batch twice, and is not thread-safe.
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
    """Return `prepare(source)`, or the `ImageError` that it raises."""
    try:
        return prepare(source)
    except ImageError as error:
        return ImageError(str(error))  # without the traceback, which would keep the pixels in memory


def around_errors(
    work: Callable[[Iterable[Opened]], Iterable[Result]], opened: Iterable[Opened | ImageError]
) -> list[Result | ImageError]:
    """Run `work` on the images that opened, and return its results and the errors in input order."""
    errors: list[ImageError | None] = []

    def readable() -> Iterator[Opened]:
        for each in opened:
            errors.append(each if isinstance(each, ImageError) else None)
            if not isinstance(each, ImageError):
                yield each

    results = iter(list(work(readable())))
    return [error or next(results) for error in errors]
