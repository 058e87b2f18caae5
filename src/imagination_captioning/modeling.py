"""The captioner as one `PreTrainedModel`: encoder, two decoders, scorer and selector."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

from .backbones.backbone import Backbone, quiet_loading
from .backbones.batches import batched
from .backbones.devices import best_dtype
from .backbones.dual_encoder import DualEncoder
from .backbones.int8 import check_device, quantize
from .backbones.memory import release_freed_memory
from .backbones.tower import Tower, empty_vision
from .backbones.trunk import Trunk
from .configuration import ImaginationConfig
from .decoders.adapted import AdaptedDecoders
from .decoders.adapters import Adapters
from .decoders.base import Decoders
from .decoders.paper.decoders import PaperDecoders, new_generators
from .decoders.prompted import PromptedDecoders
from .pictures.images import ImageSource, load_image
from .scoring.configuration import ScorerConfig
from .scoring.heads import ScorerHeads
from .scoring.judge import CosineScorer, HeadsScorer, ImageScorer
from .selector import Caption, select
from .settings import Settings, check_choice

DTYPES = ("auto", "float32", "bfloat16", "float16", "float64", "int8")
_ATTACHED = ("decoders.", "scorer.")  # the backbones, and second names for our own weights
_HUB_OPTIONS = ("cache_dir", "local_files_only", "token")


class AtOnce(NamedTuple):
    """How much of a batch a device takes in one go."""

    images: int  # through the encoders and the scorer
    captions: int  # through the decoders, whose key-value cache must stay small


# One image fills a CPU's cores, and its score then does not depend on the batch.
_ON_CPU, _ON_GPU = AtOnce(images=1, captions=32), AtOnce(images=32, captions=1024)


class Pixels(NamedTuple):
    """One image as each backbone sees it: `[3, size, size]`."""

    trunk: Tensor
    scorer: Tensor


class Encoded(NamedTuple):
    """What each backbone makes of one image."""

    features: Tensor  # [tokens, width]
    embedding: Tensor  # [width]


class ImaginationModel(PreTrainedModel):
    """A checkpoint holds only our own weights. Loading attaches the frozen backbones that it names."""

    config_class = ImaginationConfig
    config: ImaginationConfig
    decoders: Decoders
    scorer: ImageScorer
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
        weights = state_dict or {name: weight.detach() for name, weight in self.named_parameters()}
        return {name: weight for name, weight in weights.items() if not name.startswith(_ATTACHED)}

    @property
    def dtype(self) -> torch.dtype:
        """That of the backbones. Our own weights stay in float32, so that saving them again loses nothing."""
        return self.scorer.encoder.model.dtype if hasattr(self, "scorer") else super().dtype

    @property
    def precision(self) -> str:
        """The dtype as a user names it. In "int8", all but the encoders' linear maps are in `dtype`."""
        return "int8" if self._is_int8 else str(self.dtype).removeprefix("torch.")

    def match_dtype_to_device(self) -> None:
        """After a move to another device, take that device's best dtype, unless the user chose one."""
        if self._is_int8:
            check_device(self.device)
        elif self._dtype_is_automatic and (dtype := best_dtype(self.device)) != self.dtype:
            # Not `to(dtype)`, which would round the rotary frequencies too.
            frozen = [self.scorer.encoder] if self.tower else [self.scorer.encoder, self.decoders.trunk]
            for weight in nn.ModuleList(frozen).parameters():
                weight.data = weight.data.to(dtype)

    def prepare(self, image: ImageSource) -> Pixels:
        picture = load_image(image)
        return Pixels(self.decoders.trunk.prepare(picture), self.scorer.encoder.prepare(picture))

    def forward(self, pixel_values: Tensor, input_ids: Tensor, style: str = "literal") -> CausalLMOutput:
        """One decoder's logits after each token of a caption: `[images, tokens, vocabulary]`."""
        return CausalLMOutput(
            logits=self.decoders(self.decoders.trunk.encode(pixel_values), input_ids, style)
        )

    def caption(self, pictures: Iterable[Pixels], **parameters: Any) -> list[list[Caption]]:
        """Caption images from `prepare`. The parameters and the results are the pipeline's."""
        settings = Settings.resolve(self.config, **parameters)
        return list(self.caption_encoded(self.encode(pictures, settings), settings))

    @torch.inference_mode()
    def caption_encoded(self, pictures: Iterable[Encoded], settings: Settings) -> Iterator[list[Caption]]:
        """As `caption`, for images from `encode` or from the feature cache."""
        at_once = self._at_once
        for batch in batched(pictures, max(1, at_once.captions // (settings.num_candidates + 1))):
            features = torch.stack([each.features for each in batch]).to(self.device)
            candidates = self.decoders.write(features, self.average_picture, settings)
            release_freed_memory()
            for part in batched(zip(batch, candidates, strict=True), at_once.images):
                embeddings = [encoded.embedding.to(self.device) for encoded, _ in part]
                scores = self.scorer.against(embeddings, [written.imaginative for _, written in part])
                yield from (
                    select(written, own, settings) for (_, written), own in zip(part, scores, strict=True)
                )

    @torch.inference_mode()
    def encode(self, pictures: Iterable[Pixels], settings: Settings) -> Iterator[Encoded]:
        """Each image as soon as it comes. A literal caption needs no embedding, so that one is empty."""
        for batch in batched(pictures, self._at_once.images):
            tiles, pixels = map(torch.stack, zip(*batch, strict=True))
            is_scored = settings.style != "literal"
            embeddings = self.scorer.encoder.embed_images(pixels) if is_scored else torch.empty(len(batch), 0)
            yield from map(Encoded, self.decoders.trunk.encode(tiles), embeddings)

    @property
    def _at_once(self) -> AtOnce:
        return _ON_CPU if self.device.type == "cpu" else _ON_GPU

    def _attach_backbones(self, dtype: torch.dtype | str | None, **hub_options: Any) -> None:
        name = str(dtype or "auto").removeprefix("torch.")
        check_choice("dtype", name, DTYPES)
        self._dtype_is_automatic, self._is_int8 = name == "auto", name == "int8"
        if self._is_int8:
            check_device(self.device)
        chosen = best_dtype(self.device) if name in ("auto", "int8") else getattr(torch, name)

        def load(kind: Any, backbone: Backbone) -> Any:
            loaded = kind.load(backbone, chosen, **hub_options).to(self.device)
            if self._is_int8:  # before the next one loads, which keeps the peak of memory low
                quantize(loaded.vision if kind is Trunk else loaded)
            return loaded

        config = self.config
        trunk = Backbone(config.trunk, config.trunk_revision).pinned(**hub_options)
        dual_encoder = Backbone(config.dual_encoder, config.dual_encoder_revision).pinned(**hub_options)
        config.trunk, config.trunk_revision = trunk
        config.dual_encoder, config.dual_encoder_revision = dual_encoder
        encoder = load(DualEncoder, dual_encoder)
        if config.decoder_kind == "paper":
            tower = Tower.of(encoder) if trunk == dual_encoder else load(Tower, trunk)
            tower.vision = self.tower or tower.vision
            self.decoders = PaperDecoders(config, tower, self.generators)
        else:
            frozen = load(Trunk, trunk)
            if config.decoder_kind == "adapted":
                self.decoders = AdaptedDecoders(config, frozen, self.adapters)
            else:
                self.decoders = PromptedDecoders(config, frozen)
        is_cosine = config.scorer_kind == "cosine"
        self.scorer = CosineScorer(config, encoder) if is_cosine else HeadsScorer(self.heads, encoder)
        self.eval()
