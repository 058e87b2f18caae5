"""The aptness judge as a task for the training loop."""

from pathlib import Path

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from ...data import grades
from ...data.spec import DataSpec
from ...likenesses.bank import Bank
from ...scoring.aptness.evidence import Evidence
from ...scoring.aptness.network import GOOD, PASSABLE, AptnessNetwork
from ..checkpoints import save_card, save_checkpoint
from ..loop import Figures, Task
from ..provenance import Provenance
from ..ranks import own_share
from .card import aptness_card
from .examples import Examples
from .settings import AptnessSettings


class AptnessTask(Task):
    model: AptnessNetwork

    def __init__(
        self,
        network: AptnessNetwork,
        bank: Bank,
        training: Examples,
        validation: Examples,
        settings: AptnessSettings,
        accelerator: Accelerator,
    ) -> None:
        self.model, self.bank = network, bank
        self.training, self.validation = training, validation
        self.examples = len(training.grades)
        self.settings, self.accelerator = settings, accelerator
        self.provenance = Provenance.of([DataSpec.parse(each).config for each in settings.data], [])
        network.config.terms = self.provenance.terms

    def losses(self, model: nn.Module, batch: list[int]) -> dict[str, Tensor]:
        share = list(own_share(self.accelerator, batch))
        logits = model(Evidence(*(each[share] for each in self.training.evidence)))
        good, passable = _cross_entropies(logits, self.training.grades[share])
        return {"good": good, "passable": passable}

    def validate(self) -> Figures:
        """The "merit" is the negative loss, since the selector needs probabilities and not only an order."""
        evidence, given, images = self.validation
        logits = self.model(evidence).cpu()
        losses, is_good = _cross_entropies(logits, given), given == grades.GOOD
        first = [logits[:, GOOD].where(images == image, -torch.inf).argmax() for image in images.unique()]
        return {
            "merit": -float(losses.sum()),
            "good/auc": area_under_curve(logits[:, GOOD], is_good),
            "passable/auc": area_under_curve(logits[:, PASSABLE], given >= grades.PASSABLE),
            "good/all": float(is_good.double().mean()),
            "good/first": float(is_good[torch.stack(first)].double().mean()),
        }

    def save(self, folder: Path) -> None:
        weights = self.model.state_dict()
        save_checkpoint(folder, weights, self.model.config, in_float32=("centres", "spreads"))

    def finish(self, folder: Path) -> Figures:
        if self.accelerator.is_main_process:
            self.bank.save(folder)
        return {}

    def write_card(self, folder: Path, best: Figures) -> None:
        counts = self.examples, len(self.validation.grades), len(self.bank.subjects)
        save_card(folder, aptness_card(self.model.config, self.settings, self.provenance, best, *counts))


def area_under_curve(scores: Tensor, is_positive: Tensor) -> float:
    """Return the probability that a positive scores above a negative. A tie, or no such pair, is a half."""
    negatives, positives = scores[~is_positive].sort().values, scores[is_positive]
    if not (len(negatives) and len(positives)):
        return 0.5
    below, not_above = (torch.searchsorted(negatives, positives, side=side) for side in ("left", "right"))
    return float((below + not_above).double().mean()) / 2 / len(negatives)


def _cross_entropies(logits: Tensor, given: Tensor) -> Tensor:
    """Return the mean loss of each of the network's outputs: `[2]`."""
    targets = torch.stack([given == grades.GOOD, given >= grades.PASSABLE], 1).to(logits)
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(0)
