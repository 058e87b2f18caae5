import pytest

from imagination_captioning.decoding.rules.guarded import GuardedSimileDraft
from imagination_captioning.decoding.rules.zero_shot import ZeroShotSimileDraft
from imagination_captioning.scoring.aptness.claims import sound_claim
from imagination_captioning.text import people
from imagination_captioning.text.insults import (
    BODY_PARTS,
    INSULTING_ADJECTIVES,
    INSULTING_NOUNS,
    is_insulting,
)

LISTED_PEOPLE = people.BY_AGE_OR_TIE + people.BY_RANK_OR_FAITH + people.BY_WORK + people.BY_PASTIME
IRREGULAR = {
    "gentleman": "gentlemen", "caveman": "cavemen", "wife": "wives", "passerby": "passersby",
    "louse": "lice", "ox": "oxen", "hero": "heroes",
}  # fmt: skip


def forms_of(noun):
    """Spelt out here, so that a hole in the package's inflection cannot hide itself."""
    if noun in IRREGULAR:
        plural = IRREGULAR[noun]
    elif noun[-1] == "y" and noun[-2] not in "aeiou":
        plural = noun[:-1] + "ies"
    else:
        plural = noun + ("es" if noun.endswith(("s", "ch", "sh", "x")) else "s")
    return noun, plural, f"{noun}'s", f"{noun}\u2019s", plural.title()


def passed(similes):
    return [simile for simile in similes if not is_insulting(*simile)]


def test_every_person_is_protected_in_every_form():
    forms = [form for noun in LISTED_PEOPLE.split() for form in forms_of(noun)]
    forms += [
        *people.PLAIN_PEOPLE,
        *people.PRONOUNS_FOR_PEOPLE,
        "men",
        "women",
        "people",
        "children",
        "ladies",
    ]
    assert passed((f"The {form}", "a pig") for form in forms) == []


def test_every_insult_is_refused_in_every_form():
    forms = [form for noun in INSULTING_NOUNS.split() for form in forms_of(noun)]
    assert passed(("The man", f"old {form}") for form in [*forms, *INSULTING_ADJECTIVES]) == []


def test_every_body_part_and_unkind_adjective_is_refused_in_a_subject():
    forms = [form for noun in BODY_PARTS.split() for form in forms_of(noun)]
    assert passed((f"Her {form}", "a drum") for form in forms) == []
    assert passed((f"The {word} man", "a drum") for word in INSULTING_ADJECTIVES) == []


INSULTS = [
    ("The man", "a walrus"),
    ("The women", "witches"),
    ("The cyclist", "a monkey"),
    ("The female", "a pig"),
    ("The fisherwomen", "hippopotamuses"),
    ("The schoolchildren", "lice"),
    ("The electrician's hands", "a gorilla's"),
    ("The shopkeeper", "an ape-like"),
    ("The mother-in-law", "a toad"),
    ("Their faces", "pigs"),
]
HARMLESS = [
    ("The grey rock", "a whale"),
    ("The tower in the mist", "a troll"),
    ("The wasp's abdomen", "a slug"),
    ("The seals with their pups", "slugs"),
    ("The peach's skin", "velvet"),
    ("The man on an elephant", "a pigeon"),
]
CASES = [*((*simile, True) for simile in INSULTS), *((*simile, False) for simile in HARMLESS)]


@pytest.mark.parametrize(("subject", "comparison", "is_refused"), CASES)
def test_the_bank_and_both_kinds_of_decoder_refuse_the_same_similes(subject, comparison, is_refused):
    assert (sound_claim(f"{subject} looks like {comparison}.") is None) == is_refused
    opening, _, last = f"{subject} looks like {comparison}".rpartition(" ")
    for kind in (GuardedSimileDraft, ZeroShotSimileDraft):
        assert kind(opening, 30).allows(f" {last}") != is_refused


@pytest.mark.parametrize("kind", [GuardedSimileDraft, ZeroShotSimileDraft])
def test_a_decoder_adds_no_insult_to_a_subject_and_none_to_the_users_own(kind):
    assert not kind("The nurse's", 30).allows(" skin")
    given = kind("The nurse's skin looks like a", 30)
    assert (given.allows(" peach"), given.allows(" toad")) == (True, False)
