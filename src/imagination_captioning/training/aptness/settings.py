"""The settings of `imagine train scorer --recipe aptness`."""

from dataclasses import dataclass

from ...settings import check_choice
from ..settings import TrainingSettings

RECIPE = "aptness"


@dataclass(frozen=True)
class AptnessSettings(TrainingSettings):
    """The settings of an aptness judge's training run. docs/train.md describes each one."""

    # The run's record has a hash of what these tables contain, so they may move.
    INCIDENTAL = (*TrainingSettings.INCIDENTAL, "grades", "likenesses")

    recipe: str = RECIPE
    grades: str | None = None
    likenesses: str | None = None

    dual_encoder: str | None = None
    sentence_encoder: str | None = None
    hidden_size: int = 128
    dropout: float = 0.4

    epochs: int = 20
    batch_size: int = 256
    learning_rate: float = 3e-3
    weight_decay: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("recipe", self.recipe, (RECIPE,))
        self._check_range("hidden_size", 1, 65_536)
        self._check_range("dropout", 0, 1)
