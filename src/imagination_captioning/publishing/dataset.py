"""Export IdC-I or IdC-II with its full dataset card, and detect sources that may not be redistributed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import datasets

from ..data.export import export, make_card
from .folders import CARD
from .wheel import TEMPLATES

_NOT_FREE = {"artemis": "ArtEmis", "flickr8k": "Flickr8k", "flickr30k": "Flickr30k"}

Configs = Mapping[str, datasets.DatasetDict]


def write_dataset(folder: Path, configs: Configs, settings: Mapping[str, Any]) -> None:
    card = make_card(configs, TEMPLATES / "hub_datasets" / settings["dataset"] / CARD)
    export(configs, folder, card, settings)


def restricted_sources(configs: Configs) -> list[str]:
    """Return the restricted sources in use. Each row is checked, since `all` and `vivid` mix sources."""
    found = {
        name for splits in configs.values() for rows in splits.values() for name in rows.unique("source")
    }
    return [title for name, title in _NOT_FREE.items() if name in found]
