import csv
import json

import pytest
import torch
from commands import error_of, succeeds
from judge_data import APT
from transformers import pipeline

from imagination_captioning.decoders.alternatives import varied
from imagination_captioning.decoders.bank_similes import BankSimiles
from imagination_captioning.decoders.candidates import Candidates
from imagination_captioning.decoders.openings import opening_of
from imagination_captioning.metrics.simile_aptness import simile_aptness
from imagination_captioning.scoring.aptness.claims import Claim
from imagination_captioning.settings import Settings


@pytest.fixture(scope="module")
def captioner(tiny_bank_captioner):
    return pipeline("imagination-captioning", model=str(tiny_bank_captioner), dtype="float32", device="cpu")


@pytest.fixture
def cat(colours):
    return colours / "test-cat.png"


def comparisons(results):
    return [result["simile"]["comparison"] for result in results]


def test_the_best_simile_has_its_reason_and_the_judges_score(captioner, cat, tiny_bank_captioner):
    (result,) = captioner(cat)
    assert result["simile"]["comparison"] in APT
    assert result["reason"] == "Both are soft and bright."
    judged = simile_aptness([result["imaginative"]], [cat], model=tiny_bank_captioner)
    assert result["score"] == pytest.approx(judged["simile_aptness"], abs=1e-4)


def test_there_is_no_reason_without_a_likeness(captioner, cat):
    (own,), (literal,) = captioner(cat, likenesses=False), captioner(cat, style="literal")
    assert own["simile"]["comparison"] not in APT
    assert own["reason"] is literal["reason"] is None


def test_alternatives_differ_and_more_of_them_change_none_of_the_earlier(captioner, cat):
    many = captioner(cat, num_return_sequences=6)
    assert len(set(comparisons(many))) == 6
    assert captioner(cat) == many[:1]
    assert captioner(cat, num_return_sequences=3) == many[:3]


def test_the_literal_caption_is_chosen_when_the_simile_is_unlikely_to_be_good(captioner, cat):
    (sure,), (unsure,) = (captioner(cat, threshold=each) for each in (0.5, 1))
    assert (sure["generated_text"], unsure["generated_text"]) == (sure["imaginative"], unsure["literal"])


def test_each_image_may_have_its_own_subject_and_topic(captioner, cat):
    subjects, topics = ["The red dog", None, None], [None, "velvet", "a drum"]
    results = captioner([cat] * 3, subject=subjects, topic=topics)
    assert results[0][0]["imaginative"].startswith("The red dog")
    assert comparisons(own for (own,) in results[1:]) == topics[1:]
    with pytest.raises(ValueError, match="topic is a list of 3, so give a list of as many images"):
        captioner([cat] * 2, topic=topics)


def test_a_users_table_is_offered_for_that_call_only_and_is_read_again_when_edited(captioner, cat, lay_out):
    before = captioner(cat)
    for quality in ("warm", "fuzzy"):
        table = lay_out({"own.csv": f"Subject;Comparison;Quality\nRed cats;wool socks;{quality}"}) / "own.csv"
        results = captioner(cat, likenesses=table, topic="wool socks")
        assert (comparisons(results), results[0]["reason"]) == (["wool socks"], f"Both are {quality}.")
    assert captioner(cat) == before


def test_a_model_with_no_bank_refuses_what_needs_one(tiny_pipeline, cat):
    for parameters in ({"topic": "food"}, {"likenesses": "own.csv"}):
        with pytest.raises(ValueError, match="needs a model with a bank"):
            tiny_pipeline(cat, **parameters)


def test_the_command_takes_a_topic_and_writes_the_reason(tiny_bank_captioner, cat, tmp_path):
    command = "caption", cat, "--model", tiny_bank_captioner
    succeeds(*command, "--topic", "velvet", "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert row["imaginative"].endswith(" velvet.") and row["reason"] == "Both are soft and bright."
    assert "absent.csv" in error_of(*command, "--likenesses", tmp_path / "absent.csv")


def test_a_saved_model_carries_its_bank(captioner, cat, tmp_path):
    captioner.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["format_version"] == 3
    saved = pipeline("imagination-captioning", model=str(tmp_path), dtype="float32", device="cpu")
    assert saved(cat, num_return_sequences=3) == captioner(cat, num_return_sequences=3)
    (tmp_path / "likenesses.tsv").unlink()
    with pytest.raises(ValueError, match=r"named likenesses\.tsv"):
        pipeline("imagination-captioning", model=str(tmp_path))


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("The cat's fur looks like a rug.", "The cat's fur looks like"),
        ("The hills remind me", "The hills remind me of"),
        ("The dog runs as if it flew.", None),
        ("Looks like rain.", None),
        ("A cat.", None),
    ],
)
def test_an_opening_ends_where_a_thing_may_follow(text, opening):
    assert opening_of(text) == opening


def test_new_subjects_come_before_new_comparisons_and_those_before_repeats():
    pairs = [("cat", "wool"), ("dog", "soft wool"), ("cat", "lace"), ("sky", "a fleece"), ("cow", "a map")]
    subjects, comparisons = torch.eye(5)[[0, 1, 0, 2, 3]], torch.eye(5)[[0, 1, 2, 0, 3]]
    assert list(varied(range(5), [Claim(*pair) for pair in pairs], subjects, comparisons)) == [0, 4, 2, 1, 3]


def test_what_the_literal_caption_names_is_no_comparison_and_a_person_is_no_ape(captioner, cat, lay_out):
    def offered(literal, **parameters):
        model = captioner.model
        settings = Settings.resolve(model.config, num_return_sequences=64, **parameters)
        (image,) = model.encode([model.prepare(cat)], settings)
        similes = BankSimiles(model.scorer, settings).best(image.embedding, Candidates([literal], []))
        return " ".join(simile.text for simile in similes)

    assert "a drum" in offered("A cat.") and "a drum" not in offered("A cat on two drums.")
    table = lay_out({"own.csv": "subject,comparison\ngorilla's back,a boulder"}) / "own.csv"
    assert "gorilla" in offered("A cat.", likenesses=table)
    assert "gorilla" not in offered("A man.", likenesses=table)
    assert "gorilla" not in offered("Two cyclists.", likenesses=table)
    assert "gorilla" in offered("A man and two gorillas.", likenesses=table)


@pytest.mark.parametrize(
    "subject", ["The cat", "The cat looks like a", "The cat looks as if", "The man's skin"]
)
def test_any_subject_gets_as_many_similes_as_were_asked_for(captioner, cat, subject):
    results = captioner(cat, subject=subject, num_return_sequences=30)
    assert len(results) == 30
    assert all(result["imaginative"].startswith(subject) for result in results)
