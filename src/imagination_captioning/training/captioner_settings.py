"""The settings of `imagine train captioner`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..settings import check_choice
from .settings import TrainingSettings

SHAPE_SETTINGS = ("trunk", "rank")


@dataclass(frozen=True)
class CaptionerSettings(TrainingSettings):
    """docs/train.md describes each."""

    batch_size: int = 4

    preset: str = "default"
    start_from: str | None = None
    trunk: str | None = None
    rank: int = 8
    scorer: str | None = None

    curate: bool = True
    same_pictures: bool = False
    simile_share: float = 0.6

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.preset == "zero-shot":
            raise ValueError(
                "The preset zero-shot has nothing to train. Leave preset out, or choose default."
            )
        check_choice("preset", self.preset, ("default",))
        self._check_range("rank", 1, 256)
        self._check_range("simile_share", 0, 1)

    @classmethod
    def _defaults_for(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        if given.get("start_from") and (clashes := [name for name in SHAPE_SETTINGS if name in given]):
            raise ValueError(f"{clashes[0]} cannot be set: the captioner to start from has settled it.")
        return {}
