"""What spoils a well-formed simile: a comparison that says nothing new, insults a person, or is a guess."""

from collections.abc import Sequence
from itertools import takewhile

from .anomalies import find_anomalies
from .similes import Simile, split_simile, takes_a_clause
from .words import FUNCTION_WORDS, split_words, word_set

_THE_IMAGE = word_set("painting picture photo")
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
_A_FIGURE = _A_PERSON | word_set("dog puppy puppie crowd hiker cyclist biker skater skateboarder snowboarder")
_INSULTS = word_set(
    "ape monkey gorilla chimp chimpanzee baboon orangutan pig piglet hog sow cow whale hippo walrus elephant "
    "rat toad slug worm maggot cockroach witch hag troll ogre goblin zombie corpse monster freak idiot "
    "slave savage prostitute whore ugly fat obese stupid creepy disgusting hideous rotten garbage trash"
)
# Any likeness to these is a remark on someone's looks or colour.
_A_BODY = word_set("skin complexion flesh breast belly bellie buttock thigh hip")
# People liken these kindly, but from the decoder it is "The face looks like a slice of cheese".
_A_FACE = word_set("face nose lip cheek chin")
_STOCK = word_set("bell scissor")  # each was offered for one validation image in seven, whatever it showed
_MIN_CONFIDENCE_SHARE = 0.25  # of the surest candidate's chance


def singular(word: str) -> str:
    """Enough of a stem to tell that "flowers" and "flower's" name the same thing."""
    return word.removesuffix("s").removesuffix("'")


def last_word(simile: Simile) -> str:
    return split_words(simile.comparison)[-1]


def is_tautology(simile: Simile) -> bool:
    """Whether the comparison's last word is in the subject, or names the image itself."""
    return singular(last_word(simile)) in _stems(simile.subject) | _THE_IMAGE


def is_named_in(word: str, text: str) -> bool:
    """Whether `text` has already named the thing that `word` does."""
    return word not in FUNCTION_WORDS and word not in _QUALITIES and singular(word) in _stems(text)


def is_insulting(subject: str, comparison: str) -> bool:
    """By word lists, which catch the gross cases and no more."""
    is_harmless = _A_BODY.isdisjoint(_stems(subject)) and _INSULTS.isdisjoint(_stems(comparison))
    return _names_a_person(subject) and not is_harmless


def shortlist(similes: Sequence[str], confidence: Sequence[float], literal: str, fewest: int) -> list[str]:
    """The distinct similes that have no fault. If those are too few, the least faulty make up the number.

    It is a fault, too, if the decoder was far less sure of a comparison than of the best of the others.
    The scorer is good at telling whether a subject is there, and the decoder at whether a likeness holds.
    """
    worded = [_faults(text, literal) for text in similes]
    fewest_faults = min(worded, default=())
    highest = max(
        (sure for sure, own in zip(confidence, worded, strict=True) if own == fewest_faults), default=0
    )
    faults = [
        (*worded[place], confidence[place] < highest * _MIN_CONFIDENCE_SHARE, text in similes[:place])
        for place, text in enumerate(similes)
    ]
    best_first = sorted(range(len(similes)), key=faults.__getitem__)
    return [similes[place] for place in best_first[: max(fewest, sum(not any(own) for own in faults))]]


def _faults(text: str, literal: str) -> tuple[bool, ...]:
    """The gravest first."""
    simile = split_simile(text)
    assert simile is not None  # the draft sees to it
    compared_to = split_words(simile.comparison)
    return (
        is_insulting(simile.subject, simile.comparison),
        _names_a_person(simile.subject) and not _A_FACE.isdisjoint(_stems(simile.subject)),
        bool(find_anomalies(text)),
        is_tautology(simile) or any(is_named_in(word, simile.subject) for word in compared_to),
        any(is_named_in(word, literal) for word in compared_to),
        # These mostly retell the action, for which the scorer puts them above a real likeness.
        takes_a_clause(simile.keyword),
        _is_a_whole_figure(simile.subject),
        singular(last_word(simile)) in _STOCK,
    )


def _names_a_person(subject: str) -> bool:
    return not _A_PERSON.isdisjoint([*_stems(subject), *split_words(subject)])


def _is_a_whole_figure(subject: str) -> bool:
    """As "The boy in red" is, and "The boy's red hat" is not. It has no one shape or colour to liken."""
    opening = takewhile(lambda word: word not in FUNCTION_WORDS, subject.lower().split()[1:])
    named = next((word for word in opening if singular(word) in _A_FIGURE), None)
    return named is not None and "'" not in named


def _stems(text: str) -> set[str]:
    return set(map(singular, split_words(text)))
