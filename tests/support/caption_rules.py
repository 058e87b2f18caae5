"""What must hold of every caption that we write, whatever the model.

The expectations are spelt out here. If they came from the package, a hole in a rule would hide itself.
"""

import re

# Table 1 of Tran and Okatani (2022). A caption is a simile if a word follows the first of these.
_KEYWORD = (
    r"looks? (?:like|as|likely|almost like)|(?:is|are) (?:likely|like|almost as)|shape[ds]? like"
    r"|seems? (?:to be|like|as)|thinks? of|as if|as though|calm like|feels? like"
    r"|resemble|resembling|reminds? me"
)
_SIMILE = re.compile(rf"(.*?) ?(?<![\w'-])({_KEYWORD})(?![\w'-]) ?(.*\w.*?)\.?", re.IGNORECASE)
_WORD = r"(?!(?:on|is|that|very)\b)[\w'-]+"
_FAULTS = {
    "is not one sentence of words": r"^(?![A-Za-z][A-Za-z', -]*[A-Za-z]\.$)",
    "stops in the middle of a phrase": r"(?<![\w'-])(a|an|the|and|or|of|with|in|on|as|if|like|is|are|its)\.$",
    # People do double "on", "is", "that" and "very" ("on and on"), so those are not judged.
    "doubles a word or phrase": rf"(?<![\w'-])({_WORD}(?: {_WORD})*) \1(?![\w'-])",
    "lists one thing twice": r"(?<![\w'-])(an? [\w'-]+),? and \1[,.]",
}


def faults_of(text):
    return [fault for fault, pattern in _FAULTS.items() if re.search(pattern, text, re.IGNORECASE)]


def has_simile(text):
    return bool(_SIMILE.fullmatch(text))


def compares_a_thing_to_itself(text):
    subject, _, comparison = (
        re.findall(r"[\w'-]+", part) for part in _SIMILE.fullmatch(text.lower()).groups()
    )
    named = {*subject, "painting", "picture", "photo"}
    noun = re.sub(r"(?<!s)s$", "", comparison[-1])
    return noun in named or (not noun.endswith("s") and f"{noun}s" in named)


def assert_sound(text, imaginative):
    assert faults_of(text) == [], text
    assert has_simile(text) == imaginative, text


def assert_sound_result(result):
    assert_sound(result["literal"], imaginative=False)
    assert_sound(result["imaginative"], imaginative=True)
    subject, keyword, comparison = _SIMILE.fullmatch(result["imaginative"]).groups()
    assert result["simile"] == {"subject": subject, "keyword": keyword.lower(), "comparison": comparison}, (
        result
    )
    assert 0 <= result["score"] <= 1, result
    assert result["generated_text"] == result[result["style"]], result
