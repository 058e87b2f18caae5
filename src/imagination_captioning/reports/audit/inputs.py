"""Load an audit's caption files, and match their images."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...files.caption_matching import Names, match_images
from ...files.caption_reading import Caption, read_captions
from ...metrics.inputs import checked_captions
from ...storage.tables import MissingColumnError


@dataclass(frozen=True)
class Corpus:
    """The captions in one column of one file."""

    name: str
    path: Path
    column: str | None
    captions: list[Caption]

    @cached_property
    def images(self) -> dict[Names, list[int]]:
        """The indices of each image's captions. A caption that names no image counts as its own image."""
        indices: dict[Names, list[int]] = {}
        for index, caption in enumerate(self.captions):
            indices.setdefault(caption.names or (f"caption {index + 1} of {self.name}",), []).append(index)
        return indices

    @property
    def names_images(self) -> bool:
        return any(caption.names for caption in self.captions)


def load_corpora(
    paths: Sequence[Path], columns: Sequence[str], usual: Sequence[str], id_column: str | None
) -> list[Corpus]:
    """Load a corpus for each of `columns` that a file has. A file with none of them uses a `usual` column."""
    found: dict[Path, dict[str | None, list[Caption]]] = {path: {} for path in paths}
    for column in columns:
        errors = []
        for path in found:
            try:
                found[path][column] = read_captions(path, column, id_column=id_column)
            except MissingColumnError as error:
                errors.append(error)
        if errors and len(errors) == len(found):
            raise errors[0]

    corpora = []
    for path in paths:
        by_column = found[path] or {None: read_captions(path, usual=usual, id_column=id_column)}
        for name, captions in by_column.items():
            checked_captions([caption.text for caption in captions], f"{path}: captions")
            corpora.append(Corpus(name or path.absolute().stem, path, name, captions))
    return [
        replace(corpus, name=name) for corpus, name in zip(corpora, _distinct_names(corpora), strict=True)
    ]


def _distinct_names(corpora: list[Corpus]) -> Iterator[str]:
    """Yield a unique name for each corpus. Two runs often write the same file name in different folders."""
    uses = Counter(corpus.name for corpus in corpora)
    seen: Counter[str] = Counter()
    for corpus in corpora:
        name = corpus.name
        if uses[name] > 1:
            file = f"{corpus.path.absolute().parent.name}/{corpus.path.name}"
            name = f"{file}: {corpus.column}" if corpus.column else file
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def pair_by_line(corpora: list[Corpus]) -> list[Corpus]:
    """Use line numbers as image ids if no corpus names its images. The files must be equally long."""
    unnamed = [corpus for corpus in corpora if not corpus.names_images]
    if not unnamed:
        return corpora
    if named := [corpus for corpus in corpora if corpus.names_images]:
        raise ValueError(
            f"{unnamed[0].path} names no pictures, so it cannot be paired with {named[0].path}. "
            "Give it an image_id or file_name column, or name its own with --id-column."
        )
    filled = sorted(
        {index for corpus in corpora for index, caption in enumerate(corpus.captions) if caption.text}
    )
    shortest = min(corpora, key=lambda corpus: len(corpus.captions))
    if len(shortest.captions) <= filled[-1]:
        longest = max(corpora, key=lambda corpus: len(corpus.captions))
        raise ValueError(
            f"{longest.path} and {shortest.path} name no pictures, so they pair by line, but one has "
            f"{len(longest.captions):,} lines and the other {len(shortest.captions):,}, blank ones included."
        )
    # A line that is blank in every file is skipped. One that is blank in only some is an empty caption.
    return [
        replace(corpus, captions=[Caption(corpus.captions[at].text, (f"line {at + 1}",)) for at in filled])
        for corpus in corpora
    ]


def merge_references(corpora: list[Corpus]) -> dict[Names, list[str]]:
    """Return each image's references from all the files, without the blank ones."""
    merged: dict[Names, list[str]] = {}
    for corpus in corpora:
        known = match_images(corpus.images, merged)
        for image, indices in corpus.images.items():
            texts = [corpus.captions[index].text for index in indices]
            merged.setdefault(known.get(image, image), []).extend(filter(None, texts))
    return {image: texts for image, texts in merged.items() if texts}
