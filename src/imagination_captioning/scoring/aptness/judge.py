"""The aptness judge: it reads a simile as a claim, gathers evidence from the bank, and weighs it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor

from ...backbones.batches import batched
from ...backbones.progress import Track, untracked
from ...likenesses.bank import Bank
from ...likenesses.search import Search, Sighting
from ...likenesses.table import Likeness, read_likenesses
from ..judge import FeatureSource, Judge
from .claims import Claim, sound_claim
from .evidence import gather_evidence
from .network import GOOD, PASSABLE, AptnessNetwork

_CLAIMS_AT_ONCE = 256


class AptnessJudge(Judge):
    """Its details are "score", the probability that a simile is good, and "passable", that it is no worse."""

    def __init__(self, encoder: FeatureSource, network: AptnessNetwork, bank: Bank) -> None:
        super().__init__(encoder)
        self.network, self.bank = network, bank
        self._latest_table: tuple[list[Likeness], Search] | None = None

    @cached_property
    def search(self) -> Search:
        return Search(self.bank, self.network.landmarks.detach().cpu())

    def search_with(self, table: Path | None) -> Search:
        """Return a search of the bank and a user's table, which is embedded again only if it has changed."""
        if table is None:
            return self.search
        own, latest = read_likenesses(table), self._latest_table
        if latest is None or latest[0] != own:
            latest = self._latest_table = own, Search(self.bank.with_first(own), self.search.landmarks)
        return latest[1]

    def weigh(self, search: Search, sighting: Sighting, claims: Sequence[Claim]) -> Tensor:
        """Return the network's logits for claims about one image: `[claims, 2]`."""
        evidence = (gather_evidence(search, sighting, batch) for batch in batched(claims, _CLAIMS_AT_ONCE))
        return torch.cat([self.network(each).cpu() for each in evidence])

    @torch.inference_mode()
    def details(
        self,
        captions: Sequence[str],
        image_of: Callable[[int], Tensor],
        batch_size: int,
        track: Track = untracked,
    ) -> dict[str, Tensor]:
        claims = {index: claim for index, text in enumerate(captions) if (claim := sound_claim(text))}
        probabilities = torch.zeros(len(captions), 2, dtype=torch.float64)
        # An image's similes usually come together, and then share one search.
        for _, group in groupby(
            track(claims, len(claims), "Similes"), lambda index: image_of(index).tolist()
        ):
            indices = list(group)
            sighting = self.search.sight(image_of(indices[0]).to("cpu", torch.float32))
            logits = self.weigh(self.search, sighting, [claims[index] for index in indices])
            probabilities[indices] = logits.double().sigmoid()
        return {"score": probabilities[:, GOOD], "passable": probabilities[:, [GOOD, PASSABLE]].amax(1)}
