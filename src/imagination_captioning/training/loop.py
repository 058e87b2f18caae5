"""The training loop, built on accelerate. A `Task` defines what is trained.

A step's batch, learning rate and dropout all follow from the seed and the step number. So the weights, the
optimizer's moments and that number are the whole state, and an interrupted run resumes to the same result.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from ..backbones.progress import Track
from .run_folder import RunFolder
from .settings import TrainingSettings

Figures = dict[str, float]

_WARM_UP_SHARE = 0.05


class Task(ABC):
    """A model to train, with its data, losses and validation.

    Every rank calls `losses`, `validate` and `finish`, which divide the work among the ranks. Only the main
    process calls `save` and `write_card`.
    """

    model: nn.Module  # its weights that require a gradient are trained
    examples: int
    min_validation_interval = 1  # in steps; ignored if `validate_every` is set

    def learning_rates(self, peak: float) -> list[tuple[nn.Module, float]]:
        """Return the parts of the model, each with its peak learning rate."""
        return [(self.model, peak)]

    @abstractmethod
    def losses(self, model: nn.Module, batch: list[int]) -> dict[str, Tensor]:
        """Return the loss terms, to be summed, for the examples in `batch`. `model` is wrapped for DDP."""

    @abstractmethod
    def validate(self) -> Figures:
        """Return validation metrics, equal on every rank. The best checkpoint has the highest "merit"."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the model as it was last validated."""

    def finish(self, folder: Path) -> Figures:
        """Fit what is too slow for every validation, on the best checkpoint only. Return the metrics."""
        return {}

    @abstractmethod
    def write_card(self, folder: Path, best: Figures) -> None:
        """Write README.md, given the validation metrics of the best checkpoint."""


@dataclass
class _Progress:
    step: int = 0
    history: list[Figures] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)  # since the last validation


def best_of(history: list[Figures]) -> Figures:
    """Return the validation with the highest "merit". The earliest wins a tie."""
    return max(history, key=lambda figures: figures["merit"])


@dataclass
class Loop:
    task: Task
    settings: TrainingSettings
    accelerator: Accelerator
    folder: RunFolder
    track: Track
    on_validation: Callable[[Figures], None]

    def run(self) -> list[Figures]:
        """Train, save the best checkpoint in the folder, and return the metrics of every validation."""
        history = self.folder.finished_history()
        self.accelerator.wait_for_everyone()  # every rank must read the folder before one writes to it
        if history:
            return history
        if (
            self.task.examples
            and self.task.examples // self._steps_per_epoch < self.accelerator.num_processes
        ):
            raise ValueError("A batch has fewer examples than there are ranks. Raise batch_size.")
        with self.folder.claimed() if self.accelerator.is_main_process else nullcontext():
            self.accelerator.wait_for_everyone()
            history = self._train()
            best_of(history).update(self.task.finish(self.folder.path))
            if self.accelerator.is_main_process:
                self.task.write_card(self.folder.path, best_of(history))
                self.folder.finish(history)
        return history

    def _train(self) -> list[Figures]:
        settings, accelerator = self.settings, self.accelerator
        weights = list(self.task.model.to(accelerator.device).parameters())
        if not any(weight.requires_grad for weight in weights):  # nothing to train, so only calibrate
            progress = _Progress()
            self._validate(progress)
            return progress.history

        groups = [
            {"params": trained, "peak": peak}
            for part, peak in self.task.learning_rates(settings.learning_rate)
            if (trained := [weight for weight in part.parameters() if weight.requires_grad])
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        progress = _Progress(**self.folder.load_state(optimizer) or {})
        model, stepper = accelerator.prepare(self.task.model, optimizer)
        logged = {name: str(value) for name, value in settings.essentials().items()}
        accelerator.init_trackers("logs", logged)

        validate_every = settings.validate_every or max(
            self._steps_per_epoch, self.task.min_validation_interval
        )
        steps = range(progress.step, self._steps)
        description = f"Training from step {progress.step:,}" if progress.step else "Training"
        for step in self.track(steps, len(steps), description):
            progress.losses.append(self._step(model, stepper, step))
            progress.step = step + 1
            if progress.step % validate_every == 0 or progress.step == self._steps:
                self._validate(progress)
            if accelerator.is_main_process and progress.step % settings.save_every == 0:
                self.folder.save_state(optimizer, asdict(progress))
        for tracker in accelerator.trackers:
            tracker.finish()
        return progress.history

    def _step(self, model: nn.Module, optimizer: torch.optim.Optimizer, step: int) -> float:
        seeds = np.random.SeedSequence([self.settings.seed, step, self.accelerator.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        for group in optimizer.param_groups:
            group["lr"] = self._learning_rate(group["peak"], step)
        rate = optimizer.param_groups[0]["lr"]

        epoch, position = divmod(step, self._steps_per_epoch)
        batch = _batches(self.task.examples, self._steps_per_epoch, self.settings.seed, epoch)[position]
        parts = self.task.losses(model.train(), batch.tolist())
        own = torch.stack(list(parts.values()))
        means = self.accelerator.reduce(own.detach(), "mean")  # averaged over ranks, like the gradients
        loss = means.sum().item()
        if not math.isfinite(loss):
            raise ValueError(f"The loss is {loss} at step {step + 1}. Try a lower learning_rate.")
        self.accelerator.backward(own.sum())
        optimizer.step()
        optimizer.zero_grad()

        figures = {"loss": loss, **dict(zip(parts, means.tolist(), strict=True)), "learning_rate": rate}
        self.accelerator.log({f"train/{name}": value for name, value in figures.items()}, step + 1)
        return loss

    def _validate(self, progress: _Progress) -> None:
        self.task.model.eval()
        with torch.no_grad():
            figures = self.task.validate()
        self.accelerator.log({f"validation/{name}": value for name, value in figures.items()}, progress.step)
        loss = {"loss": float(np.mean(progress.losses))} if progress.losses else {}
        progress.history.append({"step": progress.step, **loss, **figures})
        progress.losses.clear()
        if self.accelerator.is_main_process:
            if best_of(progress.history) is progress.history[-1]:
                self.task.save(self.folder.path)
            self.on_validation(progress.history[-1])

    def _learning_rate(self, peak: float, step: int) -> float:
        if self.settings.schedule == "constant":
            return peak
        warm_up = min(1, (step + 1) / (_WARM_UP_SHARE * self._steps))
        return peak * warm_up * (1 + math.cos(math.pi * step / self._steps)) / 2

    @property
    def _steps_per_epoch(self) -> int:
        return math.ceil(self.task.examples / self.settings.batch_size)

    @property
    def _steps(self) -> int:
        return self.settings.max_steps or self.settings.epochs * self._steps_per_epoch


@lru_cache(maxsize=1)
def _batches(examples: int, count: int, seed: int, epoch: int) -> list[np.ndarray]:
    """Shuffle an epoch into near-equal batches, so that the last is not too small for a contrastive loss."""
    return np.array_split(np.random.default_rng([seed, epoch]).permutation(examples), count)
