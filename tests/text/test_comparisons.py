import pytest

from imagination_captioning.text.avoided_words import AvoidedWords
from imagination_captioning.text.comparisons import shortlist

AVOIDED = AvoidedWords.from_config({"stock_comparisons": ["Bells"], "face_parts": ["face"]})


def test_the_shortlist_drops_faults_and_takes_them_back_only_to_make_up_the_number():
    apt, echo = "The clouds look like sheep.", "The hill looks like a barn."
    tautology, insult = "The haystack looks like two haystacks.", "The man looks like a toad."
    similes, literal = [insult, tautology, echo, apt, apt], "A barn on a hill."
    assert shortlist(similes, [1] * 5, literal, 1, AVOIDED) == [apt]
    assert shortlist(similes, [1] * 5, literal, 4, AVOIDED) == [apt, apt, echo, tautology]
    assert shortlist([insult, tautology], [1, 1], literal, 1, AVOIDED) == [tautology]


@pytest.mark.parametrize(
    "weaker",
    ["The kite dives as if it were late.", "The boy in red looks like a tulip.", "The hats look like bells."],
)
def test_the_shortlist_takes_a_thing_before_an_action_a_whole_figure_or_a_stock_phrase(weaker):
    thing = "The boy's kite looks like a stingray."
    assert shortlist([weaker, thing], [1, 0.01], "A boy with a kite.", 1, AVOIDED) == [thing]
    assert shortlist([weaker, thing], [1, 0.01], "A boy with a stingray.", 1, AVOIDED) == [weaker]


def test_the_shortlist_leaves_a_persons_face_alone():
    similes = ["Her face looks like a cake.", "The rock face looks like a cake."]
    assert shortlist(similes, [1, 1], "", 1, AVOIDED) == similes[1:]


def test_the_shortlist_drops_a_guess():
    similes = ["The hill looks like a shoe.", "The clouds look like sheep.", "The lake looks like a mirror."]
    assert shortlist(similes, [0.001, 0.05, 0.03], "", 1, AVOIDED) == similes[1:]


@pytest.mark.parametrize("simile", ["Her face looks like a cake.", "The hats look like bells."])
def test_the_shortlist_keeps_what_only_other_weights_must_avoid(simile):
    similes = [simile, "The lake looks like a mirror."]
    assert shortlist(similes, [1, 1], "", 1, AvoidedWords()) == similes
