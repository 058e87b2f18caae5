"""The captioner as one `PreTrainedModel`: an image encoder, two decoders, a scorer and a selector."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput
from transformers.utils import cached_file

from .backbones.backbone import quiet_loading
from .backbones.batches import batched
from .backbones.devices import dtype_named, name_of_dtype
from .backbones.dual_encoder import DualEncoder
from .backbones.image_encoder import ImageEncoder
from .backbones.int8 import check_device
from .backbones.loader import BackboneLoader
from .backbones.memory import release_freed_memory
from .backbones.sentence_encoder import SentenceEncoder
from .backbones.weights import check_weights_fit
from .configuration import ImaginationConfig
from .decoders.bank_similes import BankSimiles
from .decoders.base import DECODER_STYLES, Decoders
from .decoders.candidates import Candidates, ScoredSimile
from .likenesses.bank import BANK_FILES, Bank
from .likenesses.embedders import Embedders
from .pictures.images import ImageSource, load_image
from .presets import DEFAULT_PRESET, preset
from .scoring.aptness.judge import AptnessJudge
from .scoring.aptness.network import AptnessNetwork
from .scoring.cosine import CosineJudge
from .scoring.cscorer import CScorerJudge
from .scoring.heads import ScorerHeads
from .scoring.judge import Judge
from .selector import Caption, Proposal, select
from .settings import Settings, check_choice
from .terms import announce

DTYPES = ("auto", "float32", "bfloat16", "float16", "float64", "int8")
# The submodules attached after loading, which are not saved. They contain only the backbones' weights and
# aliases of our own.
_ATTACHED = (
    "image_encoder.",
    "dual_encoder.",
    "sentence_encoder.",
    "decoders.",
    "scorer.",
    "literal_scorer.",
)
_HUB_OPTIONS = ("cache_dir", "local_files_only", "token")


class AtOnce(NamedTuple):
    """The largest batches that a device processes at once."""

    images: int  # through the encoders and the scorer
    captions: int  # through the decoders, whose key-value cache must stay small


# One image keeps all a CPU's cores busy, and running it alone makes its score independent of the batch.
_ON_CPU, _ON_GPU = AtOnce(images=1, captions=72), AtOnce(images=32, captions=1024)
# In float32, the cache is twice as large, and fewer captions already keep the cores busy.
_ON_CPU_IN_FLOAT32 = _ON_CPU._replace(captions=32)


class Pixels(NamedTuple):
    """One image, preprocessed for the image encoder and for the scorer: `[3, size, size]`."""

    trunk: Tensor
    scorer: Tensor


class Encoded(NamedTuple):
    """One image, encoded for the decoders and for the scorer."""

    features: Tensor  # [tokens, width]
    embedding: Tensor  # [width]


class ImaginationModel(PreTrainedModel):
    """The captioner. Its checkpoint contains only our own weights; loading attaches the frozen backbones."""

    config_class = ImaginationConfig
    config: ImaginationConfig
    image_encoder: ImageEncoder
    dual_encoder: DualEncoder
    decoders: Decoders
    scorer: Judge
    literal_scorer: Judge  # the same, unless that judges only similes
    main_input_name = "pixel_values"
    input_modalities = "image"
    _supports_sdpa = True

    def __init__(self, config: ImaginationConfig, bank_folder: Path | None = None) -> None:
        """Build an untrained model. If the config has a bank, it is `default`'s unless a folder is given."""
        super().__init__(config)
        # The mean of the encoded images: guidance's unconditional input. It is a parameter, not a buffer,
        # because transformers takes a model's device from its first parameter.
        shape = config.picture_tokens, config.hidden_size
        self.average_picture = nn.Parameter(torch.zeros(shape, dtype=torch.float32), requires_grad=False)
        self._decoder_weights = config.decoders_class.new_weights(config)
        for name, module in self._decoder_weights.items():
            self.add_module(name, module)
        self.heads = ScorerHeads(config.scorer_config())  # has no weights if the scorer is the cosine
        if config.has_bank:
            self.aptness = AptnessNetwork(config.aptness_config())
        self.post_init()
        # `from_pretrained` builds on the meta device, where a backbone would lose its rotary frequencies.
        if not self.average_picture.is_meta:
            self._attach_backbones(config.dtype)
            self._attach_scorers(bank_folder or preset(DEFAULT_PRESET))

    @classmethod
    def from_pretrained(cls, name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Load a checkpoint. `dtype` applies only to the backbones; "auto" picks the best for the device."""
        dtype = kwargs.pop("dtype", None) or kwargs.get("torch_dtype")
        kwargs |= {"dtype": torch.float32, "use_safetensors": True, "ignore_mismatched_sizes": True}
        kwargs.pop("torch_dtype", None)
        wants_report = kwargs.pop("output_loading_info", False)
        try:
            with quiet_loading():
                loaded: Any = super().from_pretrained(name_or_path, *args, output_loading_info=True, **kwargs)
        except SafetensorError as error:
            raise ValueError(f"{name_or_path}: its weights are damaged ({error}).") from None
        model, report = loaded
        # A config may leave a whole part unused, such as the scorer, but not some of a decoder's layers.
        decoder_parts = tuple(f"{name}." for name in model._decoder_weights)  # noqa: SLF001 (our own class)
        left_over = [name for name in report["unexpected_keys"] if name.startswith(decoder_parts)]
        check_weights_fit(name_or_path, report["missing_keys"], left_over, report["mismatched_keys"])
        hub_options = {name: kwargs[name] for name in _HUB_OPTIONS if name in kwargs}
        model._attach_backbones(dtype, **hub_options)  # noqa: SLF001
        place = {name: kwargs[name] for name in ("revision", "subfolder") if name in kwargs}
        model._attach_scorers(name_or_path, place, **hub_options)  # noqa: SLF001
        announce(os.fspath(name_or_path), model.config.terms)
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:  # type: ignore[override]
        kwargs["state_dict"] = self.own_weights(kwargs.get("state_dict"))
        with quiet_loading():
            if self.bank:  # first, so that `push_to_hub=True` finds it there
                Path(save_directory).mkdir(parents=True, exist_ok=True)
                self.bank.save(Path(save_directory))
            super().save_pretrained(save_directory, **kwargs)

    @property
    def bank(self) -> Bank | None:
        return self.scorer.bank if isinstance(self.scorer, AptnessJudge) else None

    def own_weights(self, state_dict: dict[str, Tensor] | None = None) -> dict[str, Tensor]:
        """Return the state dict without the backbones."""
        weights = state_dict or {name: weight.detach() for name, weight in self.named_parameters()}
        return {name: weight for name, weight in weights.items() if not name.startswith(_ATTACHED)}

    @property
    def dtype(self) -> torch.dtype:
        """The backbones' dtype. Our own weights stay in float32, so that saving them again loses nothing."""
        return self.dual_encoder.dtype if hasattr(self, "dual_encoder") else super().dtype

    @property
    def precision(self) -> str:
        """The `dtype` option in effect. With "int8", all but the encoders' linear layers use `self.dtype`."""
        return "int8" if self._is_int8 else name_of_dtype(self.dtype)

    def match_dtype_to_device(self) -> None:
        """After a move to another device, switch to that device's best dtype, unless the user chose one."""
        if self._is_int8:
            check_device(self.device)
        elif self._dtype_is_automatic and (dtype := dtype_named("auto", self.device)) != self.dtype:
            # Not `to(dtype)`, which would round the rotary frequencies too.
            for name, weight in self.named_parameters():
                if name.startswith(_ATTACHED):
                    weight.data = weight.data.to(dtype)

    def prepare(self, image: ImageSource) -> Pixels:
        """Open and preprocess one image."""
        opened = load_image(image)
        return Pixels(self.image_encoder.prepare(opened), self.dual_encoder.prepare(opened))

    def forward(self, pixel_values: Tensor, input_ids: Tensor, style: str = "literal") -> CausalLMOutput:
        """Return one decoder's logits after each token of a caption: `[images, tokens, vocabulary]`."""
        check_choice("style", style, DECODER_STYLES)
        return CausalLMOutput(logits=self.decoders(self.image_encoder.encode(pixel_values), input_ids, style))

    def caption(self, pictures: Iterable[Pixels], **parameters: Any) -> list[list[Caption]]:
        """Caption images from `prepare`. The parameters and the results are the same as the pipeline's."""
        settings = Settings.resolve(self.config, **parameters)
        return list(self.caption_encoded(self.encode(pictures, settings), settings))

    def caption_encoded(self, pictures: Iterable[Encoded], settings: Settings) -> Iterator[list[Caption]]:
        """Caption images that are already encoded, by `encode` or in the feature cache."""
        return (select(proposal, settings) for proposal in self.propose(pictures, settings))

    @torch.inference_mode()
    def encode(self, pictures: Iterable[Pixels], settings: Settings) -> Iterator[Encoded]:
        """Encode images lazily. If no caption will be scored, the embeddings are empty."""
        for batch in batched(pictures, self._at_once.images):
            tiles, pixels = map(torch.stack, zip(*batch, strict=True))
            features, embeddings = self.image_encoder.encode_beside(tiles, self.dual_encoder)
            if settings.style == "literal" and not self.decoders.ranks_literals(settings):
                embeddings = torch.empty(len(batch), 0)
            elif embeddings is None:
                embeddings = self.scorer.prepare(pixels)
            yield from map(Encoded, features, embeddings)

    @torch.inference_mode()
    def propose(self, images: Iterable[Encoded], settings: Settings) -> Iterator[Proposal]:
        """Write and score each image's candidates. Choosing among them is left to `select`."""
        at_once = self._at_once
        per_image = settings.num_candidates + (
            settings.num_candidates if self.decoders.ranks_literals(settings) else 1
        )
        bank_similes = self._bank_similes(settings)
        for batch in batched(images, max(1, at_once.captions // (per_image + settings.num_spares))):
            features = torch.stack([each.features for each in batch]).to(self.device)
            written = self.decoders.write(features, self.average_picture, settings)
            release_freed_memory()
            for part in batched(zip(batch, written, strict=True), at_once.images):
                encoded, candidates = zip(*part, strict=True)
                embeddings = [each.embedding.to(self.device) for each in encoded]
                similes = (
                    map(bank_similes.best, embeddings, candidates)
                    if bank_similes
                    else self._ranked_similes(embeddings, candidates)
                )
                yield from map(Proposal, self._ranked_literals(embeddings, candidates), similes)

    def _bank_similes(self, settings: Settings) -> BankSimiles | None:
        is_wanted = settings.likenesses and settings.style != "literal"
        return (
            BankSimiles(self.scorer, settings)
            if is_wanted and isinstance(self.scorer, AptnessJudge)
            else None
        )

    def _ranked_similes(
        self, embeddings: list[Tensor], candidates: Sequence[Candidates]
    ) -> Iterator[list[ScoredSimile]]:
        texts = [each.imaginative for each in candidates]
        return map(Candidates.ranked_similes, candidates, self.scorer.score(embeddings, texts))

    def _ranked_literals(
        self, embeddings: list[Tensor], candidates: Sequence[Candidates]
    ) -> Iterator[list[str]]:
        texts = [each.literals_to_score for each in candidates]
        return map(Candidates.ranked_literals, candidates, self.literal_scorer.score(embeddings, texts))

    @property
    def _at_once(self) -> AtOnce:
        if self.device.type != "cpu":
            return _ON_GPU
        return _ON_CPU_IN_FLOAT32 if self.dtype == torch.float32 else _ON_CPU

    def _attach_backbones(self, dtype: torch.dtype | str | None, **hub_options: Any) -> None:
        name = name_of_dtype(dtype or "auto")
        check_choice("dtype", name, DTYPES)
        self._dtype_is_automatic, self._is_int8 = name == "auto", name == "int8"
        if self._is_int8:
            check_device(self.device)
        backbones = BackboneLoader(self.device, dtype_named(name, self.device), self._is_int8, hub_options)

        config = self.config
        config.trunk, config.trunk_revision = config.trunk_backbone.pinned(**hub_options)
        config.dual_encoder, config.dual_encoder_revision = config.dual_encoder_backbone.pinned(**hub_options)
        self.dual_encoder = backbones.dual_encoder(config.dual_encoder_backbone)
        self.image_encoder, self.decoders = config.decoders_class.assemble(
            config, self._decoder_weights, backbones
        )
        if (shape := self.image_encoder.shape) != self.average_picture.shape:
            raise ValueError(
                f"{config.trunk} encodes an image as {list(shape)}, but the weights were trained on "
                f"{list(self.average_picture.shape)}. In config.json, name the right trunk."
            )

    def _attach_scorers(
        self, checkpoint: str | os.PathLike[str], place: Mapping[str, Any] = {}, **hub_options: Any
    ) -> None:
        """Any bank is read from `checkpoint`, at the revision and subfolder in `place`."""
        config = self.config
        self.scorer = self.literal_scorer = (
            CScorerJudge(self.dual_encoder, self.heads)
            if config.scorer_kind == "cscorer"
            else CosineJudge(self.dual_encoder, config.score_midpoint, config.score_slope)
        )
        if self.heads.config.heads:
            self.dual_encoder.check_width(self.heads.config.width)
        if config.has_bank:
            self.dual_encoder.check_width(self.aptness.config.width)
            backbone = self.aptness.config.sentence_backbone
            self.sentence_encoder = SentenceEncoder.load(backbone, **hub_options).to(self.device)
            table, vectors = (
                Path(str(cached_file(checkpoint, name, **place, **hub_options))) for name in BANK_FILES
            )
            bank = Bank.load(table, vectors, Embedders.of(self.dual_encoder, self.sentence_encoder))
            self.scorer = AptnessJudge(self.dual_encoder, self.aptness, bank)
        self.eval()
