"""How likely a comparison is to belong to a topic, such as "food"."""

from torch import Tensor, nn

from .search import Search

_EXAMPLE_SHARE = 0.004  # of the bank's comparisons
# In standard deviations of the cosines of all the bank's comparisons, so that they suit any topic.
_BOUNDARY, _SOFTNESS = 2.4, 0.3


class Topic:
    def __init__(self, words: str, search: Search) -> None:
        bank, (named,) = search.bank, search.meanings([words])
        known = bank.meanings.directions(slice(len(bank.subjects), None))
        # "Food" is far from "a waffle" in meaning, but the comparisons that are nearest to it are not.
        examples = known[(known @ named).topk(max(1, int(_EXAMPLE_SHARE * len(known)))).indices]
        self._direction = named + nn.functional.normalize(examples.mean(0), dim=0)
        cosines = known @ self._direction
        self._mean, self._spread = cosines.mean(), cosines.std(correction=0) + 1e-6

    def log_probabilities(self, comparisons: Tensor) -> Tensor:
        """It levels off within the topic, so that the judge decides among the comparisons there."""
        deviations = (comparisons @ self._direction - self._mean) / self._spread
        return nn.functional.logsigmoid((deviations - _BOUNDARY) / _SOFTNESS)
