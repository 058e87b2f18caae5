from types import SimpleNamespace

import pytest

from imagination_captioning.decoders.candidates import literals_to_rank
from imagination_captioning.decoders.literal_ranking import RivalBeam, best_first, most_probable


def drafts(*endings):
    return [SimpleNamespace(endings=each.copy) for each in endings]


def test_only_the_most_probable_distinct_endings_are_scored():
    written = drafts({"A dog.": 0.5, "A dog in a hat.": 0.01}, {"A dog.": 0.5, "A dog runs.": 0.1})
    assert most_probable(written) == [("A dog.", 0.5), ("A dog runs.", 0.1)]


def test_a_caption_is_repeated_only_to_make_up_the_number_asked_for():
    written = drafts({"A dog.": 0.5}, {"A dog.": 0.5}, {"A cat.": 0.9})
    request = SimpleNamespace(num_candidates=2, num_return_sequences=3)
    assert literals_to_rank(written, request) == (["A dog.", "A cat.", "A dog."], [0.5])


@pytest.mark.parametrize(
    ("others", "confidence", "gives_up"),
    [({"A cat.": 0.2}, 0.1, True), ({"A cat.": 0.2}, 0.3, False), ({"A dog.": 0.5}, 0.1, False)],
)
def test_a_beam_gives_up_only_when_enough_likelier_captions_are_complete(others, confidence, gives_up):
    own = SimpleNamespace(endings=lambda: {"A dog.": 0.5}, done=False, confidence=confidence)
    assert RivalBeam(0, own, rivals=[own, *drafts(others)]).is_done == gives_up


def test_an_improbable_caption_needs_a_clearly_better_score_to_win():
    texts, probabilities = ["A dog.", "A dog in a hat."], [0.5, 1e-6]
    assert best_first(texts, probabilities, [0.6, 0.65]) == texts
    assert best_first(texts, probabilities, [0.6, 0.8]) == texts[::-1]


def test_scores_and_probabilities_at_their_limits_are_ranked():
    assert best_first("abc", [1, 0, 0.5], [0, 1, 0.5]) == ["b", "c", "a"]
