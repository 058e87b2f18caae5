"""The pipeline that `pipeline("imagination-captioning")` returns."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import nullcontext
from functools import partial
from itertools import groupby, islice
from typing import Any

from PIL import Image
from torch.utils.data import Dataset
from transformers import Pipeline

from .backbones.batches import batched
from .modeling import ImaginationModel
from .pictures.images import ImageError, ImageSource, load_image
from .pictures.prefetch import around_errors, or_error, prefetched
from .selector import Caption
from .settings import Settings, check_choice, check_number

TASK = "imagination-captioning"
MAX_BATCH_SIZE = 4096

_DEFAULT_BATCH_SIZE = 8
_LONGEST_TIMEOUT = 86_400  # seconds
_PER_IMAGE = ("subject", "topic")  # may be lists, with a value for each image


class ImaginationPipeline(Pipeline):
    """Writes a literal caption and a simile for an image, scores the simile, and chooses between the two.

    >>> pipeline("imagination-captioning")("painting.jpg", num_candidates=4)
    [{"generated_text": ..., "style": ..., "literal": ..., "imaginative": ..., "score": ..., ...}]

    docs/caption.md describes the inputs and the parameters.
    """

    model: ImaginationModel

    # The model loads its backbones' processors and tokenizers itself.
    _load_processor = _load_image_processor = _load_video_processor = False  # type: ignore[assignment]
    _load_feature_extractor = _load_tokenizer = False  # type: ignore[assignment]

    def __init__(self, *args: Any, cuda_graph: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model.match_dtype_to_device()
        if cuda_graph:
            self.model.decoders.use_cuda_graph(self.model.device)
        self._check(self._batch_size, **self._forward_params)

    def __call__(self, inputs: Any = None, *, batch_size: int | None = None, **parameters: Any) -> Any:  # type: ignore[override]
        """Return a list of dicts for one image, or one such list per image. Lazy inputs are streamed."""
        if "images" in parameters:  # the name that stock image pipelines take too
            if inputs is not None:
                raise TypeError("Give the images once, either first or as `images`.")
            inputs = parameters.pop("images")
        parameters = self._forward_params | self._sanitize_parameters(**parameters)[1]
        batch_size = self._batch_size if batch_size is None else batch_size
        each = {
            name: parameters.pop(name)
            for name in _PER_IMAGE
            if isinstance(parameters.get(name), list | tuple)
        }
        self._check(batch_size, **parameters)
        if each:
            return self._call_with_each(inputs, each, batch_size, parameters)
        if _is_one_image(inputs):
            return next(self._stream([inputs], 1, **parameters))
        results = self._stream(inputs, batch_size or _DEFAULT_BATCH_SIZE, **parameters)
        return results if _comes_lazily(inputs) else list(results)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The base method also copies our code, and the folder would then load only with `trust_remote_code`.
        self.model.save_pretrained(save_directory, **kwargs)

    def preprocess(self, input_: ImageSource, timeout: Any = None, **_: Any) -> Any:
        return self.model.prepare(input_ if timeout is None else load_image(input_, timeout))

    def _forward(self, input_tensors: Any, **parameters: Any) -> Any:
        return self.model.caption(input_tensors, **parameters)

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs

    def _sanitize_parameters(
        self, **parameters: Any
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        for name in ("local_files_only", "num_workers"):  # transformers may pass these to any pipeline
            parameters.pop(name, None)
        return {}, parameters, {}

    def _check(
        self, batch_size: int | None, on_error: str = "raise", timeout: float | None = None, **parameters: Any
    ) -> None:
        if batch_size is not None:
            check_number("batch_size", batch_size, 1, MAX_BATCH_SIZE, whole=True)
        if timeout is not None:
            check_number("timeout", timeout, 0.001, _LONGEST_TIMEOUT)
        check_choice("on_error", on_error, ("raise", "warn"))
        Settings.resolve(self.model.config, **parameters)

    def _call_with_each(
        self,
        images: Any,
        each: dict[str, Sequence[str | None]],
        batch_size: int | None,
        shared: dict[str, Any],
    ) -> list[list[Caption]]:
        """Caption a list of images, where `each` has a list of values for some parameters."""
        for name, values in each.items():
            if _is_one_image(images) or not isinstance(images, Sized) or len(images) != len(values):
                raise ValueError(f"{name} is a list of {len(values)}, so give a list of as many images.")
        own = [dict(zip(each, values, strict=True)) for values in zip(*each.values(), strict=True)]
        for parameters in own:
            self._check(batch_size, **shared, **parameters)
        # Neighbours with the same values still share a batch.
        remaining = iter(images)
        results: list[list[Caption]] = []
        for parameters, run in groupby(own):
            group = islice(remaining, len(list(run)))
            results += self._stream(group, batch_size or _DEFAULT_BATCH_SIZE, **shared, **parameters)
        return results

    def _stream(
        self,
        images: Iterable[ImageSource],
        batch_size: int,
        on_error: str = "raise",
        timeout: float | None = None,
        **parameters: Any,
    ) -> Iterator[list[Caption]]:
        preprocess = partial(self.preprocess, timeout=timeout)
        prepare = preprocess if on_error == "raise" else partial(or_error, preprocess)
        work = partial(self._forward, **parameters)
        if _comes_lazily(images):
            # Open each image before asking for the next, since a generator may reuse or delete it.
            batches: Any = map(nullcontext, batched(map(prepare, images), batch_size))
        else:
            batches = (prefetched(batch, prepare, self.device) for batch in batched(images, batch_size))
        for batch in batches:
            with batch as opened, self.device_placement():
                results = around_errors(work, opened)
            for result in results:
                if isinstance(result, ImageError):
                    warnings.warn(str(result), stacklevel=2)
                yield [] if isinstance(result, ImageError) else result


def _comes_lazily(images: Iterable[ImageSource]) -> bool:
    return not isinstance(images, Sized) or isinstance(images, Dataset)


def _is_one_image(inputs: object) -> bool:
    if isinstance(inputs, str | bytes | bytearray | memoryview | os.PathLike | Image.Image | Mapping):
        return True
    if hasattr(inputs, "read") or hasattr(inputs, "as_py"):  # an open file and a pyarrow scalar can iterate
        return True
    if hasattr(inputs, "ndim"):  # an array is one image, unless it is a stack of them or a column of paths
        return inputs.ndim in (2, 3)
    return not isinstance(inputs, Iterable | Dataset)
