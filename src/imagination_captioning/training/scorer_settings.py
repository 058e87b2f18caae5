"""The settings of `imagine train scorer`, and the values that reproduce the paper's recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..settings import check_choice
from .aptness.settings import RECIPE as APTNESS
from .settings import TrainingSettings

SHAPE_SETTINGS = ("dual_encoder", "heads", "hidden_size", "residual", "token_states")
RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "hidden_size": 3072,
        "residual": False,
        "token_states": False,
        "dropout": 0.0,
        "paper_share": 1.0,
        "hard_share": 0.0,
        "mistake_share": 0.0,
        "literal_captions": 0,
        "logit_scale": 1.0,
        "loss_gamma": 1.0,
        "blame_weight": 0.0,
        "mask_same_picture": False,
        "batch_size": 40,
        "learning_rate": 1e-3,
        "weight_decay": 0.0,
        "schedule": "constant",
    },
}


@dataclass(frozen=True)
class ScorerSettings(TrainingSettings):
    """The settings of a scorer's training run. docs/train.md describes each one."""

    recipe: str = "default"
    start_from: str | None = None

    dual_encoder: str | None = None
    heads: int = 3
    hidden_size: int = 256
    residual: bool = True
    token_states: bool = True
    dropout: float = 0.3

    paper_share: float = 1.0
    hard_share: float = 0.1
    literal_captions: int = 3000
    mistake_share: float = 0.4

    logit_scale: float = 140.0
    loss_gamma: float = 0.04
    blame_weight: float = 0.5
    mask_same_picture: bool = True
    gamma: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_range("batch_size", 2, 4096)  # the loss scores every image against every caption
        self._check_range("heads", 0, 3)
        self._check_range("hidden_size", 1, 65_536)
        self._check_range("literal_captions", 0)
        self._check_range("blame_weight", 0, 100)
        self._check_range("logit_scale", 0, 10_000)
        for name in ("dropout", "paper_share", "hard_share", "mistake_share", "loss_gamma", "gamma"):
            if getattr(self, name) is not None:
                self._check_range(name, 0, 1)
        if not (self.paper_share or self.hard_share):
            raise ValueError("paper_share and hard_share are both 0, and a scorer needs fakes to learn from.")

    @classmethod
    def _defaults_for(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        recipe = given.get("recipe", cls.recipe)
        if recipe == APTNESS:
            raise ValueError(f"The recipe {APTNESS} trains a judge: use train_aptness and AptnessSettings.")
        check_choice("recipe", recipe, (*RECIPES, APTNESS))
        if given.get("start_from") and (clashes := [name for name in SHAPE_SETTINGS if name in given]):
            raise ValueError(f"{clashes[0]} cannot be set: the scorer to start from has settled it.")
        return RECIPES[recipe]
