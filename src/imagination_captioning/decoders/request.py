"""What the decoders are asked to write."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random


@dataclass(frozen=True)
class Request:
    """The decoders' share of the pipeline's parameters, which docs/caption.md describes."""

    style: str
    subject: str | None
    num_candidates: int
    num_return_sequences: int
    seed: int
    guidance: float
    max_new_tokens: int
    topic: str | None = field(default=None, kw_only=True)
    # True for the model's own bank, a table's path to add that to it, or False for no bank.
    likenesses: str | bool = field(default=False, kw_only=True)

    @property
    def opening(self) -> str:
        """The words with which the user wants each simile to start."""
        return " ".join((self.subject or "").split()).rstrip(" .,;:!?")

    @property
    def table(self) -> Path | None:
        """The user's own table of likenesses."""
        return Path(self.likenesses).expanduser() if isinstance(self.likenesses, str) else None

    @property
    def num_spares(self) -> int:
        """How many captions are written after the candidates, only to make up `num_return_sequences`.

        A spare never comes first, so asking for more results does not change the best one.
        """
        bank_has_plenty = self.likenesses and self.style != "literal"
        return 0 if bank_has_plenty else max(0, self.num_return_sequences - self.num_candidates)

    def samplers(self) -> list[Random]:
        """Return one random generator per candidate, so that samples do not depend on the batch."""
        return self._samplers(range(self.num_candidates))

    def spare_samplers(self) -> list[Random]:
        return self._samplers(range(self.num_candidates, self.num_candidates + self.num_spares))

    def _samplers(self, numbers: range) -> list[Random]:
        return [Random(f"{self.seed}/{number}") for number in numbers]
