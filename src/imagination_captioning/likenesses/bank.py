"""The bank: a list of likenesses, with the vectors and indices by which it is searched.

It always stays on the CPU, where a search takes milliseconds.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..storage.atomic import atomic_path
from .embedders import Embedders
from .table import Likeness, read_likenesses, write_likenesses
from .vectors import TextVectors

FORMAT_VERSION = 1
TABLE_FILE, VECTORS_FILE = BANK_FILES = ("likenesses.tsv", "likenesses.safetensors")

_APPEARANCE_COMPONENTS, _MEANING_COMPONENTS = 384, 128


class Bank:
    """Likenesses, indexed by their distinct subjects and comparisons, which are kept in lower case.

    `appearances` has a vector for each subject. `meanings` has one for each subject and then each comparison.
    """

    def __init__(
        self,
        likenesses: Sequence[Likeness],
        appearances: TextVectors,
        meanings: TextVectors,
        embed: Embedders,
    ) -> None:
        """Take the vectors that `appearances` and `meanings` have, and embed the other texts."""
        self.likenesses, self.embed = likenesses, embed
        self.subjects, self.subject_of = _numbered(each.subject for each in likenesses)
        comparisons, self.comparison_of = _numbered(each.comparison for each in likenesses)
        self.comparison_of += len(self.subjects)  # now each likeness's row in `meanings`
        self.appearances = appearances.for_texts(self.subjects, embed.appearance)
        self.meanings = meanings.for_texts(self.subjects + comparisons, embed.meaning)

    @classmethod
    def build(cls, likenesses: Sequence[Likeness], embed: Embedders) -> Self:
        """Embed every text afresh."""
        subjects, _ = _numbered(each.subject for each in likenesses)
        texts = subjects + _numbered(each.comparison for each in likenesses)[0]
        appearances = TextVectors.fit(subjects, embed.appearance(subjects), _APPEARANCE_COMPONENTS)
        meanings = TextVectors.fit(texts, embed.meaning(texts), _MEANING_COMPONENTS)
        return cls(likenesses, appearances, meanings, embed)

    @classmethod
    def load(cls, table: Path, vectors: Path, embed: Embedders) -> Self:
        try:
            with safe_open(vectors, "pt", backend="pread") as file:
                if int(file.metadata()["format_version"]) > FORMAT_VERSION:
                    raise ValueError(f"{vectors}: it needs a newer imagination-captioning.")
                tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
            stored = [TextVectors.from_tensors(tensors, name) for name in ("appearances", "meanings")]
        except (SafetensorError, FileNotFoundError, KeyError, TypeError) as error:
            raise ValueError(
                f"{vectors}: damaged or absent ({error}). `imagine likenesses build --fresh` rebuilds it."
            ) from None
        return cls(read_likenesses(table), stored[0], stored[1], embed)

    @classmethod
    def in_folder(cls, folder: Path, embed: Embedders) -> Self:
        return cls.load(folder / TABLE_FILE, folder / VECTORS_FILE, embed)

    def save(self, folder: Path) -> None:
        self.save_vectors(folder)
        write_likenesses(folder / TABLE_FILE, self.likenesses)

    def save_vectors(self, folder: Path) -> None:
        tensors = self.appearances.to_tensors("appearances") | self.meanings.to_tensors("meanings")
        with atomic_path(folder / VECTORS_FILE) as scratch:
            scratch.write_bytes(save(tensors, {"format_version": str(FORMAT_VERSION)}))

    def with_first(self, likenesses: Sequence[Likeness]) -> Self:
        """Return a larger bank, which starts with `likenesses`."""
        return type(self)([*likenesses, *self.likenesses], self.appearances, self.meanings, self.embed)

    def likenesses_of(self, subjects: Tensor) -> tuple[Tensor, Tensor]:
        """Return the numbers of these subjects' likenesses, and each one's index in `subjects`."""
        order, starts = self._by_subject
        counts = starts[subjects + 1] - starts[subjects]
        places = torch.arange(len(subjects)).repeat_interleave(counts)
        within = torch.arange(len(places)) - (counts.cumsum(0) - counts)[places]
        return order[starts[subjects][places] + within], places

    def not_written_for(self, image_id: str) -> Tensor:
        """Return a mask of the likenesses, without those that were written for this image."""
        mask = torch.ones(len(self.likenesses), dtype=torch.bool)
        if image_id:  # only training names its images, so captioning never builds this index
            mask[self._by_source.get(image_id, [])] = False
        return mask

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.appearances.codes.contiguous().numpy().tobytes())
        for likeness in self.likenesses:
            digest.update(ascii(tuple(likeness)).encode())
        return digest.hexdigest()[:8]

    @cached_property
    def _by_subject(self) -> tuple[Tensor, Tensor]:
        subjects, order = self.subject_of.sort(stable=True)
        return order, torch.searchsorted(subjects, torch.arange(len(self.subjects) + 1))

    @cached_property
    def _by_source(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, likeness in enumerate(self.likenesses):
            if likeness.source:
                numbers[likeness.source].append(number)
        return numbers


def _numbered(texts: Iterable[str]) -> tuple[list[str], Tensor]:
    """Return the distinct texts in lower case, and each text's number among them."""
    numbers: dict[str, int] = {}
    numbered = [numbers.setdefault(text.lower(), len(numbers)) for text in texts]
    return list(numbers), torch.tensor(numbered)
