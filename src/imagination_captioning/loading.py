"""Load a captioner or a scorer by name, with a clear error if the name or the checkpoint is wrong."""

import torch
from safetensors import SafetensorError
from transformers import PreTrainedConfig

from .backbones.backbone import Backbone
from .backbones.devices import usable_device
from .configuration import ImaginationConfig
from .modeling import ImaginationModel
from .pipeline import ImaginationPipeline
from .presets import DEFAULT_PRESET, find_model, find_scorer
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
    source = find_scorer(name)
    folder = Backbone(source).fetch()
    stored, _ = PreTrainedConfig.get_config_dict(folder)
    if stored.get("model_type") == ImaginationConfig.model_type:
        heads, prefix = ScorerHeads(ImaginationConfig(**stored).scorer_config()), "heads."
    elif stored.get("model_type") == ScorerConfig.model_type:
        heads, prefix = ScorerHeads(ScorerConfig(**stored)), ""
    else:
        raise ValueError(f"{name}: a {stored.get('model_type')} model, not a scorer or a captioner.")
    heads.load_weights(folder / WEIGHTS_FILE, prefix)
    announce(source, heads.config.terms)
    return heads.eval()
