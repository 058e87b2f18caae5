"""The captioner as a task for the training loop: its batches, its validation and its threshold."""

from collections import defaultdict
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from safetensors.torch import load_file
from torch import Tensor, nn

from ..backbones.batches import batched
from ..backbones.downloads import WEIGHTS_FILE
from ..decoders.base import DECODER_STYLES
from ..decoders.trained import TrainedDecoders
from ..features.captioner_features import CaptionerFeatures
from ..modeling import ImaginationModel
from ..settings import Settings
from .captioner_card import captioner_card
from .captioner_loss import CaptionLoss, count_tokens
from .captioner_pool import Pool
from .captioner_settings import CaptionerSettings
from .checkpoints import save_card, save_checkpoint
from .loop import Figures, Task
from .provenance import Provenance
from .ranks import join_shares, own_share

_IMAGES_AT_ONCE = 4
# How many validation images are captioned to fit the threshold: the minimum in total, and the maximum per
# source.
_FEWEST_CAPTIONED, _MOST_CAPTIONED = 20, 40


class CaptionerTask(Task):
    model: CaptionLoss

    def __init__(
        self,
        captioner: ImaginationModel,
        pool: Pool,
        encoded: CaptionerFeatures,
        settings: CaptionerSettings,
        accelerator: Accelerator,
    ) -> None:
        assert isinstance(captioner.decoders, TrainedDecoders)
        self.decoders = captioner.decoders
        captioner.requires_grad_(False)
        self.decoders.trainable.requires_grad_(True)
        self.tuned_encoder = captioner.image_encoder.trainable if settings.encoder_learning_rate else None
        if self.tuned_encoder:
            self.tuned_encoder.requires_grad_(True)
        self.provenance = Provenance.of(pool.configs, [settings.start_from, settings.new_scorer])
        captioner.config.terms = self.provenance.terms
        self.model = CaptionLoss(captioner.image_encoder, self.decoders)
        self.examples = len(pool.training)
        self.min_validation_interval = settings.training_preset.min_validation_interval
        self.captioner = captioner
        self.pool = pool
        self.encoded = encoded
        self.settings = settings
        self.accelerator = accelerator

    def learning_rates(self, peak: float) -> list[tuple[nn.Module, float]]:
        encoder = [(self.tuned_encoder, self.settings.encoder_learning_rate)] if self.tuned_encoder else []
        return [(self.decoders.trainable, peak), *encoder]

    def losses(self, model: nn.Module, batch: list[int]) -> dict[str, Tensor]:
        """Return each style's part of the mean per-token loss, scaled to the whole batch across ranks."""
        examples = [self.pool.training[index] for index in batch]
        tokenized = [self.decoders.tokenize(example.captions) for example in examples]
        features = self.encoded.trunk.images(each.image for each in own_share(self.accelerator, examples))
        sums = model(features, list(own_share(self.accelerator, tokenized)))
        ranks = self.accelerator.num_processes  # cancels the averaging of their gradients
        divisors = self.decoders.loss_divisors(count_tokens(tokenized))
        return {
            style: total * ranks / max(1, divisor)
            for style, total, divisor in zip(DECODER_STYLES, sums, divisors, strict=True)
        }

    def validate(self) -> Figures:
        """Return each decoder's validation loss per token. "merit" is the negative of their mean."""
        examples = self.pool.validation or self.pool.training[:_FEWEST_CAPTIONED]
        share = own_share(self.accelerator, examples)
        sums = torch.zeros(2, device=self.accelerator.device)
        for batch in batched(share, _IMAGES_AT_ONCE):
            features = self.encoded.trunk.images(example.image for example in batch)
            sums += self.model(features, [self.decoders.tokenize(example.captions) for example in batch])
        totals = self.accelerator.reduce(sums, "sum").tolist()
        counts = count_tokens([self.decoders.tokenize(example.captions) for example in examples])
        losses = {
            f"{style}/loss": total / tokens
            for style, total, tokens in zip(DECODER_STYLES, totals, counts, strict=True)
            if tokens
        }
        return {"merit": -sum(losses.values()) / len(losses), **losses}

    def save(self, folder: Path) -> None:
        if self.captioner.bank:
            self.captioner.bank.save(folder)
        in_float32 = ("aptness.", *self.decoders.FLOAT32_WEIGHTS)
        save_checkpoint(folder, self.captioner.own_weights(), self.captioner.config, in_float32)

    def finish(self, folder: Path) -> Figures:
        self._load(folder)
        if self.tuned_encoder and self.captioner.config.patch_encoder:  # tuning has moved the average image
            self.captioner.average_picture.data.copy_(self.encoded.average(self.pool.training_images))
        figures = self._fit_threshold()
        if self.accelerator.is_main_process:
            self.save(folder)
        return figures

    def write_card(self, folder: Path, best: Figures) -> None:
        save_card(folder, captioner_card(self.decoders, self.settings, self.pool, self.provenance, best))

    def _fit_threshold(self) -> Figures:
        """Fit the threshold, so that the simile is chosen for `simile_share` of the validation images."""
        by_source = defaultdict(list)
        for example in self.pool.validation:
            by_source[example.source].append(example.image)
        images = [image for own in by_source.values() for image in own[:_MOST_CAPTIONED]]
        config = self.captioner.config
        if not self.decoders.writes_both_styles:  # so there is nothing to select
            return {}
        if len(images) < _FEWEST_CAPTIONED:
            return {"threshold": config.threshold}

        results = self.encoded.caption(own_share(self.accelerator, images), Settings.resolve(config))
        own = torch.tensor([best["score"] for best, *_ in results], device=self.accelerator.device)
        scores = join_shares(self.accelerator, own, len(images))
        config.threshold = round(float(scores.quantile(1 - self.settings.simile_share)), 3)
        shares = (scores > config.threshold).split([len(own[:_MOST_CAPTIONED]) for own in by_source.values()])
        chosen = {
            f"similes/{name}": float(own.float().mean()) for name, own in zip(by_source, shares, strict=True)
        }
        return {"threshold": config.threshold, **chosen}

    def _load(self, folder: Path) -> None:
        """Load the best checkpoint and broadcast it, since it may be on the main process's disk only."""
        if self.accelerator.is_main_process:
            self.captioner.load_state_dict(load_file(folder / WEIGHTS_FILE), strict=False)
        broadcast([weight.data for weight in self.captioner.own_weights().values()])
