"""Resolve a `--model` to a system: nn, one of this package's captioners, or an image-text-to-text model."""

from pathlib import Path

from transformers import PreTrainedConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from ....configuration import ImaginationConfig
from ....presets import find_model
from ....settings import Settings
from ..comparison import Comparison
from ..judges import Judges
from .base import Machine, System
from .nearest_neighbour import NN, NearestNeighbour
from .own_captioner import OwnCaptioner
from .stock_captioner import StockCaptioner


def own_configs(comparison: Comparison) -> dict[str, ImaginationConfig]:
    """Return the configs of this package's captioners, and check that the other models can caption."""
    configs = {}
    for name in comparison.names:
        if _is_nn(name):
            continue
        stored, _ = PreTrainedConfig.get_config_dict(find_model(name))
        if (kind := stored.get("model_type")) == ImaginationConfig.model_type:
            configs[name] = ImaginationConfig(**stored)
            Settings.resolve(configs[name], **comparison.parameters if name in comparison.models else {})
        elif kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
            raise ValueError(
                f"{name}: a {kind} model, not an imagination captioner or an image-text-to-text one."
            )
    return configs


def _is_nn(name: str) -> bool:
    return name.lower() == NN and not Path(name, "config.json").is_file()


def load_system(name: str, is_ours: bool, comparison: Comparison, judges: Judges, machine: Machine) -> System:
    if is_ours:
        return OwnCaptioner(name, comparison.parameters if name in comparison.models else {}, machine)
    return (
        NearestNeighbour(comparison, judges.retriever)
        if _is_nn(name)
        else StockCaptioner(name, comparison, machine)
    )
