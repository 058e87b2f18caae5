"""The settings of `imagine train captioner`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from transformers import PreTrainedConfig

from ..presets import find_model
from ..settings import check_choice
from .settings import TrainingSettings

HEADS = 8
SHAPE_SETTINGS = ("trunk", "rank", "generators", "width", "layers", "vocabulary_size")

_ONLY_FOR = {
    "default": ("rank",),
    "paper": ("width", "layers", "vocabulary_size", "train_tower", "tower_learning_rate"),
}
# 14 paintings have about the paper's 64 captions, and its selector chose the simile for three in four.
_PAPER_DEFAULTS = {"preset": "paper", "batch_size": 14, "curate": False, "simile_share": 0.75}


@dataclass(frozen=True)
class CaptionerSettings(TrainingSettings):
    """docs/train.md describes each."""

    OPTIONAL = ("dtype", "limit", "generators", "decoding", *_ONLY_FOR["paper"])

    batch_size: int = 4
    dtype: str = field(default="auto", kw_only=True)

    preset: str = "default"
    start_from: str | None = None
    trunk: str | None = None
    rank: int = 8
    scorer: str | None = None

    curate: bool = True
    same_pictures: bool = False
    simile_share: float = 0.6

    limit: int | None = None
    generators: int = 2
    decoding: str | None = None
    width: int = 512
    layers: int = 8
    vocabulary_size: int = 15_000
    train_tower: bool = False
    tower_learning_rate: float = 1e-7

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.preset == "zero-shot":
            raise ValueError(
                "The preset zero-shot has nothing to train. Leave preset out, or choose default or paper."
            )
        check_choice("preset", self.preset, tuple(_ONLY_FOR))
        for preset, names in _ONLY_FOR.items():
            if preset != self.preset and (changed := [name for name in names if not self._is_default(name)]):
                raise ValueError(f"{changed[0]} is a setting of the preset {preset}, not of {self.preset}.")
        self._check_range("rank", 1, 256)
        self._check_range("simile_share", 0, 1)
        self._check_range("generators", 1, 2)
        self._check_range("width", HEADS, 2048)
        self._check_range("layers", 1, 48)
        self._check_range("vocabulary_size", 1, 200_000)
        self._check_range("tower_learning_rate", 0, 1)
        if self.width % HEADS:
            raise ValueError(f"width must be a multiple of the {HEADS} heads, not {self.width}.")
        if self.limit is not None:
            self._check_range("limit", 1, 10**9)
        if self.decoding is not None:
            check_choice("decoding", self.decoding, ("guarded", "plain"))
        if self.decoding == "guarded" and self.needs_plain_decoding:
            raise ValueError("decoding must be 'plain' for 1GEN and for the preset paper.")

    @property
    def needs_plain_decoding(self) -> bool:
        return self.preset == "paper" or self.generators == 1

    @classmethod
    def _defaults_for(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        preset = given.get("preset")
        if start := given.get("start_from"):
            if clashes := [name for name in SHAPE_SETTINGS if name in given]:
                raise ValueError(f"{clashes[0]} cannot be set: the captioner to start from has settled it.")
            is_paper = PreTrainedConfig.get_config_dict(find_model(start))[0].get("decoder_kind") == "paper"
            if preset and is_paper != (preset == "paper"):
                raise ValueError(f"{start}: it is not of the preset {preset}. Leave preset out.")
            preset = "paper" if is_paper else preset
        return _PAPER_DEFAULTS if preset == "paper" else {}
