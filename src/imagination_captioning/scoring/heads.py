"""CScorer's trained part (Tran and Okatani 2022, section 4): three small heads over a frozen dual encoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..backbones.caption_features import PREDICATE, SUBJECT, CaptionFeatures
from .configuration import ScorerConfig

_GRAMMAR_WIDTH = 96
_GRAMMAR_WINDOW = 3  # tokens


class Parts(NamedTuple):
    """The three parts of a score, each from 0 to 1 and all of one shape."""

    subject: Tensor
    predicate: Tensor
    penalty: Tensor

    def raw(self, gamma: float) -> Tensor:
        """Return the uncalibrated score, which the paper calls s."""
        return (self.subject + self.predicate) / 2 - gamma * self.penalty


class Readings(NamedTuple):
    """The heads' outputs for a batch of captions. They do not depend on any image."""

    subject: Tensor  # [captions, width]: unit vectors
    predicate: Tensor
    penalty_logit: Tensor  # [captions]

    def against(self, images: Tensor) -> Parts:
        """Score each caption against the image embedding in the same row of `images`, `[captions, width]`."""
        subject, predicate = (agreement((half * images).sum(-1)) for half in (self.subject, self.predicate))
        return Parts(subject, predicate, self.penalty_logit.sigmoid())


def agreement(cosine: Tensor) -> Tensor:
    """Rescale a cosine to the paper's range, 0 to 1."""
    return (cosine + 1) / 2


class ScorerHeads(nn.Module):
    def __init__(self, config: ScorerConfig) -> None:
        super().__init__()
        self.config = config
        roles = ([], [SUBJECT | PREDICATE], [SUBJECT, PREDICATE], [SUBJECT, PREDICATE])[config.heads]
        self.halves = nn.ModuleList(AlignmentHead(config, role) for role in roles)
        penalty = TokenPenaltyHead if config.token_states else PooledPenaltyHead
        self.penalty = penalty(config) if config.heads == 3 else None

    def forward(self, captions: CaptionFeatures) -> Readings:
        halves = [head(captions) for head in self.halves] or [captions.embedding]
        if self.penalty is None:
            return Readings(halves[0], halves[-1], torch.full_like(captions.embedding[:, 0], -torch.inf))
        return Readings(halves[0], halves[-1], self.penalty(captions))


class AlignmentHead(nn.Module):
    """Embeds a caption's subject or predicate (its `role`) as a unit vector in the image embedding space."""

    def __init__(self, config: ScorerConfig, role: int) -> None:
        super().__init__()
        self.config = config
        self.role = role
        inputs = config.width + config.token_states * config.state_width
        self.layers = _perceptron(inputs, config.hidden_size, config.width, config.dropout)
        if config.residual:  # so that training starts from the backbone's own cosine
            for weight in self.layers[-1].parameters():
                nn.init.zeros_(weight)

    def forward(self, captions: CaptionFeatures) -> Tensor:
        inputs = captions.embedding
        if self.config.token_states:
            # Scale the unit vector up, so that its entries are about 1 in size like those of the states.
            inputs = torch.cat([inputs * self.config.width**0.5, captions.mean_state(self.role)], dim=-1)
        output = self.layers(inputs)
        if self.config.residual:
            output = captions.embedding + output / self.config.width**0.5
        return nn.functional.normalize(output, dim=-1)


class PooledPenaltyHead(nn.Module):
    """The paper's grammar head, which predicts the logit of a mistake from the caption's embedding."""

    def __init__(self, config: ScorerConfig) -> None:
        super().__init__()
        self.layers = _perceptron(config.width, config.hidden_size, 1, config.dropout)

    def forward(self, captions: CaptionFeatures) -> Tensor:
        return self.layers(captions.embedding)[:, 0]


class TokenPenaltyHead(nn.Module):
    """A grammar head that predicts the logit of a mistake in each window of tokens.

    The caption's logit is their log-sum-exp, a soft maximum, so the worst window dominates.
    """

    def __init__(self, config: ScorerConfig) -> None:
        super().__init__()
        self.narrow = nn.Linear(config.state_width, _GRAMMAR_WIDTH)
        self.window = nn.Conv1d(_GRAMMAR_WIDTH, _GRAMMAR_WIDTH, _GRAMMAR_WINDOW, padding="same")
        self.activate = nn.Sequential(nn.GELU(), nn.Dropout(config.dropout))
        self.verdict = nn.Linear(_GRAMMAR_WIDTH, 1)
        # A caption of about twenty tokens then starts at a probability of 0.5, since log(20) is about 3.
        nn.init.constant_(self.verdict.bias, -3)

    def forward(self, captions: CaptionFeatures) -> Tensor:
        is_token = captions.roles.bool()  # [captions, tokens]
        narrowed = self.activate(self.narrow(captions.states[is_token]))
        tokens = narrowed.new_zeros(*is_token.shape, _GRAMMAR_WIDTH)  # padding stays zero
        tokens[is_token] = narrowed
        verdicts = self.verdict(self.activate(self.window(tokens.mT).mT))[..., 0]
        return verdicts.masked_fill(~is_token, -torch.inf).logsumexp(1)


def _perceptron(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )
