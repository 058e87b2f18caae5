"""The checks that other tests hold captions to can fail."""

import pytest
from caption_rules import compares_a_thing_to_itself, faults_of, has_simile


@pytest.mark.parametrize(
    ("text", "faults"),
    [
        ("The cat's half-shut eyes look like two slits.", []),
        ("A cat on a mat", ["is not one sentence of words"]),
        ("A cat. It has 7 toes.", ["is not one sentence of words"]),
        ("The sky looks like a.", ["stops in the middle of a phrase"]),
        ("A work work area.", ["doubles a word or phrase"]),
        ("A cat with a hat with a hat.", ["doubles a word or phrase"]),
        ("A sink, a mirror and a mirror.", ["lists one thing twice"]),
    ],
)
def test_each_fault_is_found(text, faults):
    assert faults_of(text) == faults


def test_a_simile_is_a_whole_keyword_with_a_word_after_it():
    texts = ["Clouds look like sheep.", "Clouds look like.", "The outlook likely helps.", "A cat looks up."]
    assert list(map(has_simile, texts)) == [True, False, False, False]


def test_a_tautology_is_found():
    texts = ["The flowers look like a flower.", "The sky looks like a painting.", "The sky looks like milk."]
    assert list(map(compares_a_thing_to_itself, texts)) == [True, True, False]
