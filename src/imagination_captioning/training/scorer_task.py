"""CScorer as a task for the training loop: its batches, its validation and its output files."""

from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from ..backbones.batches import batched
from ..data.fakes import FAKE_KINDS
from ..features.scorer_features import ScorerFeatures
from ..scoring.heads import Parts, Readings, ScorerHeads
from .calibration import blame_accuracy, calibrate, wins
from .checkpoints import save_card, save_checkpoint
from .loop import Figures, Task
from .provenance import Provenance
from .ranks import join_shares, own_share
from .scorer_card import scorer_card
from .scorer_loss import REAL, Batch, blame_loss, scorer_losses
from .scorer_pool import Example, Pool
from .scorer_settings import ScorerSettings

_TUPLES_AT_ONCE = 256


class ScorerTask(Task):
    model: ScorerHeads

    def __init__(
        self,
        heads: ScorerHeads,
        pool: Pool,
        features: ScorerFeatures,
        settings: ScorerSettings,
        accelerator: Accelerator,
    ) -> None:
        self.model = heads
        self.examples = len(pool.training)
        self.pool = pool
        self.features = features
        self.settings = settings
        self.accelerator = accelerator
        self.provenance = Provenance.of(pool.sources, [settings.start_from])
        heads.config.terms = self.provenance.terms

    def losses(self, model: nn.Module, batch: list[int]) -> dict[str, Tensor]:
        """Each rank runs the heads on its share of the captions, then computes the loss over all of them."""
        examples = [self.pool.training[index] for index in batch]
        negatives = ~self._same_image(examples, examples)
        if not self.settings.mask_same_picture:
            negatives.fill_(True)
        scored = Batch(
            self._images(examples), self._read(model, examples), self._present(examples), negatives
        )
        scale, has_penalty = self.settings.logit_scale, self.model.penalty is not None
        losses = scorer_losses(scored, scale=scale, gamma=self.settings.loss_gamma, has_penalty=has_penalty)
        if self.settings.blame_weight and self.model.config.heads > 1:
            losses["blame"] = self.settings.blame_weight * blame_loss(scored, scale=scale)
        return losses

    def validate(self) -> Figures:
        """Fit the calibration, then evaluate. "merit" is the mean of the accuracies and retrieval scores."""
        parts = {recipe: self._parts(tuples) for recipe, tuples in self.pool.tuples.items()}
        fitted = calibrate(Parts(*map(torch.cat, zip(*parts.values(), strict=True))), self.settings.gamma)
        self.model.config.update(fitted._asdict())

        by_kind: Figures = {}
        overall: Figures = {}
        for recipe, own in parts.items():
            accuracies = wins(own.raw(fitted.gamma)).double().mean(0)
            by_kind |= {
                f"{recipe}/{kind}": float(each) for kind, each in zip(FAKE_KINDS, accuracies, strict=True)
            }
            by_kind[f"{recipe}/blame"] = blame_accuracy(own)
            overall[f"{recipe}/mean"] = float(accuracies.mean())
        for source, queries in self.pool.queries.items():
            overall[f"retrieval/{source}"] = self._retrieval(queries, fitted.gamma)
        return {"merit": sum(overall.values()) / len(overall), **overall, **by_kind, **fitted._asdict()}

    def save(self, folder: Path) -> None:
        save_checkpoint(folder, self.model.state_dict(), self.model.config)

    def write_card(self, folder: Path, best: Figures) -> None:
        save_card(folder, scorer_card(self.model.config, self.settings, self.pool, self.provenance, best))

    def _read(self, model: nn.Module, examples: Sequence[Example]) -> Readings:
        """Run the heads on the captions: `[examples, 4, ...]`, with zeros where there is no caption."""
        # In a small validation set a rank's share can be empty. It then runs one example and discards it.
        share = own_share(self.accelerator, examples)
        read = share or examples[:1]
        present = self._present(read)
        readings = model(self.features.captions(text for example in read for text in example.texts))
        slots = (
            rows.new_zeros(*present.shape, *rows.shape[1:]).index_put((present,), rows) for rows in readings
        )
        return Readings(*(join_shares(self.accelerator, own[: len(share)], len(examples)) for own in slots))

    def _parts(self, tuples: list[Example]) -> Parts:
        """Return each caption's subject, predicate and penalty scores on its own image: `[tuples, 4]`."""
        chunks = batched(tuples, _TUPLES_AT_ONCE)
        parts = [self._read(self.model, chunk).against(self._images(chunk)[:, None]) for chunk in chunks]
        # On the CPU, since calibration is in float64, which MPS lacks.
        return Parts(*(torch.cat(each).cpu() for each in zip(*parts, strict=True)))

    def _retrieval(self, queries: list[Example], gamma: float) -> float:
        """Return the mean reciprocal rank over both caption-to-image and image-to-caption retrieval."""
        owners = list({query.image: query for query in queries}.values())
        readings = Readings(*(rows[:, REAL] for rows in self._read(self.model, queries)))
        scores = torch.stack([readings.against(image).raw(gamma) for image in self._images(owners)], 1)
        wrong = ~self._same_image(queries, owners)  # [captions, images]
        own = wrong.int().argmin(1)
        right = scores.gather(1, own[:, None])
        images_ahead = ((scores >= right) & wrong).sum(1)
        captions_ahead = ((scores.T[own] >= right) & wrong.T[own]).sum(1)
        return float((1 / (1 + torch.cat([images_ahead, captions_ahead]))).mean())

    def _images(self, examples: Sequence[Example]) -> Tensor:
        return self.features.images(example.image for example in examples)

    def _present(self, examples: Sequence[Example]) -> Tensor:
        present = [[caption is not None for caption in example.captions] for example in examples]
        return torch.tensor(present, device=self.accelerator.device)

    def _same_image(self, rows: Sequence[Example], columns: Sequence[Example]) -> Tensor:
        """Whether each pair has the same image. It compares content, since one image may have two names."""
        numbers: dict[str, int] = {}
        down, across = (
            torch.tensor([numbers.setdefault(self.features.keys[each.image], len(numbers)) for each in side])
            for side in (rows, columns)
        )
        return (down[:, None] == across).to(self.accelerator.device)
