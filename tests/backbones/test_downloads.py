"""What is downloaded and when, against a Hub on loopback and an empty cache."""

import json
import shutil
from pathlib import Path

import evaluate
import pytest
import torch
from commands import error_of, succeeds
from damage import edit_config
from huggingface_hub import constants, hf_hub_download
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from imagination_captioning import sample_pictures
from imagination_captioning.backbones.backbone import Backbone
from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.metrics.clipscore import clipscore
from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning.metrics.simile_aptness import simile_aptness

CAPTION, IMAGE = "The red cat looks like a dog.", sample_pictures()[0]


@pytest.fixture
def hub(mock_hub, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    return mock_hub


@pytest.fixture
def siglip(hub, tiny_siglip):
    return Backbone("ada/siglip", hub.publish("ada/siglip", tiny_siglip.name))


def cache_files(backbone, names):
    """As transformers does, when it loads a part of a model."""
    for name in names:
        hf_hub_download(backbone.name, name, revision=backbone.revision)


def embedding_by(backbone):
    return DualEncoder.load(backbone).embed_texts([CAPTION])


@pytest.mark.parametrize(
    "cached",
    [
        ["config.json"],
        ["config.json", "model.safetensors", "preprocessor_config.json"],
        ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"],
    ],
)
def test_a_partial_snapshot_is_completed_once(hub, siglip, tiny_siglip, cached):
    cache_files(siglip, cached)
    assert torch.equal(embedding_by(siglip), embedding_by(tiny_siglip))
    hub.requests.clear()
    embedding_by(siglip.pinned())
    assert hub.requests == []


def test_a_snapshot_that_another_program_completed_needs_no_request(hub, siglip, tiny_siglip):
    cache_files(siglip, (file.name for file in Path(tiny_siglip.name).iterdir()))
    hub.requests.clear()
    embedding_by(siglip.pinned())
    assert hub.requests == []


def test_a_missing_shard_is_fetched(hub, tiny_siglip, tmp_path):
    folder = shutil.copytree(tiny_siglip.name, tmp_path / "sharded")
    (folder / "model.safetensors").unlink()
    AutoModel.from_pretrained(tiny_siglip.name).save_pretrained(folder, max_shard_size="50KB")
    sharded = Backbone("ada/sharded", hub.publish("ada/sharded", folder))
    cache_files(sharded, (file.name for file in folder.iterdir() if "-00002-" not in file.name))
    assert torch.equal(embedding_by(sharded), embedding_by(tiny_siglip))


def test_offline_a_partial_snapshot_is_named_with_what_it_lacks(siglip, monkeypatch):
    cache_files(siglip, ["config.json", "model.safetensors"])
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match=r"ada/siglip has no tokenizer\.json, or .* Hub cannot be reached"):
        embedding_by(siglip)


@pytest.mark.parametrize(
    ("metric", "model"), [(cscorer, "tiny_scorer"), (simile_aptness, "tiny_judge"), (clipscore, "tiny_clip")]
)
def test_a_hub_id_follows_new_pushes_unless_a_revision_pins_it(
    hub, request, tmp_path, monkeypatch, metric, model
):
    def scores(model="ada/scorer", **options):
        return metric([CAPTION] * 10, sample_pictures()[:10], model=model, **options)["scores"]

    source = request.getfixturevalue(model)
    folder = shutil.copytree(source.name if metric is clipscore else source, tmp_path / "model")
    first, old = hub.publish("ada/scorer", folder), scores(folder)
    assert scores() == old
    weights = load_file(folder / "model.safetensors")
    save_file({name: -weight.abs() for name, weight in weights.items()}, folder / "model.safetensors")
    hub.publish("ada/scorer", folder)
    new = scores(folder)
    assert scores() == new != old

    hub.requests.clear()
    assert scores(revision=first) == old
    assert hub.requests == []
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert scores() == new
    with pytest.raises(ValueError, match="a folder has no revisions"):
        scores(folder, revision=first)


def test_the_command_and_evaluate_take_a_revision(hub, tiny_scorer, tmp_path):
    first = hub.publish("ada/scorer", tiny_scorer)
    edit_config(shutil.copytree(tiny_scorer, tmp_path / "later"), gamma=0.875)
    hub.publish("ada/scorer", tmp_path / "later")
    command = "score", IMAGE, CAPTION, "--model", "ada/scorer", "--json"
    assert "gamma:0.875" in succeeds(*command).stdout
    pinned = json.loads(succeeds(*command, "--revision", first).stdout)["signature"]
    assert "gamma:0.875" not in pinned
    assert "ada/scorer (v9)" in error_of(*command, "--revision", "v9")

    with pytest.warns(UserWarning, match="Give it to `compute`"):
        metric = evaluate.load("cscorer", model="ada/scorer", revision=first)
    assert metric.compute(predictions=[CAPTION], images=[IMAGE], revision=first)["signature"] == pinned


def test_a_pickled_tower_is_refused_before_training_with_a_conversion_that_works(
    hub, tiny_clip, colours, tmp_path, monkeypatch
):
    pickled = shutil.copytree(tiny_clip.name, tmp_path / "pickled")
    torch.save(load_file(pickled / "model.safetensors"), pickled / "pytorch_model.bin")
    (pickled / "model.safetensors").unlink()
    hub.publish("ada/clip", pickled)
    monkeypatch.chdir(tmp_path)
    command = "train", "captioner", "--preset", "paper", "--data", f"custom:{colours}", "-o", "out", "--tower"

    assert "ada/clip has no model.safetensors" in error_of(*command, "ada/clip")
    assert not Path("out").exists() and not any(".bin" in path for path in hub.requests)
    exec(error_of(*command, pickled).partition("instead: ")[2], {})
    assert torch.equal(embedding_by(Backbone("converted")), embedding_by(tiny_clip))
