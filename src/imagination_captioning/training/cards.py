"""The parts that the model cards share. A card contains no local path, so it can be published as it is."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import yaml
from huggingface_hub import ModelCardData

from ..data.sources import SOURCES
from ..data.spec import DataSpec
from ..presets import RESEARCH_ONLY
from .settings import TrainingSettings

_RESEARCH_ONLY_DATA = {"artemis", "flickr8k", "flickr30k", "vivid"}
_MAY_BE_FOLDERS = ("dual_encoder", "trunk", "scorer", "start_from")


class Terms(NamedTuple):
    is_restricted: bool
    text: str

    @classmethod
    def of(cls, configs: Sequence[str], inherited: Sequence[str]) -> Self:
        """Return the terms of a model trained on `configs` that has weights from the `inherited` models."""
        is_restricted = any(name in RESEARCH_ONLY for name in inherited)
        is_restricted |= not _RESEARCH_ONLY_DATA.isdisjoint(configs)
        lines = [
            "**This model is for non-commercial research only.** " * is_restricted
            + "It was trained on these datasets:\n",
            *(f"- `{name}`: {SOURCES[name].description}" for name in configs),
            *(
                f"\nThe model includes weights from `{public_name(name)}`, whose terms also apply."
                for name in inherited
            ),
        ]
        return cls(is_restricted, "\n".join(lines))

    def front_matter(self, base_model: str | None, tags: list[str]) -> str:
        return ModelCardData(
            language="en",
            library_name="imagination-captioning",
            base_model=base_model,
            tags=tags,
            license="other" if self.is_restricted else None,
            license_name="non-commercial-research" if self.is_restricted else None,
        ).to_yaml()


def settings_as_yaml(settings: TrainingSettings, without: Collection[str]) -> str:
    """Return the YAML of a config file that repeats the run."""
    data = [f"{config}:DIR" if folder else config for config, folder in map(DataSpec.parse, settings.data)]
    values = {
        name: public_name(value) if name in _MAY_BE_FOLDERS else value
        for name, value in settings.essentials().items()
        if value is not None and name not in without
    }
    return yaml.safe_dump({"data": data, **values}, sort_keys=False).rstrip()


def public_name(name: str) -> str:
    """Return a Hub id unchanged, or the last component of a folder's path."""
    folder = Path(name).expanduser()
    return folder.resolve().name if folder.is_dir() else name
