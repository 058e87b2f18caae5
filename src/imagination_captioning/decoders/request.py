"""What the decoders are asked to write."""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Request:
    """The pipeline's parameters of the same names, which docs/caption.md describes."""

    style: str
    subject: str | None
    num_candidates: int
    num_return_sequences: int
    seed: int
    guidance: float
    max_new_tokens: int

    def samplers(self) -> list[Random]:
        """A random generator for each candidate, so that what it draws does not depend on the batch."""
        return [Random(f"{self.seed}/{number}") for number in range(self.num_candidates)]
