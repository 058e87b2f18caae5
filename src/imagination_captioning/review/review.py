"""The review of one folder: which images are captioned, and what their owner has made of each."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from ..decoders.candidates import ScoredSimile
from ..modeling import ImaginationModel
from ..pictures.finding import find_images
from ..pictures.images import ImageError, load_image
from ..selector import Caption
from ..settings import MAX_CANDIDATES
from ..storage.atomic import check_writable
from .entries import Entry, SavedEntries

SAVED_NAME = ".imagine-review.sqlite"
OFFERS = 4  # similes on show for each image
MAX_LINE_CHARACTERS = 2000


class Writer(NamedTuple):
    """A captioner, with the lock that its users share, since it is not thread-safe."""

    model: ImaginationModel
    label: str
    lock: threading.Lock

    def write(self, images: Iterable[Image.Image], count: int, **steering: str | None) -> list[list[Caption]]:
        count = count if self.model.config.generators > 1 else 1  # 1GEN writes one caption
        with self.lock:
            return self.model.caption(map(self.model.prepare, images), num_return_sequences=count, **steering)


class Review:
    """An image goes by its index in `names`, so no request can name a file outside the folder."""

    def __init__(self, folder: Path, saved: Path | None = None) -> None:
        if not folder.is_dir():
            raise NotADirectoryError(f"{folder}: not a folder of pictures.")
        self.folder, self.names = folder, _names_in(folder)
        self.errors: dict[int, str] = {}  # not saved, so that a restart tries again
        check_writable(saved := saved or folder / SAVED_NAME)
        self._saved, self._changing = SavedEntries(saved), threading.Lock()
        standings = self._saved.standings()
        self._confidence = {at: standings[name][0] for at, name in enumerate(self.names) if name in standings}
        self.reviewed = {at for at in self._confidence if standings[self.names[at]][1]}

    @property
    def captioned(self) -> int:
        return len(self._confidence)

    def entry(self, index: int) -> Entry | None:
        return self._saved[self.names[index]] if index in self._confidence else None

    def entries(self, only_reviewed: bool) -> Iterator[tuple[str, Entry]]:
        indices = sorted(self.reviewed if only_reviewed else self._confidence)
        return ((self.names[index], self._saved[self.names[index]]) for index in indices)

    def order(self, least_sure_first: bool) -> Sequence[int]:
        indices = range(len(self.names))
        return (
            sorted(indices, key=lambda index: self._confidence.get(index, 2)) if least_sure_first else indices
        )

    def image(self, index: int) -> Image.Image:
        return load_image(self.folder / self.names[index])

    def caption_next(self, writer: Writer, first: Sequence[int], count: int) -> list[int]:
        """Caption up to `count` more images, starting with those of `first`, and return their indices."""
        indices = chain(first, (index for index in range(len(self.names)) if index not in first))
        waiting = (index for index in indices if index not in self._confidence and index not in self.errors)
        batch, opened = list(islice(waiting, count)), {}
        for index in batch:
            try:
                opened[index] = self.image(index)
            except ImageError as error:
                self.errors[index] = str(error)
        for index, results in zip(opened, writer.write(opened.values(), OFFERS), strict=True):
            best = results[0]
            line = best["generated_text"] if best["style"] == "imaginative" else ""
            entry = Entry(best["literal"] or "", line, _offers(results), best["score"] or 0, writer.label)
            with self._changing:
                if index not in self._confidence:  # another window may have been quicker, and edited it since
                    self._saved[self.names[index]] = entry
                    self._confidence[index] = entry.confidence
        return batch

    def choose(self, index: int, literal: str, line: str) -> Entry:
        literal, line = (" ".join(text.encode(errors="replace").decode().split()) for text in (literal, line))
        if max(len(literal), len(line)) > MAX_LINE_CHARACTERS:
            raise ValueError(f"A line may have {MAX_LINE_CHARACTERS:,} characters.")
        entry = self._change(index, literal=literal, line=line, is_reviewed=True)
        self.reviewed.add(index)
        return entry

    def offer_others(self, writer: Writer, index: int, subject: str, topic: str) -> Entry:
        """Show the next best similes, or the best for a new subject or topic. The chosen line stays."""
        entry = self._captioned_entry(index)
        earlier = [*entry.passed, *entry.offers]
        seen = {each.text for each in earlier} if (subject, topic) == (entry.subject, entry.topic) else set()
        count = min(len(seen) + OFFERS, MAX_CANDIDATES)
        (results,) = writer.write([self.image(index)], count, subject=subject or None, topic=topic or None)
        if not (offers := [each for each in _offers(results) if each.text not in seen][:OFFERS]):
            raise ValueError("There are no other similes like these. Try another opening or topic.")
        passed = [each for each in earlier if seen or each.text == entry.line]
        return self._change(index, offers=offers, passed=passed, subject=subject, topic=topic)

    def close(self) -> None:
        self._saved.close()

    def _captioned_entry(self, index: int) -> Entry:
        if (entry := self.entry(index)) is None:
            raise ValueError("That picture has no captions yet.")
        return entry

    def _change(self, index: int, **changes: Any) -> Entry:
        with self._changing:
            self._saved[self.names[index]] = entry = replace(self._captioned_entry(index), **changes)
            return entry


def _names_in(folder: Path) -> list[str]:
    found, top = [Path(image) for image in find_images([folder], warnings.warn)], folder.resolve()
    inside = [image.relative_to(folder).as_posix() for image in found if image.resolve().is_relative_to(top)]
    if len(inside) < len(found):
        warnings.warn(
            f"{folder}: {len(found) - len(inside):,} links to pictures elsewhere are left out.", stacklevel=1
        )
    if not inside:
        raise ValueError(f"{folder}: no pictures found.")
    return inside


def _offers(results: list[Caption]) -> list[ScoredSimile]:
    similes = (
        ScoredSimile(text, each["score"] or 0, each["reason"])
        for each in results
        if (text := each["imaginative"])
    )
    return list({simile.text: simile for simile in similes}.values())
