"""The negative samples of Tran and Okatani (2022), section 3.3, with the extra rules in their code."""

from collections.abc import Iterator, Sequence
from random import Random

from ...text.words import WORD
from ..records import Caption
from .donors import ClosestSubjects, Fakes, Parts, RandomSubjects, count_words, into_parts


def paper_fakes(rows: Sequence[Caption], rng: Random) -> Iterator[Fakes | None]:
    """Yield each row's three negative samples, or None for a row that has no suitable donor."""
    similes = into_parts(rows)
    long_subjects = RandomSubjects([simile for simile in similes if count_words(simile.subject) > 3], rng)
    any_subjects = RandomSubjects(similes, rng)  # the fallback for a small split with no usable long subject
    neighbours = ClosestSubjects(similes, rng)
    for simile in similes:
        subject_donor = long_subjects.find(simile.can_borrow_subject) or any_subjects.find(
            simile.can_borrow_subject
        )
        predicate_donor = neighbours.find(simile, simile.can_borrow_predicate)
        if subject_donor is None or predicate_donor is None:
            yield None
            continue
        yield Fakes(
            subject_failure=f"{subject_donor.row.subject} {simile.row.predicate}",
            predicate_failure=f"{simile.row.subject} {predicate_donor.row.predicate}",
            grammar_mistake=_without_last_words(simile, rng),
        )


def _without_last_words(simile: Parts, rng: Random) -> str:
    dropped = rng.randint(1, max(1, count_words(simile.predicate) // 2))
    last_kept = list(WORD.finditer(simile.row.caption))[-dropped - 1]
    return simile.row.caption[: last_kept.end()]
