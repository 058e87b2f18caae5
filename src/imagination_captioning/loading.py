"""Load a captioner or a scorer by name, with a clear error if the name or the checkpoint is wrong."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from transformers import PreTrainedConfig

from .backbones.devices import usable_device
from .backbones.downloads import WEIGHTS_FILE, check_has_revisions, download
from .backbones.weights import check_weights_fit
from .configuration import ImaginationConfig
from .likenesses.bank import BANK_FILES
from .modeling import ImaginationModel
from .pipeline import ImaginationPipeline
from .presets import DEFAULT_PRESET, SHIPPED_JUDGE, find_model, find_scorer
from .scoring.aptness.configuration import AptnessConfig
from .scoring.aptness.network import AptnessNetwork
from .scoring.configuration import ScorerConfig
from .scoring.heads import ScorerHeads
from .storage.text_files import read_json
from .terms import announce

_CONFIGS = {kind.model_type: kind for kind in (ImaginationConfig, ScorerConfig, AptnessConfig)}


def load_captioner(
    name: str | None, device: str | None, dtype: torch.dtype | str, cuda_graph: bool = False
) -> ImaginationModel:
    """Load a captioner from a preset name, a folder or a Hub id."""
    chosen = usable_device(device) if device else None
    source = find_model(name or DEFAULT_PRESET)
    stored, _ = PreTrainedConfig.get_config_dict(source)
    if not isinstance(config := parse_config(stored, name), ImaginationConfig):
        raise ValueError(f"{name}: a {config.model_type} model, not an imagination captioner.")
    model = ImaginationModel.from_pretrained(source, dtype=dtype)
    # Build a pipeline so that the model ends up on the device that a pipeline would choose.
    return ImaginationPipeline(model=model, device=chosen, cuda_graph=cuda_graph).model


def load_scorer_heads(name: str | None = None, revision: str | None = None) -> ScorerHeads:
    """Load the heads from a scorer's or a captioner's folder or Hub id, by default the shipped CScorer."""
    folder, config = _locate_scorer(name, revision)
    if _is_a_judge(name, config):
        raise ValueError(f'{name}: an aptness judge, not a CScorer. Use evaluate.load("{SHIPPED_JUDGE}").')
    in_captioner = isinstance(config, ImaginationConfig)
    heads = ScorerHeads(config.scorer_config() if in_captioner else config)
    _load_weights(heads, folder, "heads." if in_captioner else "")
    announce(find_scorer(name), heads.config.terms)
    return heads.eval()


def is_aptness_judge(name: str | None) -> bool:
    """Whether `name` is an aptness judge on its own, as opposed to a CScorer or a captioner."""
    _, config = _locate_scorer(name)
    return _is_a_judge(name, config)


def load_aptness_network(name: str | None = None, revision: str | None = None) -> tuple[AptnessNetwork, Path]:
    """Load the network of a judge or of a captioner's judge, and return it with the folder of its bank."""
    name = name or SHIPPED_JUDGE
    folder, config = _locate_scorer(name, revision, *BANK_FILES)
    if isinstance(config, AptnessConfig):
        network, prefix = AptnessNetwork(config), ""
    elif isinstance(config, ImaginationConfig) and config.has_bank:
        network, prefix = AptnessNetwork(config.aptness_config()), "aptness."
    else:
        raise ValueError(f"{name}: not an aptness judge, or a captioner that has one.")
    _load_weights(network, folder, prefix)
    announce(find_scorer(name), network.config.terms)
    return network.eval(), folder


def checkpoint_folder(name: str | None, revision: str | None = None, *needs: str) -> Path:
    """Return the folder of a scorer or a captioner, downloading it if `name` is a Hub id."""
    source = find_scorer(name)
    check_has_revisions(source, revision)
    return Path(source) if Path(source).is_dir() else download(source, revision, needs)


def parse_config(stored: Any, name: object) -> PreTrainedConfig:
    """Return the captioner's, scorer's or judge's config, given the contents of its config.json."""
    model_type = stored.get("model_type") if isinstance(stored, dict) else None
    if not (kind := _CONFIGS.get(str(model_type))):
        raise ValueError(
            f"{name}: a {model_type} model, not a captioner or a scorer of imagination-captioning."
        )
    try:
        return kind(**stored)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _locate_scorer(name: str | None, revision: str | None = None, *needs: str) -> tuple[Path, Any]:
    folder = checkpoint_folder(name, revision, *needs)
    return folder, parse_config(read_json(folder / "config.json"), name)


def _is_a_judge(name: str | None, config: PreTrainedConfig) -> bool:
    return name == SHIPPED_JUDGE or isinstance(config, AptnessConfig)


def _load_weights(module: nn.Module, folder: Path, prefix: str) -> None:
    try:
        weights = load_file(folder / WEIGHTS_FILE)
    except SafetensorError as error:
        raise ValueError(f"{folder / WEIGHTS_FILE}: damaged ({error}).") from None
    own = {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}
    expected = module.state_dict()
    shapes = [(name, own[name].shape, expected[name].shape) for name in own.keys() & expected]
    mismatched = [(name, stored, wanted) for name, stored, wanted in shapes if stored != wanted]
    check_weights_fit(folder, expected.keys() - own, own.keys() - expected, mismatched)
    module.float().load_state_dict(own)  # it was built in the default dtype, which another thread may change
