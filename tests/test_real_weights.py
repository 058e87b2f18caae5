"""End to end, on SmolVLM and SigLIP."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from caption_rules import assert_sound_result
from loopback import serve
from transformers import AutoModel, AutoProcessor, pipeline

from imagination_captioning import preset, sample_pictures
from imagination_captioning.backbones import SMOLVLM
from imagination_captioning.comparisons import is_tautology
from imagination_captioning.images import load_image
from imagination_captioning.linears import can_pack
from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning.settings import Settings
from imagination_captioning.similes import Simile

pytestmark = pytest.mark.real_weights

CHECKOUT = Path(__file__).parents[1]
PICTURES = {path.stem: path for path in sample_pictures()}
NAMED = {"cat": "cat", "coffee": "cup", "rocket": "rocket", "horse": "horse"}  # a word that its caption needs


@pytest.fixture(scope="module")
def captioner():
    return pipeline("imagination-captioning", dtype="float32", device="cpu")


@pytest.fixture(scope="module")
def captions(captioner):
    results = captioner([PICTURES[name] for name in NAMED])
    return {name: result for name, (result,) in zip(NAMED, results, strict=True)}


def test_the_captions_are_sound_and_about_their_pictures(captions):
    for name, result in captions.items():
        assert_sound_result(result)
        assert NAMED[name] in result["literal"].lower()
        assert not is_tautology(Simile(**result["simile"]))
        assert not {"image", "picture", "painting"} & set(result["simile"]["comparison"].split())
    assert len({result["simile"]["comparison"] for result in captions.values()}) == len(captions)


def test_the_score_is_the_shipped_cscorers(captions):
    scored = cscorer([captions["cat"]["imaginative"]], [PICTURES["cat"]], device="cpu")
    assert captions["cat"]["score"] == pytest.approx(scored["cscorer"], abs=1e-3)


def test_zero_shot_writes_what_it_always_has_and_saves_small(tmp_path):
    captioner = pipeline("imagination-captioning", model=preset("zero-shot"), dtype="float32", device="cpu")
    (result,) = captioner(PICTURES["coins"])
    assert result["literal"] == "A collection of coins are displayed, arranged in rows."
    assert result["imaginative"] == "The coins look like little figurines."
    assert result["score"] == pytest.approx(0.73, abs=0.01)
    captioner.save_pretrained(tmp_path)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 2**20


def test_a_picture_gets_the_same_captions_alone_and_in_a_batch(captioner, captions):
    assert captioner(PICTURES["rocket"]) == [captions["rocket"]]


@pytest.mark.skipif(not can_pack(torch.int8), reason="needs an x86 CPU")
def test_int8_sees_what_float32_sees(captioner):
    fast = pipeline("imagination-captioning", dtype="int8", device="cpu").model
    settings, pixels = Settings.resolve(fast.config, num_candidates=1), [fast.prepare(PICTURES["cat"])]
    (rough,), (exact,) = (list(model.encode(pixels, settings)) for model in (fast, captioner.model))
    for ours, theirs in zip(rough, exact, strict=True):
        assert torch.cosine_similarity(ours.float(), theirs, -1).mean() > 0.98
    ((result,),) = fast.caption_encoded([rough], settings)
    assert_sound_result(result)
    assert "cat" in result["literal"]


def test_the_score_tells_a_fitting_simile_from_a_stray_one(captioner):
    similes = ["The cat looks like a little tiger.", "The rocket looks like a giant pencil."]
    model = captioner.model
    for_cat, for_rocket = (
        model.scorer(model.prepare(PICTURES[name]).scorer, similes) for name in ("cat", "rocket")
    )
    assert for_cat[0] > 0.5 > for_cat[1]
    assert for_rocket[1] > 0.5 > for_rocket[0]


def test_the_trunk_is_given_what_its_own_processor_would_give(captioner):
    trunk, picture = captioner.model.decoders.trunk, load_image(PICTURES["cat"])
    processor = AutoProcessor.from_pretrained(SMOLVLM.fetch())
    chat = "<|im_start|>User:<image>Describe it.<end_of_utterance>\nAssistant:"
    stock = processor(text=chat, images=[picture], do_image_splitting=False, return_tensors="pt")
    instruction = trunk.instruction("Describe it.")
    ours = trunk.prefix(trunk.embed(torch.tensor([[processor.image_token_id] * 64])), instruction)
    assert torch.equal(ours, trunk.embed(stock["input_ids"]))
    # The processor resamples twice, by way of 2048 px.
    assert (trunk.prepare(picture) - stock["pixel_values"][0, 0]).abs().mean() < 0.01


def test_a_reloaded_model_gives_the_same_logits(captioner, tmp_path):
    captioner.save_pretrained(tmp_path)
    reloaded = AutoModel.from_pretrained(tmp_path, dtype="float32")
    inputs = reloaded.prepare(PICTURES["cat"]).trunk[None], torch.tensor([[330, 2644, 335]])
    assert torch.equal(reloaded(*inputs).logits, captioner.model(*inputs).logits)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 25 * 2**20  # no backbone


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_captions_from_an_empty_folder_offline_and_in_silence(captions, source, tmp_path):
    if source == "git" and not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")
    pip, installed, empty = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site", tmp_path / "empty"
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", installed, package], check=True)
    empty.mkdir()
    shutil.copy(PICTURES["cat"], empty)
    program = """
import json, imagination_captioning
from transformers import pipeline
from datasets import load_dataset, disable_progress_bars
import evaluate
disable_progress_bars()
(result,) = pipeline("imagination-captioning", dtype="float32", device="cpu")("cat.jpg")
rows = load_dataset("idc-ii", split="train", cache_dir="cache")
assert evaluate.load("diversity").compute(predictions=rows["caption"])["imaginative_rate"] == 1
judged = evaluate.load("cscorer").compute(predictions=["A cat", "A rocket"], images=["cat.jpg"] * 2)
assert judged["scores"][0] > judged["scores"][1]
print(json.dumps([imagination_captioning.__file__, result]))
"""
    with serve(empty) as (hub, asked):
        # With -S, the path file that points at the checkout is not read.
        path = os.pathsep.join([str(installed), *site.getsitepackages()])
        settings = os.environ | {"PYTHONPATH": path, "HF_ENDPOINT": hub}
        run = subprocess.run(
            [sys.executable, "-S", "-c", program], cwd=empty, env=settings, capture_output=True
        )
    assert (run.returncode, run.stderr.decode(), asked) == (0, "", [])
    location, result = json.loads(run.stdout)
    assert Path(location).is_relative_to(installed)
    assert_sound_result(result)
    assert "cat" in result["literal"]
