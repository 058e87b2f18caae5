"""The aptness judge's trained part: a small network that weighs the evidence about a simile."""

import torch
from torch import Tensor, nn

from .configuration import AptnessConfig
from .evidence import MEASURES, Evidence

GOOD, PASSABLE = range(2)  # the columns of the network's output
_SMALLEST_SPREAD = 1e-3  # for a measure that never varies in training


class AptnessNetwork(nn.Module):
    def __init__(self, config: AptnessConfig) -> None:
        super().__init__()
        self.config = config
        # Set from the training data before training. They are parameters, since checkpoints hold no buffers.
        self.landmarks = nn.Parameter(torch.zeros(config.landmarks, config.width), requires_grad=False)
        self.centres = nn.Parameter(torch.zeros(MEASURES), requires_grad=False)
        self.spreads = nn.Parameter(torch.ones(MEASURES), requires_grad=False)

        self.from_measures = nn.Linear(MEASURES, config.hidden_size)
        self.from_vectors = nn.Linear(
            2 * (config.meaning_width + config.width), config.hidden_size, bias=False
        )
        self.dropout = nn.Dropout(config.dropout)
        self.verdict = nn.Sequential(nn.GELU(), nn.Dropout(config.dropout), nn.Linear(config.hidden_size, 2))

    @torch.no_grad()
    def initialise(self, landmarks: Tensor, training: Evidence) -> None:
        self.landmarks.copy_(landmarks)
        self.centres.copy_(training.measures.mean(0))
        self.spreads.copy_(training.measures.std(0, correction=0).clamp(min=_SMALLEST_SPREAD))

    def forward(self, evidence: Evidence) -> Tensor:
        """Return the logits that each simile is good, and that it is at least passable: `[claims, 2]`."""
        measures, meanings, appearances, image = (each.to(self.centres) for each in evidence)
        hidden = self.from_measures((measures - self.centres) / self.spreads)
        vectors = torch.cat([meanings.flatten(1), appearances, image], 1)
        return self.verdict(hidden + self.from_vectors(self.dropout(vectors)))
