"""Tell whether a simile demeans a person. Every captioner's rules and the aptness judge ask here."""

from .inflection import bare_words, noun_forms
from .people import names_a_person
from .similes import find_keyword
from .words import word_set

# A person may be beside one of these, but is not compared to it.
INSULTING_NOUNS = """
    ape monkey gorilla chimp chimpanzee baboon orangutan macaque gibbon bonobo mandrill primate pig piglet
    hog sow swine boar warthog cow heifer ox whale hippo hippopotamus walrus manatee elephant rhino
    rhinoceros donkey mule jackass hyena bitch rat vermin toad slug worm maggot cockroach louse leech parasite
    witch hag crone troll ogre ogress goblin gargoyle zombie corpse monster freak idiot moron imbecile
    lunatic savage caveman neanderthal slave prostitute whore slut garbage trash turd
"""
# These are unkind on either side of the keyword.
INSULTING_ADJECTIVES = word_set(
    "ugly uglier ugliest fat fatter fattest obese flabby stupid dumb creepy disgusting hideous repulsive "
    "grotesque rotten"
)
# Any simile about these is a remark on someone's looks or colour.
BODY_PARTS = "skin complexion flesh breast bosom cleavage belly tummy paunch buttock thigh hip crotch"

_INSULT_OF_FORM = {form: noun for noun in INSULTING_NOUNS.split() for form in noun_forms(noun)} | {
    adjective: adjective for adjective in INSULTING_ADJECTIVES
}
_NEVER_IN_A_SUBJECT = noun_forms(BODY_PARTS) | INSULTING_ADJECTIVES


def is_insulting(subject: str, comparison: str) -> bool:
    """Whether a simile demeans a person. Word lists catch only blatant cases."""
    return bool(_offences(subject, comparison))


def adds_an_insult(draft: str, longer: str) -> bool:
    """Whether a simile in progress gains an insult. One in the user's own opening has to be let through."""
    return bool(_offences(*_sides(longer)) - _offences(*_sides(draft)))


def insults_in(text: str) -> set[str]:
    """Return the insults that `text` has, in the singular."""
    return {_INSULT_OF_FORM[word] for word in bare_words(text) if word in _INSULT_OF_FORM}


def _offences(subject: str, comparison: str) -> frozenset[str]:
    words = _NEVER_IN_A_SUBJECT.intersection(bare_words(subject)) | insults_in(comparison)
    return words if words and names_a_person(subject) else frozenset()


def _sides(text: str) -> tuple[str, str]:
    start, end = find_keyword(text) or (len(text), len(text))
    return text[:start], text[end:]
