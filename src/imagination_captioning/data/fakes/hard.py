""" "Hard" negative samples, which length, capitals, final punctuation and verb agreement do not reveal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Generic, NamedTuple, TypeVar

from ...text.lexicon import FUNCTION_WORDS
from ...text.words import split_words, word_set
from ..records import Caption
from .donors import ClosestSubjects, Fakes, Parts, RandomSubjects, count_words, into_parts
from .mistakes import cut, scramble, stutter

Group = TypeVar("Group")

_SINGULAR = word_set("looks is seems feels reminds")
_PLURAL = word_set("look are seem remind resemble")
# Words that don't make a subject wrong: "this painting" is true of every image, whereas "she" is not.
_NAMES_NOTHING = (FUNCTION_WORDS - word_set("he she they")) | word_set(
    "painting picture photo image piece scene art artwork work drawing "
    "just almost really kind sort also makes it's that's"
)
_STOPS = ".!? "


def hard_fakes(rows: Sequence[Caption], rng: Random) -> list[Fakes | None]:
    """Return each row's three negative samples, or None for a row that has no suitable donor."""
    similes = into_parts(rows)
    subjects = _DonorGroups(similes, _subject_shape, partial(RandomSubjects, rng=rng))
    predicates = _DonorGroups(similes, _predicate_shape, partial(ClosestSubjects, rng=rng))
    kinds = (
        _balanced(similes, partial(_subject_failure, subjects), rng),
        _balanced(similes, partial(_predicate_failure, predicates), rng),
        _balanced(similes, partial(_grammar_mistake, rng), rng),
    )
    return [Fakes(*three) if all(three) else None for three in zip(*kinds, strict=True)]


def _balanced(similes: list[Parts], make: Callable[[Parts, int], str], rng: Random) -> list[str]:
    """Make one negative sample per simile, aiming for as many longer than their caption as shorter.

    `make(simile, sign)` tries for a shorter (-1), equally long (0) or longer (1) one, and returns "" if it
    fails.
    """

    def sign_of(fake: str, simile: Parts) -> int:
        return _sign(len(split_words(fake)) - simile.length) if fake else 0

    fakes = [make(simile, 0) for simile in similes]
    signs = list(map(sign_of, fakes, similes))
    surplus = sum(signs)
    for index in rng.sample(range(len(similes)), len(similes)):
        if not surplus:
            break
        wanted = signs[index] - _sign(surplus)
        if abs(wanted) <= 1 and (fake := make(similes[index], wanted)):
            change = sign_of(fake, similes[index]) - signs[index]
            if abs(surplus + change) < abs(surplus):
                fakes[index], surplus = fake, surplus + change
    return fakes


class _Shape(NamedTuple):
    """The properties that a new subject or predicate must share with the old one to hide the swap."""

    length: int
    verb_form: str
    loose_marks: int  # punctuation between spaces, as in Flickr, which many tokenizers count as words


class _DonorGroups(Generic[Group]):
    """Donors, grouped by the shape of the subject or predicate that they provide."""

    def __init__(
        self,
        similes: list[Parts],
        shape: Callable[[Parts], _Shape],
        make_group: Callable[[list[Parts]], Group],
    ) -> None:
        donors = defaultdict(list)
        for simile in similes:
            donors[shape(simile)].append(simile)
        self._groups = {key: make_group(group) for key, group in donors.items()}
        self._orders: dict[tuple[_Shape, int], list[Group]] = {}

    def best_first(self, own: _Shape, sign: int) -> list[Group]:
        """Return the groups, those of the length that `sign` asks for first, then by closeness to `own`."""

        def misfit(shape: _Shape) -> tuple[int, int]:
            longer = shape.length - own.length
            unlike = 6 * (shape.verb_form != own.verb_form) + 3 * (shape.loose_marks != own.loose_marks)
            return abs(_sign(longer) - sign), abs(longer) + unlike

        if (own, sign) not in self._orders:
            self._orders[own, sign] = [self._groups[shape] for shape in sorted(self._groups, key=misfit)]
        return self._orders[own, sign]


def _subject_shape(simile: Parts) -> _Shape:
    length = count_words(simile.subject)
    return _Shape(length, _verb_form(simile), count_words(simile.row.subject) - length)


def _predicate_shape(simile: Parts) -> _Shape:
    length = count_words(simile.predicate)
    return _Shape(length, _verb_form(simile), count_words(simile.row.predicate.rstrip(_STOPS)) - length)


def _subject_failure(groups: _DonorGroups[RandomSubjects], simile: Parts, sign: int) -> str:
    own_words = {*simile.subject.split(), *simile.predicate.split()}

    def names_something_else(donor: Parts) -> bool:
        is_new = (word not in own_words and word not in _NAMES_NOTHING for word in donor.subject.split())
        return any(is_new) and simile.can_borrow_subject(donor)

    shape = _subject_shape(simile) if simile.row.has_subject else _Shape(0, _verb_form(simile), 0)
    for accept in (names_something_else, simile.can_borrow_subject):
        for group in groups.best_first(shape, sign):
            if donor := group.find(accept):
                return _match_style(f"{donor.row.subject} {simile.row.predicate}", like=simile.row.caption)
    return ""


def _predicate_failure(groups: _DonorGroups[ClosestSubjects], simile: Parts, sign: int) -> str:
    subject = simile.row.subject if simile.row.has_subject else ""
    own_comparison = simile.predicate.removeprefix(simile.row.keyword)

    def compares_to_something_else(donor: Parts) -> bool:
        differs = donor.predicate.removeprefix(donor.row.keyword) != own_comparison
        return differs and simile.can_borrow_predicate(donor)

    for group in groups.best_first(_predicate_shape(simile), sign):
        if donor := group.find(simile, compares_to_something_else):
            return _match_style(f"{subject} {donor.row.predicate}".lstrip(), like=simile.row.caption)
    return ""


def _grammar_mistake(rng: Random, simile: Parts, sign: int) -> str:
    """Break the simile's grammar. For sign 0 any mistake will do, since cuts and stutters cancel out."""
    ways = (cut, scramble, stutter)
    first = ways[sign + 1] if sign else rng.choice(ways)
    row = simile.row
    body = row.caption.rstrip(_STOPS)
    start = len(row.caption[: len(row.caption) - len(row.predicate) + 1].split()) - 1
    keyword = range(start, start + count_words(row.keyword))
    broken = next(filter(None, (way(body.split(), keyword, rng) for way in (first, scramble, stutter))))
    return " ".join(broken) + row.caption[len(body) :]


def _match_style(fake: str, like: str) -> str:
    """Return `fake` with the capitalisation and final punctuation of the real caption, `like`."""
    ending = like[len(like.rstrip(_STOPS)) :]
    fake = fake.rstrip(_STOPS) + ending
    if like.islower():
        return fake.lower()
    return (fake[0].lower() if like[0].islower() else fake[0].upper()) + fake[1:]


def _verb_form(simile: Parts) -> str:
    """Classify the verb by the subjects that it agrees with: "the tree looks", "the trees look", "I feel"."""
    verb = simile.row.keyword.split()[0]
    return "singular" if verb in _SINGULAR else "plural" if verb in _PLURAL else verb


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
