"""The tokens that a caption may hold, and their text."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from .drafts import PIECE, STOP
from .trunk import Trunk


class Vocabulary:
    def __init__(self, trunk: Trunk) -> None:
        texts = trunk.tokenizer.batch_decode([[token] for token in range(len(trunk.tokenizer))])
        self.pieces = {
            token: text for token, text in enumerate(texts) if PIECE.fullmatch(text) or text == STOP
        }
        self._tokens = {text: token for token, text in self.pieces.items()}
        self._stops = [trunk.end_token, *(token for token, text in enumerate(texts) if text in (STOP, "!"))]
        self._unusable = torch.ones(trunk.head.out_features, dtype=torch.bool)
        self._unusable[list(self.pieces)] = False

    def log_chances(self, logits: Tensor) -> Tensor:
        """Log-probabilities on the CPU. Every way to end counts as a stop, and unusable tokens get -inf."""
        log_chances = logits.float().log_softmax(-1).cpu()
        log_chances[..., self._tokens[STOP]] = log_chances[..., self._stops].logsumexp(-1)
        return log_chances.masked_fill_(self._unusable, -math.inf)

    def find(self, pieces: Iterable[str]) -> list[int]:
        """The tokens of those pieces that are one token each."""
        return [self._tokens[piece] for piece in pieces if piece in self._tokens]
