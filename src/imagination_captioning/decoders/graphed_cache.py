"""A cache whose every step has one shape, so that a GPU replays it as one CUDA graph.

A step is over a thousand small kernels, and launching them takes longer than running them.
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

_LEAST_ROOM = 256  # tokens; it doubles from there, so that few shapes ever occur
_SHAPES_KEPT = 8

Replay: TypeAlias = Callable[[], Tensor]


def record(step: Replay, device: torch.device) -> Replay:
    """`step` as a graph. A replay reads the tensors that `step` did, and overwrites the one that it gave."""
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step()  # libraries set themselves up on first use, which cannot be recorded
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            output = step()

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay


class Recording(NamedTuple):
    """One step, and all that it reads."""

    replay: Replay
    inputs: Sequence[Tensor]
    key_values: list[Tensor]
    adapters: FusedAdapters | None  # only so that their fused weights live as long as the graph


class Graphs(threading.local):
    """The steps that were recorded last, by their shape. Each thread has its own, as it writes into them."""

    def __init__(self) -> None:
        self.recordings: dict[tuple[Any, ...], Recording] = {}


class GraphedCache(PackedCache):
    """It drops no finished sequence and skips no padding. The prefix and the prompts are read as ever."""

    def __init__(
        self,
        graphs: Graphs,
        model: LanguageModel,
        instruction: Sequence[int] = (),
        adapters: Adapters | None = None,
    ) -> None:
        super().__init__(model, instruction, adapters)
        self._recordings = graphs.recordings
        self._live: list[int] = []  # the sequences that the caller still has, once steps have begun
        self._width = 0

    def select(self, images: list[int]) -> None:
        if self._live:
            self._live = [self._live[image] for image in images]
        else:
            super().select(images)

    def extend(self, tokens: Tensor, tags: Tensor) -> Tensor:
        sequences, n, device = len(self._key_values[0]), tokens.shape[1], self._key_values[0].device
        self._live, self._width = self._live or [*range(sequences)], max(self._width, n)
        all_tokens = tokens.new_zeros(sequences, self._width)
        all_tags = tags.new_full((sequences, self._width, 2), PADDING)
        all_tokens[self._live, :n], all_tags[self._live, :n] = tokens, tags
        all_tags = all_tags.to(device)

        visible = self._append(all_tags)
        length = visible.shape[-1]
        room = max(_LEAST_ROOM, 2 ** (length - 1).bit_length())
        if room != self._key_values[0].shape[2]:
            self._resize(room)
        slots = torch.arange(length - self._width, length, device=device)
        visible = nn.functional.pad(visible, (0, room - length))
        return self._replay([all_tokens.to(device), all_tags[..., 0], visible, slots])[self._live, :n]

    def _replay(self, inputs: list[Tensor]) -> Tensor:
        shape = *inputs[2].shape, self._key_values[0].device, self._key_values[0].dtype
        recording = self._recordings.pop(shape, None) or self._record([each.clone() for each in inputs])
        self._recordings[shape] = recording
        if len(self._recordings) > _SHAPES_KEPT:
            del self._recordings[next(iter(self._recordings))]

        if recording.key_values[0] is not self._key_values[0]:  # an earlier batch recorded it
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
