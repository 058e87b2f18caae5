import pytest
from caption_rules import has_simile
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.decoders.paper.word_vocabulary import (
    END,
    PAUSE,
    UNKNOWN,
    WordVocabulary,
    commonest_words,
)
from imagination_captioning.decoding.rules.plain import PlainDraft, PlainLiteralDraft, PlainSimileDraft

PIECES = [" the", " men", " sky", " look", " looks", " like", " as", " if", " red", "ly", "'s", ",", "-", "."]


def follow(draft, text, probabilities=None):
    """Write `text`, given the probability of each longer text. Returns what was last dictated."""
    for piece in [*(f" {word}" for word in text.split()), "."]:
        draft.steer(lambda pieces: (probabilities or {}).get(draft.text + pieces[0], 0.0))
        assert draft.allows(piece), (draft.text, piece)
        draft.write(piece)
    return draft.steer(lambda _: 0.0) if not draft.done else ""


def test_no_two_words_follow_each_other_twice():
    draft = PlainDraft("The sky and the", 9)
    assert [draft.allows(piece) for piece in (" sky", " sea", ".")] == [False, True, True]


def test_a_literal_caption_is_refused_only_its_keyword():
    draft = PlainLiteralDraft("The man looks", 9)
    assert [draft.allows(piece) for piece in (" like", " sad")] == [False, True]


def test_a_simile_that_has_its_keyword_is_left_alone():
    draft = PlainSimileDraft("", 20)
    assert follow(draft, "it seems to be raining") == ""
    assert (draft.text, draft.attempt) == ("It seems to be raining.", 0)


@pytest.mark.parametrize(
    ("probabilities", "dictated"),
    [
        ({"The looks": 0.01, "The man looks": 0.3, "The man is sad looks": 0.1}, " The man looks like"),
        ({"The man looks": 0.1, " reminds": 0.2}, " Reminds me"),
        ({"The look": 0.5, "The man reminds": 0.1}, " The man reminds me"),  # "the look" is a noun
    ],
)
def test_one_without_begins_again_where_a_keyword_was_likeliest(probabilities, dictated):
    draft = PlainSimileDraft("", 20)
    assert follow(draft, "the man is sad", probabilities) == dictated
    assert (draft.text, draft.attempt, draft.allows(".")) == (dictated.lstrip(), 1, False)


def test_a_subject_is_not_read_twice():
    draft = PlainSimileDraft("The men", 20)
    assert follow(draft, "are sad", {"The men look": 0.2}) == " look like"
    assert draft.text == "The men look like"


@given(
    st.randoms(use_true_random=False), st.integers(1, 12), st.sampled_from(["", "the sky", "It looks like"])
)
def test_whatever_the_model_prefers_a_forced_style_is_kept(random, limit, subject):
    for draft in (PlainLiteralDraft("", limit), PlainSimileDraft(subject, limit)):
        for _ in range(4 * limit + 12):
            if not draft.done and not draft.steer(lambda _: random.random()) and not draft.done:
                draft.write(random.choice([piece for piece in PIECES if draft.allows(piece)]))
        assert draft.done
        assert has_simile(draft.text) == isinstance(draft, PlainSimileDraft)
        assert draft.text[0].isupper()
        assert draft.text[-2].isalpha()


def test_the_vocabulary_spells_a_word_as_it_stands_inside_a_sentence():
    words = commonest_words(["The sky over Paris.", "Paris, I think; the café.", "Sky!"], 6)
    assert words == [
        "the",
        "sky",
        "Paris",
        "over",
        "I",
        "think",
        "looks",
        "like",
        "reminds",
        "me",
        "look",
        "remind",
    ]
    assert WordVocabulary(words).tokenize(" The SKY... Café, paris.") == [4, 5, PAUSE, UNKNOWN, PAUSE, 6, END]


@given(st.lists(st.from_regex(r"[a-zé]{1,5}('s)?", fullmatch=True), min_size=1, max_size=9))
def test_a_caption_comes_back_from_its_tokens(words):
    caption = f" {' '.join(words)}."
    vocabulary = WordVocabulary(commonest_words([caption], 100))
    assert "".join(vocabulary.pieces[token] for token in vocabulary.tokenize(caption)) == caption
