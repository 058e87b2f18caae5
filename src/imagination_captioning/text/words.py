"""What a word is, and the closed classes of English words that the caption rules share."""

import re

# Hyphens and apostrophes bind, so "look-alike" and "dog's" are one word each.
WORD = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set(
    "this that these those my your his her its our their some any each every another other several many "
    "few both all no such"
)
NUMBERS = word_set("one two three four five six seven eight nine ten")
CONJUNCTIONS = word_set("and or but nor so because while whereas although though if when where than whether")
PREPOSITIONS = word_set(
    "about above across after against along alongside amid among around as at atop before behind below "
    "beneath beside between beyond by down during for from in inside into like near next of off on onto "
    "out outside over past through throughout to toward towards under underneath up upon with within without"
)
AUXILIARIES = word_set("am is are was were be been being has have had do does did could would should might")
PRONOUNS = word_set("i me you he him she it we us they them there which who whom whose what")
FUNCTION_WORDS = DETERMINERS | NUMBERS | CONJUNCTIONS | PREPOSITIONS | AUXILIARIES | PRONOUNS


def split_words(text: str) -> list[str]:
    """The lower-cased words of `text`, without punctuation."""
    return WORD.findall(text.lower())
