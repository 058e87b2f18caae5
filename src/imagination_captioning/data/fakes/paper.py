"""The fakes of Tran and Okatani (2022), section 3.3, with the rules that their code adds."""

from collections.abc import Iterator, Sequence
from random import Random

from ...text.words import WORD
from ..records import Caption
from .donors import ClosestSubjects, Fakes, Parts, RandomSubjects, count_words, into_parts


def paper_fakes(rows: Sequence[Caption], rng: Random) -> Iterator[Fakes | None]:
    """The fakes of each row, or None where no other image has anything to lend."""
    similes = into_parts(rows)
    long_subjects = RandomSubjects([simile for simile in similes if count_words(simile.subject) > 3], rng)
    any_subjects = RandomSubjects(similes, rng)  # for a small split that has no long subject to lend
    neighbours = ClosestSubjects(similes, rng)
    for simile in similes:
        stranger = long_subjects.find(simile.can_borrow_subject) or any_subjects.find(
            simile.can_borrow_subject
        )
        neighbour = neighbours.find(simile, simile.can_borrow_predicate)
        if stranger is None or neighbour is None:
            yield None
            continue
        yield Fakes(
            subject_failure=f"{stranger.row.subject} {simile.row.predicate}",
            predicate_failure=f"{simile.row.subject} {neighbour.row.predicate}",
            grammar_mistake=_without_last_words(simile, rng),
        )


def _without_last_words(simile: Parts, rng: Random) -> str:
    dropped = rng.randint(1, max(1, count_words(simile.predicate) // 2))
    last_kept = list(WORD.finditer(simile.row.caption))[-dropped - 1]
    return simile.row.caption[: last_kept.end()]
