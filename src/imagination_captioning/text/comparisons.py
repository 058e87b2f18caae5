"""Filter out similes that are well formed but say nothing new, insult a person, or are only a guess."""

from collections.abc import Sequence
from itertools import takewhile

from .anomalies import find_anomalies
from .avoided_words import AvoidedWords
from .insults import is_insulting
from .lexicon import FIGURES, FUNCTION_WORDS, IMAGE_NOUNS, QUALITIES
from .people import names_a_person
from .similes import Simile, split_simile, takes_a_clause
from .words import singular, split_words

_MIN_CONFIDENCE_SHARE = 0.25  # a comparison needs this fraction of the best one's probability


def last_word(simile: Simile) -> str:
    return split_words(simile.comparison)[-1]


def is_tautology(simile: Simile) -> bool:
    """Whether the comparison's last word is in the subject, or names the image itself."""
    return singular(last_word(simile)) in _stems(simile.subject) | IMAGE_NOUNS


def is_named_in(word: str, text: str) -> bool:
    """Whether `text` already mentions what `word` names. Function words and qualities don't count."""
    return word not in FUNCTION_WORDS and word not in QUALITIES and singular(word) in _stems(text)


def shortlist(
    similes: Sequence[str], confidence: Sequence[float], literal: str, fewest: int, avoided: AvoidedWords
) -> list[str]:
    """Return the distinct similes that have no fault, topped up to `fewest` with the least faulty.

    `confidence` is the decoder's probability of each comparison, and one far below the best is a fault too.
    That is because the scorer is good at judging subjects, but the decoder is better at comparisons.
    """
    in_wording = [_faults(text, literal, avoided) for text in similes]
    fewest_faults = min(in_wording, default=())
    # The highest confidence among the similes with the best wording.
    highest = max(
        (
            probability
            for probability, own in zip(confidence, in_wording, strict=True)
            if own == fewest_faults
        ),
        default=0,
    )
    # Add the two mildest faults: low confidence, and duplicating an earlier simile.
    faults = [
        (*in_wording[index], confidence[index] < highest * _MIN_CONFIDENCE_SHARE, text in similes[:index])
        for index, text in enumerate(similes)
    ]
    best_first = sorted(range(len(similes)), key=faults.__getitem__)
    return [similes[index] for index in best_first[: max(fewest, sum(not any(own) for own in faults))]]


def _faults(text: str, literal: str, avoided: AvoidedWords) -> tuple[bool, ...]:
    """Return a flag for each fault, the most serious first, so that the tuples sort from best to worst."""
    simile = split_simile(text)
    assert simile is not None  # a simile draft cannot end without a keyword and a comparison
    compared_to = split_words(simile.comparison)
    return (
        is_insulting(simile.subject, simile.comparison),
        names_a_person(simile.subject) and not avoided.face_parts.isdisjoint(_stems(simile.subject)),
        bool(find_anomalies(text)),
        is_tautology(simile) or any(is_named_in(word, simile.subject) for word in compared_to),
        any(is_named_in(word, literal) for word in compared_to),
        # "As if" mostly retells the action, which the scorer would rank above a real comparison.
        takes_a_clause(simile.keyword),
        _is_a_whole_figure(simile.subject),
        singular(last_word(simile)) in avoided.stock_comparisons,
    )


def _is_a_whole_figure(subject: str) -> bool:
    """Whether the subject is a whole person or dog: "The boy in red", but not "The boy's red hat"."""
    opening = takewhile(lambda word: word not in FUNCTION_WORDS, subject.lower().split()[1:])
    named = next((word for word in opening if singular(word) in FIGURES), None)
    return named is not None and "'" not in named


def _stems(text: str) -> set[str]:
    return set(map(singular, split_words(text)))
