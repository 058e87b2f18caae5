"""IdC-I or IdC-II for the Hub: the full card, and the check on sources that may not be passed on."""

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
    """By each row's source, since `all` and `vivid` hold others' data under their own names."""
    found = {
        name for splits in configs.values() for rows in splits.values() for name in rows.unique("source")
    }
    return [title for name, title in _NOT_FREE.items() if name in found]
