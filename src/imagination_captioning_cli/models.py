"""Load the model that `--model`, `--device` and `--dtype` name."""

from safetensors import SafetensorError
from transformers import PreTrainedConfig

from imagination_captioning import ImaginationConfig, ImaginationModel, ImaginationPipeline
from imagination_captioning.backbones import usable_device
from imagination_captioning.presets import DEFAULT_PRESET, find_model


def load_captioner(name: str | None, device: str | None, dtype: str) -> ImaginationModel:
    chosen = usable_device(device) if device else None
    source = find_model(name or DEFAULT_PRESET)
    stored, _ = PreTrainedConfig.get_config_dict(source)
    if stored.get("model_type") != ImaginationConfig.model_type:
        raise ValueError(f"{name}: a {stored.get('model_type')} model, not an imagination captioner.")
    try:
        model = ImaginationModel.from_pretrained(source, dtype=dtype)
    except SafetensorError as error:
        raise ValueError(f"{name}: its weights are damaged ({error}).") from error
    return ImaginationPipeline(model=model, device=chosen).model  # on the device that a pipeline would take
