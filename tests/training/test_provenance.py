import json
import shutil

import pytest
from huggingface_hub import ModelCard

from imagination_captioning import preset, terms
from imagination_captioning.loading import load_captioner, load_scorer_heads
from imagination_captioning.terms import OPEN, RESEARCH_ONLY, THIRD_PARTY
from imagination_captioning.training.provenance import Provenance
from imagination_captioning.training.train_captioner import CaptionerSettings, train_captioner


def with_terms(model, folder, value):
    file = shutil.copytree(model, folder) / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"terms": value}))
    return str(folder)


@pytest.mark.parametrize(
    ("configs", "inherited", "expected"),
    [
        (["custom"], ["default"], OPEN),
        (["open", "sample", "vizwiz"], [None, "zero-shot"], OPEN),
        (["coco", "custom"], ["default"], THIRD_PARTY),
        (["custom"], ["artemis"], RESEARCH_ONLY),
        (["open"], ["default", "cscorer"], RESEARCH_ONLY),
        *((["coco", name], [], RESEARCH_ONLY) for name in ("artemis", "flickr8k", "flickr30k", "vivid")),
    ],
)
def test_a_model_gets_the_strictest_terms_of_its_data_and_its_parents(configs, inherited, expected):
    assert Provenance.of(configs, inherited).terms == expected


def test_a_parent_that_records_no_terms_is_judged_by_its_card(tmp_path):
    parent = with_terms(preset("artemis"), tmp_path / "old", None)
    assert Provenance.of(["custom"], [parent]).terms == RESEARCH_ONLY
    (tmp_path / "old/README.md").unlink()
    assert Provenance.of(["custom"], [parent]).terms == THIRD_PARTY


@pytest.mark.parametrize(
    ("inherited", "licence", "words"),
    [(OPEN, "apache-2.0", "any purpose"), (RESEARCH_ONLY, "other", "non-commercial research only")],
)
def test_a_fine_tune_states_its_terms(
    captioner_settings, tiny_captioner, tmp_path, inherited, licence, words
):
    start = with_terms(tiny_captioner, tmp_path / "start", inherited)
    own = {"start_from": start, "trunk": None, "scorer": None, "max_steps": 1, "output": tmp_path / "tuned"}
    train_captioner(CaptionerSettings.resolve(**captioner_settings | own))
    card = ModelCard.load(tmp_path / "tuned/README.md")
    assert card.data["license"] == licence
    assert words in card.text
    assert json.loads((tmp_path / "tuned/config.json").read_text())["terms"] == inherited


def test_only_restricted_weights_announce_their_terms_and_only_once(tiny_captioner, tmp_path, caplog):
    restricted = with_terms(tiny_captioner, tmp_path / "restricted-model", RESEARCH_ONLY)
    for model in (str(tiny_captioner), restricted, restricted):
        load_captioner(model, "cpu", "float32")
        load_scorer_heads(model)
    (notice,) = (record.getMessage() for record in caplog.records if record.name == terms.__name__)
    assert notice.startswith("restricted-model: these weights are for non-commercial research only.")
