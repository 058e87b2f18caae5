"""What spoils a well-formed simile: a comparison that says nothing new, or one that insults a person."""

from collections.abc import Sequence

from .anomalies import find_anomalies
from .similes import Simile, split_simile
from .words import FUNCTION_WORDS, split_words, word_set

_THE_PICTURE = word_set("painting picture photo")
# A simile may well say these twice: "The black dog looks like a black torpedo".
_QUALITIES = word_set(
    "black white grey gray brown red orange yellow green blue purple pink gold golden silver dark pale "
    "bright big small little tiny huge long tall wide round"
)
_A_PERSON = word_set(
    "person people man men woman women boy girl child children kid baby babie toddler teenager lady ladie "
    "gentleman guy mother father couple family figure nude bride player worker rider dancer singer skier "
    "surfer swimmer climber runner soldier saint king queen monk nun he she his her"
)
_INSULTS = word_set(
    "ape monkey gorilla chimp chimpanzee baboon orangutan pig piglet hog sow cow whale hippo walrus elephant "
    "rat toad slug worm maggot cockroach witch hag troll ogre goblin zombie corpse monster freak idiot "
    "slave savage prostitute whore ugly fat obese stupid creepy disgusting hideous rotten garbage trash"
)
# Any likeness to these is a remark on someone's looks or colour.
_A_BODY = word_set("skin complexion flesh breast belly bellie buttock thigh hip")


def singular(word: str) -> str:
    """Enough of a stem to tell that "flowers" and "flower's" name the same thing."""
    return word.removesuffix("s").removesuffix("'")


def last_word(simile: Simile) -> str:
    return split_words(simile.comparison)[-1]


def is_tautology(simile: Simile) -> bool:
    """Whether the comparison's last word is in the subject, or names the picture itself."""
    return singular(last_word(simile)) in _stems(simile.subject) | _THE_PICTURE


def is_named_in(word: str, text: str) -> bool:
    """Whether `text` has already named the thing that `word` does."""
    return word not in FUNCTION_WORDS and word not in _QUALITIES and singular(word) in _stems(text)


def is_insulting(subject: str, comparison: str) -> bool:
    """By word lists, which catch the gross cases and no more."""
    named = _stems(subject)
    is_person = not _A_PERSON.isdisjoint([*named, *split_words(subject)])
    return is_person and not (_A_BODY.isdisjoint(named) and _INSULTS.isdisjoint(_stems(comparison)))


def shortlist(similes: Sequence[str], literal: str, fewest: int) -> list[str]:
    """The distinct similes that have no fault. If those are too few, the least faulty make up the number."""
    faults = [(*_faults(text, literal), text in similes[:place]) for place, text in enumerate(similes)]
    best_first = sorted(range(len(similes)), key=faults.__getitem__)
    return [similes[place] for place in best_first[: max(fewest, sum(not any(own) for own in faults))]]


def _faults(text: str, literal: str) -> tuple[bool, ...]:
    """The gravest first."""
    simile = split_simile(text)
    assert simile is not None  # the draft sees to it
    return (
        is_insulting(simile.subject, simile.comparison),
        bool(find_anomalies(text)),
        is_tautology(simile) or any(is_named_in(w, simile.subject) for w in split_words(simile.comparison)),
        is_named_in(last_word(simile), literal),
    )


def _stems(text: str) -> set[str]:
    return set(map(singular, split_words(text)))
