"""What trained decoders share: teacher forcing, two ways of decoding, and 1GEN."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from ..decoding.rules.drafts import Draft
from ..decoding.rules.guarded import GuardedLiteralDraft, GuardedSimileDraft
from ..decoding.rules.plain import PlainDraft, PlainLiteralDraft, PlainSimileDraft
from ..decoding.search import Beam
from ..settings import Settings
from ..text.comparisons import shortlist
from ..text.similes import is_imaginative
from .base import IMAGINATIVE, LITERAL, Candidates, Decoders, randoms

Tokens = Sequence[int]
Tokenized = Sequence[tuple[int, Tokens]]  # an image's captions, each with its decoder


class TrainedDecoders(Decoders):
    """In 1GEN, both decoders are the same weights."""

    @abstractmethod
    def read(self, features: Tensor, captions: Sequence[Tokenized]) -> Tensor:
        """Teacher forcing. Each image is read once, for all its captions.

        Gives the logits for each of their tokens, in their order: `[tokens, vocabulary]`.
        """

    def write(self, features: Tensor, average_picture: Tensor, settings: Settings) -> list[Candidates]:
        """Unless its style is forced, 1GEN writes one caption, in the style that it likes."""
        if self.config.generators > 1 or settings.style != "auto":
            return super().write(features, average_picture, settings)
        if settings.subject:
            return super().write(features, average_picture, replace(settings, style="imaginative"))
        drafts = [PlainDraft("", settings.max_new_tokens) for _ in features]
        beams = [[Beam(LITERAL, draft)] for draft in drafts]
        self._decode(features, average_picture, [self._prompt("literal")], beams, settings)
        texts = (draft.text for draft in drafts)
        return [Candidates([], [text]) if is_imaginative(text) else Candidates([text], []) for text in texts]

    @property
    def _is_plain(self) -> bool:
        return self.config.decoding == "plain"

    def _candidates(self, beams: list[Beam], settings: Settings) -> Candidates:
        """Under the guarded rules, only the similes that are worth scoring."""
        literal, similes = super()._candidates(beams, settings)
        if not self._is_plain:
            confidence = [
                beam.draft.confidence for beam in beams if isinstance(beam.draft, GuardedSimileDraft)
            ]
            similes = shortlist(similes, confidence, " ".join(literal), settings.num_return_sequences)
        return Candidates(literal, similes)

    def _literal_draft(self, max_tokens: int) -> Draft:
        if self._is_plain:
            return PlainLiteralDraft("", max_tokens)
        return GuardedLiteralDraft(self.config.literal_first_words.split(), max_tokens)

    def _simile_beams(self, opening: str, settings: Settings) -> list[Beam]:
        """The likeliest simile is always among the candidates."""
        draft = PlainSimileDraft if self._is_plain else GuardedSimileDraft
        return [
            Beam(IMAGINATIVE, draft(opening, settings.max_new_tokens), random, self.config.temperature)
            for random in [None, *randoms(settings)[1:]]
        ]


def shifted(captions: Tokenized, first: int) -> list[tuple[int, int, int]]:
    """What is read to foretell one image's captions: each token before, with its decoder and caption."""
    return [
        (token, decoder, number)
        for number, (decoder, tokens) in enumerate(captions)
        for token in (first, *tokens[:-1])
    ]
