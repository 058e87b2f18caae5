"""The config and the base class that the IdC-I and IdC-II dataset builders share.

`datasets` swaps `open`, `os` and `Path` in a builder's module for streaming versions, so all file access is
in other modules.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import datasets

from .corpus import CONFIGS, download, local_copies, reconcile_flickr, report_missing
from .records import Caption
from .sources import SOURCES
from .splits import PAPER_SEED, SPLITS

_CHOICES = {
    "missing_images": ("drop", "keep"),
    "fakes": ("paper", "hard"),
    "captions": ("imaginative", "literal", "all"),
}
_SHARD_ROWS = 10_000  # sharding lets `num_proc` and DataLoader workers divide a split

_CITATION = """@inproceedings{tran2022imagination,
  title={Bright as the Sun: In-depth Analysis of Imagination-driven Image Captioning},
  author={Tran, Huyen Thi Thanh and Okatani, Takayuki},
  booktitle={Asian Conference on Computer Vision},
  year={2022}
}"""


@dataclass(eq=False)
class IdcConfig(datasets.BuilderConfig):
    seed: int = PAPER_SEED
    missing_images: str = "drop"
    fakes: str = "paper"

    def create_config_id(self, config_kwargs: dict, custom_features: datasets.Features | None = None) -> str:
        """Return the cache key, which includes a fingerprint of the source files.

        The default key would miss a changed file, or a relative `data_dir` that points somewhere else.
        """
        self._check()  # the first hook after the user's options are set
        sources = [copy.fingerprint() for copy in local_copies(self.name, self.data_dir)]
        options = {**config_kwargs, "data_dir": None, "sources": ",".join(sources)}
        return super().create_config_id(options, custom_features)

    def _check(self) -> None:
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option, choices[0])) not in choices:
                raise ValueError(f"{option} should be one of {', '.join(choices)}, not {value!r}.")
        if not isinstance(self.seed, int):
            raise ValueError(f"seed should be an integer, not {self.seed!r}.")
        if self.data_files:
            raise ValueError("data_files is not supported. Give data_dir a folder, or a caption file.")

    @classmethod
    def for_every_source(cls) -> list["IdcConfig"]:
        descriptions = {name: source.description for name, source in SOURCES.items()}
        union = "Several sources, each under its own terms. ArtEmis is for non-commercial research only."
        return [
            cls(name, datasets.Version("1.0.0"), description=descriptions.get(name, union))
            for name in CONFIGS
        ]


class IdcBuilder(datasets.GeneratorBasedBuilder):
    DEFAULT_CONFIG_NAME = "sample"
    SUMMARY: ClassVar[str]
    COLUMNS: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _rows(self, captions: list[Caption], split: str) -> Sequence[tuple]:
        """Return the dataset's rows, with the fields in `COLUMNS`, for one split of one source."""

    def _info(self) -> datasets.DatasetInfo:
        features = {column: datasets.Value("string") for column in self._columns} | {
            "image": datasets.Image()
        }
        return datasets.DatasetInfo(
            description=f"{self.SUMMARY} {self.config.description}",
            features=datasets.Features(features),
            citation=_CITATION,
        )

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        # The rows are built here because `datasets` wraps any error from `_generate_examples` in its own.
        rows: dict[str, list[tuple]] = {split: [] for split in SPLITS}
        for (split, _), captions in self._captions(dl_manager).items():
            if kept := [row for row in captions if row.image or self.config.missing_images == "keep"]:
                rows[split] += self._rows(kept, split)
        if not any(rows.values()):
            raise ValueError(f"{self._origin}: fakes need similes of two pictures in one split.")
        return [
            datasets.SplitGenerator(split, {"shards": list(_shards(rows[split]))})
            for split in SPLITS
            if rows[split]  # `datasets` cannot read an empty split
        ]

    def _generate_examples(self, shards: Iterable[tuple[int, list[tuple]]]) -> Iterator[tuple[int, Any]]:
        columns, source = self._columns, SOURCES.get(self.config.name)
        for first, rows in shards:
            for key, row in enumerate(rows, first):
                if source and source.extra_columns:
                    row = (*row, *source.extra_cells(Caption(*row[: len(Caption._fields)])))
                yield key, {column: cell or None for column, cell in zip(columns, row, strict=True)}

    def _captions(self, manager: datasets.DownloadManager) -> dict[tuple[str, str], list[Caption]]:
        """Read the captions of the requested kind, grouped by split and source."""
        config = self.config
        if manager.is_streaming:  # images are looked up by name, so the archives must still be on disk
            settings = datasets.DownloadConfig(cache_dir=self._cache_downloaded_dir, use_etag=False)
            manager = datasets.DownloadManager(download_config=settings)
        copies = local_copies(config.name, config.data_dir) or [download(config.name, manager, images=True)]
        images = [image for copy in copies for image in copy.read(config.seed)]
        keep_missing = config.missing_images == "keep"
        reconcile_flickr(images, keep_missing=keep_missing)

        kind = getattr(config, "captions", "imaginative")
        groups: dict[tuple[str, str], list[Caption]] = defaultdict(list)
        for image in images:
            groups[image.split, image.source] += image.rows(kind)
        captions = list(chain.from_iterable(groups.values()))
        if not captions:
            raise ValueError(f'{self._origin}: no {kind} captions. IdC-I gives the rest with captions="all".')
        if not keep_missing:
            report_missing(captions, copies)
        return groups

    @property
    def _columns(self) -> tuple[str, ...]:
        source = SOURCES.get(self.config.name)  # None for `all`
        return self.COLUMNS + (source.extra_columns if source else ())

    @property
    def _origin(self) -> str:
        return str(self.config.data_dir or self.config.name)


def _shards(rows: list[tuple]) -> Iterator[tuple[int, list[tuple]]]:
    for first in range(0, len(rows), _SHARD_ROWS):
        yield first, rows[first : first + _SHARD_ROWS]
