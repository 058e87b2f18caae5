"""A key-value cache whose steps have a fixed shape, so that a GPU can replay each as one CUDA graph.

A step is over a thousand small kernels, and launching them takes longer than running them. A graph launches
them all at once, but always uses the tensors it was recorded with. So each step's inputs are padded to the
recorded shape and copied into those tensors.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from ..backbones.language_model import LanguageModel
from ..decoding.tagged_cache import PADDING
from .adapters import Adapters, FusedAdapters
from .packed_cache import PackedCache

_MIN_CAPACITY = 256  # tokens; the capacity doubles from there, so that few shapes need recording
_SHAPES_KEPT = 8

Replay: TypeAlias = Callable[[], Tensor]


def record(step: Replay, device: torch.device) -> Replay:
    """Record `step` as a CUDA graph, and return a function that replays it.

    Every replay reads the same input tensors and overwrites the same output tensor.
    """
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step()  # warm up: libraries initialise on first use, which cannot be recorded
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            output = step()

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay


class Recording(NamedTuple):
    """A recorded step, with all the tensors that it reads."""

    replay: Replay
    inputs: Sequence[Tensor]
    key_values: list[Tensor]
    adapters: FusedAdapters | None  # only to keep their fused weights alive as long as the graph


class Graphs(threading.local):
    """The most recently used recordings, by shape. Each thread has its own, since a replay writes to them."""

    def __init__(self) -> None:
        self.recordings: dict[tuple[Any, ...], Recording] = {}


class GraphedCache(PackedCache):
    """A `PackedCache` whose `extend` replays a CUDA graph. `start` runs without one.

    To keep the shape fixed, finished sequences stay in the batch as padding, and padding is not skipped.
    """

    def __init__(
        self,
        graphs: Graphs,
        model: LanguageModel,
        instruction: Sequence[int] = (),
        adapters: Adapters | None = None,
    ) -> None:
        super().__init__(model, instruction, adapters)
        self._recordings = graphs.recordings
        self._live: list[int] = []  # the batch row of each unfinished sequence; empty before the first step
        self._width = 0  # the most tokens per sequence in any step so far

    def select(self, images: list[int]) -> None:
        if self._live:  # the shape is fixed once steps have begun, so only the mapping changes
            self._live = [self._live[image] for image in images]
        else:
            super().select(images)

    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        sequences, n, device = len(self._key_values[0]), tokens.shape[1], self._key_values[0].device
        # Pad the tokens to the full batch and width.
        self._live, self._width = self._live or [*range(sequences)], max(self._width, n)
        all_tokens = tokens.new_zeros(sequences, self._width)
        all_tags = tags.new_full((sequences, self._width, 2), PADDING)
        all_tokens[self._live, :n], all_tags[self._live, :n] = tokens, tags
        all_tags = all_tags.to(device)

        # Pad the cache and the mask to a power of two.
        visible = self._append(all_tags)
        length = visible.shape[-1]
        capacity = max(_MIN_CAPACITY, 2 ** (length - 1).bit_length())
        if capacity != self._key_values[0].shape[2]:
            self._resize(capacity)
        slots = torch.arange(length - self._width, length, device=device)
        visible = nn.functional.pad(visible, (0, capacity - length))
        return self._replay([all_tokens.to(device), all_tags[..., 0], visible, slots])[self._live, :n]

    def _replay(self, inputs: list[Tensor]) -> Tensor:
        """Run one step with the recording for its shape, which is made first if there is none."""
        shape = *inputs[2].shape, self._key_values[0].device, self._key_values[0].dtype
        # Popping and reinserting keeps the least recently used recording first, ready for eviction.
        recording = self._recordings.pop(shape, None) or self._record([each.clone() for each in inputs])
        self._recordings[shape] = recording
        if len(self._recordings) > _SHAPES_KEPT:
            del self._recordings[next(iter(self._recordings))]

        # A recording from an earlier batch has its own cache tensors. Copy ours into them and adopt them.
        if recording.key_values[0] is not self._key_values[0]:
            for theirs, ours in zip(recording.key_values, self._key_values, strict=True):
                theirs.copy_(ours)
            self._key_values = list(recording.key_values)
        for theirs, ours in zip(recording.inputs, inputs, strict=True):
            theirs.copy_(ours)
        return recording.replay()

    def _record(self, inputs: list[Tensor]) -> Recording:
        (tokens, decoders, visible, slots), key_values = inputs, list(self._key_values)

        def step() -> Tensor:
            changes = self._changes(decoders.flatten())
            return self._run(key_values, self._model.embed(tokens), visible, slots, changes)

        return Recording(record(step, tokens.device), inputs, key_values, self._adapters)
