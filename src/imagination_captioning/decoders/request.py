"""What the decoders are asked to write."""

from dataclasses import dataclass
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

    def samplers(self) -> list[Random]:
        """Return one random generator per candidate, so that samples do not depend on the batch."""
        return [Random(f"{self.seed}/{number}") for number in range(self.num_candidates)]
