"""Parse and load `CONFIG[:DIR]`, the notation in which every command names a dataset."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import datasets

from ..files.caption_reading import Account
from ..files.split_names import split_named
from .corpus import CONFIGS, local_copies
from .records import Caption


class DataSpec(NamedTuple):
    config: str
    data_dir: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        config, _, data_dir = text.partition(":")
        if config.lower() not in CONFIGS:
            raise ValueError(
                f"{text}: expected CONFIG or CONFIG:DIR, such as custom:photos. "
                f"The configs are {', '.join(CONFIGS)}."
            )
        return cls(config.lower(), data_dir or None)

    def __str__(self) -> str:
        return self.config if self.data_dir is None else f"{self.config}:{self.data_dir}"

    def accounts(self) -> list[Account]:
        """Return an account of each of the user's own caption files."""
        return [account for copy in local_copies(*self) for account in copy.accounts()]

    def load(self, dataset: str, **options: Any) -> datasets.DatasetDict:
        """Load "idc-i" or "idc-ii". Images stay undecoded, as the `{"path", "bytes"}` of `load_image`."""
        splits = datasets.load_dataset(dataset, self.config, data_dir=self.data_dir, **options)
        return splits.cast_column("image", datasets.Image(decode=False))

    def captions(self) -> dict[str, list[Caption]]:
        """Return every caption whose image was found, including literal ones, by split."""
        return {
            str(split): [
                Caption(row["image"]["path"], *(row[field] or "" for field in Caption._fields[1:]))
                for row in rows.to_list()
            ]
            for split, rows in self.load("idc-i", captions="all").items()
        }

    def images(self, captions: str = "all", splits: Sequence[str] | None = None) -> list[str]:
        """Return the distinct paths of the images in `splits` that have that kind of `captions`."""
        loaded = self.load("idc-i", captions=captions)
        chosen = [loaded[split] for split in map(split_named, splits or loaded) if split in loaded]
        if not chosen or not all(map(split_named, splits or [])):
            asked = ", ".join(splits or [])
            raise ValueError(
                f"{self.data_dir or self.config}: its splits are {', '.join(loaded)}, not {asked}."
            )
        return list(dict.fromkeys(image["path"] for rows in chosen for image in rows["image"]))
