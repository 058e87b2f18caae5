"""The captioner as one `PreTrainedModel`: encoder, two decoders, scorer and selector."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

from .adapted_decoders import AdaptedDecoders
from .adapters import Adapters
from .backbones import Backbone, best_dtype, quiet_loading
from .configuration import ImaginationConfig
from .decoders import Decoders
from .dual_encoder import DualEncoder
from .images import ImageSource, load_image
from .paper_decoders import PaperDecoders, new_generators
from .prompted_decoders import PromptedDecoders
from .scorer import CosineScorer, HeadsScorer, PictureScorer
from .scorer_configuration import ScorerConfig
from .scorer_heads import ScorerHeads
from .selector import Caption, select
from .settings import Settings, check_choice
from .tower import Tower, empty_vision
from .trunk import Trunk

DTYPES = ("auto", "float32", "bfloat16", "float16", "float64")
_ATTACHED = ("decoders.", "scorer.")  # the backbones, and second names for our own weights
_HUB_OPTIONS = ("cache_dir", "local_files_only", "token")
# A larger batch is decoded in parts, so that its key-value cache stays small.
_CAPTIONS_AT_ONCE_ON_CPU = 32
_CAPTIONS_AT_ONCE_ON_GPU = 1024

Item = TypeVar("Item")


class Pixels(NamedTuple):
    """One picture as each backbone sees it: `[3, size, size]`."""

    trunk: Tensor
    scorer: Tensor


class Encoded(NamedTuple):
    """What each backbone makes of one picture."""

    features: Tensor  # [tokens, width]
    embedding: Tensor  # [width]


class ImaginationModel(PreTrainedModel):
    """A checkpoint holds only our own weights. Loading attaches the frozen backbones that it names."""

    config_class = ImaginationConfig
    config: ImaginationConfig
    decoders: Decoders
    scorer: PictureScorer
    main_input_name = "pixel_values"
    input_modalities = "image"
    _supports_sdpa = True

    def __init__(self, config: ImaginationConfig) -> None:
        super().__init__(config)
        # What guidance steers away from. A parameter, since transformers finds a model's device by its first.
        shape = config.picture_tokens, config.hidden_size
        self.average_picture = nn.Parameter(torch.zeros(shape, dtype=torch.float32), requires_grad=False)
        self.adapters = Adapters(config)  # empty, for other kinds of decoder
        self.generators = new_generators(config)  # likewise
        self.tower = empty_vision(config.tower_config) if config.tower_config else None
        self.heads = ScorerHeads(ScorerConfig.of_captioner(config))  # empty, for the plain cosine
        self.post_init()
        # `from_pretrained` builds on the meta device, where a backbone would lose its rotary frequencies.
        if not self.average_picture.is_meta:
            self._attach_backbones(config.dtype)

    @classmethod
    def from_pretrained(cls, name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """As for any model, but `dtype` is the backbones', and "auto" means the best for the device."""
        dtype = kwargs.pop("dtype", None) or kwargs.get("torch_dtype")
        kwargs |= {"dtype": torch.float32, "use_safetensors": True}
        kwargs.pop("torch_dtype", None)
        wants_report = kwargs.pop("output_loading_info", False)
        with quiet_loading():
            loaded: Any = super().from_pretrained(name_or_path, *args, output_loading_info=True, **kwargs)
        model, report = loaded
        if missing := report["missing_keys"]:  # transformers would leave them as uninitialised memory
            raise ValueError(f"{name_or_path}: the checkpoint lacks {', '.join(sorted(missing))}.")
        model._attach_backbones(dtype, **{name: kwargs[name] for name in _HUB_OPTIONS if name in kwargs})
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:  # type: ignore[override]
        kwargs["state_dict"] = self.own_weights(kwargs.get("state_dict"))
        with quiet_loading():
            super().save_pretrained(save_directory, **kwargs)

    def own_weights(self, state_dict: dict[str, Tensor] | None = None) -> dict[str, Tensor]:
        """The state dict without the backbones."""
        weights = state_dict or self.state_dict()
        return {name: weight for name, weight in weights.items() if not name.startswith(_ATTACHED)}

    @property
    def dtype(self) -> torch.dtype:
        """That of the backbones. Our own weights stay in float32, so that saving them again loses nothing."""
        return self.scorer.encoder.model.dtype if hasattr(self, "scorer") else super().dtype

    def match_dtype_to_device(self) -> None:
        """After a move to another device, take that device's best dtype, unless the user chose one."""
        if self._dtype_is_automatic and (dtype := best_dtype(self.device)) != self.dtype:
            # Not `to(dtype)`, which would round the rotary frequencies too.
            frozen = [self.scorer.encoder] if self.tower else [self.scorer.encoder, self.decoders.trunk]
            for weight in nn.ModuleList(frozen).parameters():
                weight.data = weight.data.to(dtype)

    def prepare(self, image: ImageSource) -> Pixels:
        picture = load_image(image)
        return Pixels(self.decoders.trunk.prepare(picture), self.scorer.encoder.prepare(picture))

    def forward(self, pixel_values: Tensor, input_ids: Tensor, style: str = "literal") -> CausalLMOutput:
        """One decoder's logits after each token of a caption: `[pictures, tokens, vocabulary]`."""
        return CausalLMOutput(
            logits=self.decoders(self.decoders.trunk.encode(pixel_values), input_ids, style)
        )

    @torch.inference_mode()
    def caption(self, pictures: Sequence[Pixels], **parameters: Any) -> list[list[Caption]]:
        """Caption pictures from `prepare`. The parameters and the results are the pipeline's."""
        settings = Settings.resolve(self.config, **parameters)
        captions = []
        for batch in self._batches(pictures, settings):
            features = self.decoders.trunk.encode(torch.stack([pixels.trunk for pixels in batch]))
            # One at a time, so that a score does not depend on the batch. A literal caption needs none.
            embeddings = (self.scorer.encoder.embed_images(pixels.scorer[None])[0] for pixels in batch)
            captions += self._write_and_select(features, embeddings, settings)
        return captions

    @torch.inference_mode()
    def caption_encoded(self, pictures: Iterable[Encoded], settings: Settings) -> Iterator[list[Caption]]:
        """As `caption`, for pictures from the feature cache."""
        for batch in self._batches(pictures, settings):
            features, embeddings = (torch.stack(part).to(self.device) for part in zip(*batch, strict=True))
            yield from self._write_and_select(features, iter(embeddings), settings)

    def _batches(self, pictures: Iterable[Item], settings: Settings) -> Iterator[list[Item]]:
        most = _CAPTIONS_AT_ONCE_ON_CPU if self.device.type == "cpu" else _CAPTIONS_AT_ONCE_ON_GPU
        at_once = max(1, most // (settings.num_candidates + 1))
        waiting = iter(pictures)
        while batch := list(islice(waiting, at_once)):
            yield batch

    def _write_and_select(
        self, features: Tensor, embeddings: Iterator[Tensor], settings: Settings
    ) -> list[list[Caption]]:
        captions = []
        for written in self.decoders.write(features, self.average_picture, settings):
            scores = self.scorer.against(next(embeddings), written.imaginative) if written.imaginative else []
            captions.append(select(written, scores, settings))
        return captions

    def _attach_backbones(self, dtype: torch.dtype | str | None, **hub_options: Any) -> None:
        name = str(dtype or "auto").removeprefix("torch.")
        check_choice("dtype", name, DTYPES)
        self._dtype_is_automatic = name == "auto"
        chosen = best_dtype(self.device) if self._dtype_is_automatic else getattr(torch, name)

        config = self.config
        trunk = Backbone(config.trunk, config.trunk_revision).pinned(**hub_options)
        dual_encoder = Backbone(config.dual_encoder, config.dual_encoder_revision).pinned(**hub_options)
        config.trunk, config.trunk_revision = trunk
        config.dual_encoder, config.dual_encoder_revision = dual_encoder
        encoder = DualEncoder.load(dual_encoder, chosen, **hub_options).to(self.device)
        if config.decoder_kind == "paper":
            tower = Tower.of(encoder) if trunk == dual_encoder else Tower.load(trunk, chosen, **hub_options)
            tower.vision = self.tower or tower.vision.to(self.device)
            self.decoders = PaperDecoders(config, tower, self.generators)
        else:
            frozen = Trunk.load(trunk, chosen, **hub_options).to(self.device)
            if config.decoder_kind == "adapted":
                self.decoders = AdaptedDecoders(config, frozen, self.adapters)
            else:
                self.decoders = PromptedDecoders(config, frozen)
        is_cosine = config.scorer_kind == "cosine"
        self.scorer = CosineScorer(config, encoder) if is_cosine else HeadsScorer(self.heads, encoder)
        self.eval()
