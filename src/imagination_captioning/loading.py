"""Load a captioner or a scorer by name, with a clear error if the name or the checkpoint is wrong."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from transformers import PreTrainedConfig

from .backbones.backbone import Backbone
from .backbones.devices import usable_device
from .configuration import ImaginationConfig
from .modeling import ImaginationModel
from .pipeline import ImaginationPipeline
from .presets import DEFAULT_PRESET, SHIPPED_JUDGE, find_model, find_scorer
from .scoring.aptness.configuration import AptnessConfig
from .scoring.aptness.network import AptnessNetwork
from .scoring.configuration import ScorerConfig
from .scoring.heads import WEIGHTS_FILE, ScorerHeads
from .terms import announce


def load_captioner(
    name: str | None, device: str | None, dtype: torch.dtype | str, cuda_graph: bool = False
) -> ImaginationModel:
    """Load a captioner from a preset name, a folder or a Hub id."""
    chosen = usable_device(device) if device else None
    source = find_model(name or DEFAULT_PRESET)
    stored, _ = PreTrainedConfig.get_config_dict(source)
    if stored.get("model_type") != ImaginationConfig.model_type:
        raise ValueError(f"{name}: a {stored.get('model_type')} model, not an imagination captioner.")
    try:
        model = ImaginationModel.from_pretrained(source, dtype=dtype)
    except SafetensorError as error:
        raise ValueError(f"{name}: its weights are damaged ({error}).") from error
    # Build a pipeline so that the model ends up on the device that a pipeline would choose.
    return ImaginationPipeline(model=model, device=chosen, cuda_graph=cuda_graph).model


def load_scorer_heads(name: str | None = None) -> ScorerHeads:
    """Load the heads from a scorer's or a captioner's folder or Hub id, by default the shipped CScorer."""
    source, folder, stored = _locate_scorer(name)
    if _is_a_judge(name, stored):
        raise ValueError(f'{name}: an aptness judge, not a CScorer. Use evaluate.load("{SHIPPED_JUDGE}").')
    if stored.get("model_type") == ImaginationConfig.model_type:
        heads, prefix = ScorerHeads(ImaginationConfig(**stored).scorer_config()), "heads."
    elif stored.get("model_type") == ScorerConfig.model_type:
        heads, prefix = ScorerHeads(ScorerConfig(**stored)), ""
    else:
        raise ValueError(f"{name}: a {stored.get('model_type')} model, not a scorer or a captioner.")
    _load_weights(heads, folder / WEIGHTS_FILE, prefix)
    announce(source, heads.config.terms)
    return heads.eval()


def is_aptness_judge(name: str | None) -> bool:
    """Whether `name` is an aptness judge on its own, as opposed to a CScorer or a captioner."""
    _, _, stored = _locate_scorer(name)
    return _is_a_judge(name, stored)


def load_aptness_network(name: str | None = None) -> tuple[AptnessNetwork, Path]:
    """Load the network of a judge or of a captioner's judge, and return it with the folder of its bank."""
    source, folder, stored = _locate_scorer(name or SHIPPED_JUDGE)
    if stored.get("model_type") == AptnessConfig.model_type:
        network, prefix = AptnessNetwork(AptnessConfig(**stored)), ""
    elif stored.get("model_type") == ImaginationConfig.model_type and ImaginationConfig(**stored).has_bank:
        network, prefix = AptnessNetwork(ImaginationConfig(**stored).aptness_config()), "aptness."
    else:
        raise ValueError(f"{name}: not an aptness judge, or a captioner that has one.")
    _load_weights(network, folder / WEIGHTS_FILE, prefix)
    announce(source, network.config.terms)
    return network.eval(), folder


def _locate_scorer(name: str | None) -> tuple[str, Path, dict[str, Any]]:
    """Return a scorer's path or Hub id, the folder of its files, and its stored config."""
    source = find_scorer(name)
    folder = Backbone(source).fetch()
    return source, folder, PreTrainedConfig.get_config_dict(folder)[0]


def _is_a_judge(name: str | None, stored: dict[str, Any]) -> bool:
    return name == SHIPPED_JUDGE or stored.get("model_type") == AptnessConfig.model_type


def _load_weights(module: nn.Module, file: Path, prefix: str) -> None:
    try:
        own = {name: weight for name, weight in load_file(file).items() if name.startswith(prefix)}
        module.load_state_dict({name.removeprefix(prefix): weight for name, weight in own.items()})
    except (SafetensorError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"{file}: damaged, or not the weights of its config.json ({cause:.200}).") from None
