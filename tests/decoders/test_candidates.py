from types import SimpleNamespace

import pytest
from transformers import pipeline

from imagination_captioning import sample_pictures
from imagination_captioning.decoders.candidates import Candidates, similes_to_rank
from imagination_captioning.decoding.rules.guarded import GuardedRules
from imagination_captioning.text.avoided_words import AvoidedWords

IMAGES = sample_pictures()[:3]


def test_dropped_and_spare_similes_follow_the_contenders_whatever_their_scores():
    scores = {
        "The hill looks like a barn.": 0.9,  # dropped, since the literal caption has a barn
        "The clouds look like sheep.": 0.2,
        "The lake looks like a mirror.": 0.3,
        "The path looks like a ribbon.": 0.8,  # a spare
    }
    drafts = [SimpleNamespace(text=text, confidence=1) for text in scores]
    request = SimpleNamespace(num_candidates=3, num_return_sequences=4)
    contenders, spares = similes_to_rank(drafts, "A barn.", GuardedRules([], AvoidedWords()), request)
    candidates = Candidates([], contenders + spares, spare_similes=len(spares))
    ranked = candidates.ranked_similes([scores[text] for text in candidates.imaginative])
    assert [simile.score for simile in ranked] == [0.3, 0.2, 0.9, 0.8]


@pytest.mark.parametrize(
    "parameters", [{}, {"style": "literal"}, {"subject": "The sky"}, {"num_candidates": 8}], ids=str
)
@pytest.mark.parametrize(
    "kind",
    [
        "tiny_checkpoint",
        "tiny_captioner",
        "tiny_bank_captioner",
        pytest.param("tiny_paper", marks=pytest.mark.slow),
    ],
)
def test_asking_for_more_results_does_not_change_the_first(kind, parameters, request, monkeypatch):
    # The tiny models know their few captions by heart, so their samples would all agree.
    monkeypatch.setattr("imagination_captioning.decoding.search._LOG_MIN_RATIO", -20)
    monkeypatch.setattr("imagination_captioning.decoders.literal_ranking._TEMPERATURE", 3)
    model = str(request.getfixturevalue(kind))
    captioner = pipeline("imagination-captioning", model=model, dtype="float32", device="cpu")
    captioner.model.config.temperature = 3.0
    for image in IMAGES:
        (alone,), many = (captioner(image, num_return_sequences=each, **parameters) for each in (1, 8))
        assert len(many) == 8
        assert many[0] == alone | {"score": pytest.approx(alone["score"], abs=1e-5)}
