"""What a trained model's weights derive from, and so the terms under which it may be used."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from huggingface_hub import ModelCardData
from transformers import PreTrainedConfig

from ..data.sources import SOURCES
from ..loading import checkpoint_folder
from ..terms import OPEN, RESEARCH_ONLY, THIRD_PARTY, strictest
from .cards import public_name

_STATEMENTS = {
    OPEN: "**This model is Apache-2.0, and may be used for any purpose, commercial ones included.**",
    THIRD_PARTY: "**Check the terms of what is listed below before you use this model.**",
    RESEARCH_ONLY: "**This model is for non-commercial research only.**",
}
_OF_INHERITED = {
    OPEN: "which are Apache-2.0",
    THIRD_PARTY: "whose terms also apply",
    RESEARCH_ONLY: "which are for non-commercial research only",
}
_OWN_DATA = (
    "These terms assume that you have the rights to your own images and captions. You may set stricter ones."
)


class Provenance(NamedTuple):
    configs: Sequence[str]  # the dataset configs that the model was trained on
    inherited: dict[str, str]  # the models that it has weights from, each with its terms

    @classmethod
    def of(cls, configs: Sequence[str], inherited: Sequence[str | None]) -> Self:
        return cls(configs, {public_name(name): _terms_of(name) for name in inherited if name})

    @property
    def terms(self) -> str:
        return strictest([*(SOURCES[name].terms for name in self.configs), *self.inherited.values()])

    def statement(self) -> str:
        """Return the card's section on terms, in Markdown."""
        paragraphs = [
            f"{_STATEMENTS[self.terms]} It was trained on these datasets:",
            "\n".join(f"- `{name}`: {SOURCES[name].description}" for name in self.configs),
            *(
                f"The model includes weights from `{name}`, {_OF_INHERITED[terms]}."
                for name, terms in self.inherited.items()
            ),
            "The pretrained backbones keep their own licences. The default ones are Apache-2.0.",
        ]
        return "\n\n".join([*paragraphs, _OWN_DATA] if "custom" in self.configs else paragraphs)

    def front_matter(self, base_model: str | None, tags: list[str]) -> str:
        is_standard = self.terms == OPEN  # the Hub knows this licence by its id
        return ModelCardData(
            language="en",
            library_name="imagination-captioning",
            base_model=base_model,
            tags=tags,
            license=self.terms if is_standard else "other",
            license_name=None if is_standard else self.terms,
        ).to_yaml()


def _terms_of(model: str) -> str:
    folder = checkpoint_folder(model)
    if recorded := PreTrainedConfig.get_config_dict(folder)[0].get("terms"):
        return strictest([recorded])
    # The first release recorded a restriction only in the card.
    card = Path(folder, "README.md")
    is_restricted = card.is_file() and f"license_name: {RESEARCH_ONLY}".encode() in card.read_bytes()
    return RESEARCH_ONLY if is_restricted else THIRD_PARTY
