import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.text.similes import KEYWORDS, is_imaginative, split_simile


def test_there_are_34_keywords():
    assert len(set(KEYWORDS)) == 34


@pytest.mark.parametrize(
    ("caption", "parts"),
    [
        ("Cupcakes that look like sheep.", ("Cupcakes that", "look like", "sheep")),
        ("LOOKS\n Like rain!", ("", "looks like", "rain")),
        ("He stands as if he looks like a king", ("He stands", "as if", "he looks like a king")),
        ("It looks almost like a face", ("It", "looks almost like", "a face")),
    ],
)
def test_a_simile_is_split_at_its_first_keyword(caption, parts):
    assert split_simile(caption) == parts


@pytest.mark.parametrize(
    "caption",
    [
        "",
        "A dog on a mat.",
        "The sky looks like...",
        "It resembles a cat",
        "Outlooks like this",
        "Look, like us",
    ],
)
def test_a_keyword_must_be_whole_words_with_a_word_after_it(caption):
    assert not is_imaginative(caption)


phrases = st.lists(st.sampled_from(["the", "café", "dog's", "sea-green", "7"]), min_size=1).map(" ".join)


@given(phrases, st.sampled_from(KEYWORDS), phrases)
def test_splitting_undoes_joining(subject, keyword, comparison):
    assert split_simile(f"{subject} {keyword.title()} {comparison}.") == (subject, keyword, comparison)
