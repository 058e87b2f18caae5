"""Order an image's candidate similes so that the alternatives to the best one really differ from it."""

from collections.abc import Iterator, Sequence

from torch import Tensor

from ..scoring.aptness.claims import Claim
from ..text.noun_phrases import head_noun
from ..text.words import singular

# The cosines above which two phrases mean much the same.
_SAME_SUBJECT, _SAME_COMPARISON = 0.8, 0.7


def varied(
    order: Sequence[int], claims: Sequence[Claim], subjects: Tensor, comparisons: Tensor
) -> Iterator[int]:
    """Yield all of `order`: first what is new in both its parts, then new comparisons, then the rest.

    Similes about one subject tend to fail together, so another subject is the more useful alternative.
    `subjects` and `comparisons` are the claims' meanings.
    """
    chosen: list[int] = []
    nouns = [singular(head_noun(claim.comparison)) for claim in claims]

    def has_new_comparison(index: int) -> bool:
        is_near = (comparisons[chosen] @ comparisons[index] > _SAME_COMPARISON).any()
        return not is_near and all(nouns[each] != nouns[index] for each in chosen)

    def is_all_new(index: int) -> bool:
        return has_new_comparison(index) and not (subjects[chosen] @ subjects[index] > _SAME_SUBJECT).any()

    for is_wanted in (is_all_new, has_new_comparison, lambda _: True):
        for index in order:
            if index not in chosen and is_wanted(index):
                chosen.append(index)
                yield index
