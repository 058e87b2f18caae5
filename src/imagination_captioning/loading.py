"""Load the captioner that a user names, with an error that says what is wrong with it."""

import torch
from safetensors import SafetensorError
from transformers import PreTrainedConfig

from .backbones.devices import usable_device
from .configuration import ImaginationConfig
from .modeling import ImaginationModel
from .pipeline import ImaginationPipeline
from .presets import DEFAULT_PRESET, find_model


def load_captioner(
    name: str | None, device: str | None, dtype: torch.dtype | str, cuda_graph: bool = False
) -> ImaginationModel:
    """`name` is a preset's, a folder or a Hub id."""
    chosen = usable_device(device) if device else None
    source = find_model(name or DEFAULT_PRESET)
    stored, _ = PreTrainedConfig.get_config_dict(source)
    if stored.get("model_type") != ImaginationConfig.model_type:
        raise ValueError(f"{name}: a {stored.get('model_type')} model, not an imagination captioner.")
    try:
        model = ImaginationModel.from_pretrained(source, dtype=dtype)
    except SafetensorError as error:
        raise ValueError(f"{name}: its weights are damaged ({error}).") from error
    # On the device that a pipeline would take.
    return ImaginationPipeline(model=model, device=chosen, cuda_graph=cuda_graph).model
