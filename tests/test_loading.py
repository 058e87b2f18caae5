"""A checkpoint that is damaged, misedited or too new gets one line. Loading is safe on several threads."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from commands import error_of
from damage import cut_off, edit_config
from transformers import AutoModel, pipeline

from imagination_captioning import ImaginationConfig, sample_pictures
from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning.metrics.simile_aptness import simile_aptness

IMAGE = sample_pictures()[0]
MISFIT, NEWER = "its weights do not fit its config.json", "needs a newer imagination-captioning"


@pytest.fixture
def edited(request, tmp_path):
    def copy(model, **fields):
        folder = shutil.copytree(request.getfixturevalue(model), tmp_path / "edited")
        edit_config(folder, **fields)
        return folder

    return copy


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"picture_tokens": 9}, f"{MISFIT} (average_picture is [4, 32], not [9, 32])"),
        ({"adapter_rank": 2}, MISFIT),
        ({"adapter_layers": 1}, "is left over"),
        ({"adapter_layers": 3}, "is missing"),
        ({"format_version": "2.0"}, NEWER),
        ({"format_version": None}, NEWER),
        ({"picture_tokens": "4"}, "picture_tokens must be a whole number"),
        ({"hidden_size": -1}, "hidden_size must be a whole number from 0 up"),
        ({"trunk": None}, "trunk must be a string"),
        ({"generator_heads": 7}, "generator_heads must divide"),
        ({"adapter_shapes": {"q_proj": [32]}}, "adapter_shapes must hold pairs"),
    ],
    ids=str,
)
def test_a_captioners_wrong_field_gets_one_line(edited, fields, cause, caplog, monkeypatch):
    folder = edited("tiny_captioner", **fields)
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    caplog.clear()
    line = error_of("caption", IMAGE, "--model", folder)
    assert line.startswith(f"error: {folder}: ") and cause in line
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"hidden_size": 8}, MISFIT), ({"heads": 4}, "heads must be"), ({"format_version": "2.0"}, NEWER)],
    ids=str,
)
def test_a_scorers_wrong_field_gets_one_line(edited, fields, cause):
    folder = edited("tiny_scorer", **fields)
    line = error_of("score", IMAGE, "A cat.", "--model", folder)
    assert line.startswith(f"error: {folder}: ") and cause in line


@pytest.mark.parametrize(
    ("fields", "cause"), [({"landmarks": 1}, MISFIT), ({"format_version": "2.0"}, NEWER)]
)
def test_a_judges_wrong_field_is_named(edited, fields, cause):
    with pytest.raises(ValueError, match=cause):
        simile_aptness(["A cat."], [IMAGE], model=edited("tiny_judge", **fields))


def test_a_backbone_of_another_width_is_named(edited, tiny_clip, tiny_captioner):
    cause = "width 32, but its dual_encoder's have 512"
    assert cause in error_of(
        "score", IMAGE, "A cat.", "--model", edited("tiny_scorer", dual_encoder=tiny_clip.name)
    )
    with pytest.raises(ValueError, match=cause):
        AutoModel.from_pretrained(tiny_captioner, dual_encoder=tiny_clip.name)


def test_a_trained_towers_wrong_field_gets_one_line(edited):
    folder = edited("tiny_paper", tower_config={"model_type": "clip_vision_model", "hidden_size": "32"})
    assert "tower_config is not valid" in error_of("caption", IMAGE, "--model", folder)


def test_cut_weights_are_named_in_python_too(edited):
    folder = edited("tiny_captioner")
    cut_off(folder / "model.safetensors")
    with pytest.raises(ValueError, match="its weights are damaged"):
        AutoModel.from_pretrained(folder)


def test_a_whole_number_will_do_for_a_fraction():
    assert ImaginationConfig(threshold=1).threshold == 1


def captioner_of(model):
    return pipeline("imagination-captioning", model=str(model), dtype="bfloat16", device="cpu")


@pytest.fixture
def default_dtype():
    """Restores it after the test."""
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.usefixtures("default_dtype")
def test_threads_that_each_build_a_pipeline_caption_as_one_does_alone(tiny_bank_captioner):
    def caption(_):
        return captioner_of(tiny_bank_captioner)(IMAGE)

    alone = caption(None)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(caption, range(9))) == [alone] * 9
    assert torch.get_default_dtype() == torch.float32


@pytest.mark.usefixtures("default_dtype")
@pytest.mark.parametrize("model", ["tiny_checkpoint", "tiny_captioner", "tiny_bank_captioner", "tiny_paper"])
def test_captions_ignore_the_default_dtype_which_a_loading_thread_changes(request, model):
    folder = request.getfixturevalue(model)
    expected = captioner_of(folder)(IMAGE, num_candidates=4)
    torch.set_default_dtype(torch.bfloat16)
    assert captioner_of(folder)(IMAGE, num_candidates=4) == expected


@pytest.mark.usefixtures("default_dtype")
@pytest.mark.parametrize(("metric", "model"), [(cscorer, "tiny_scorer"), (simile_aptness, "tiny_judge")])
def test_scores_ignore_the_default_dtype_too(request, metric, model):
    score = partial(metric, ["The red cat looks like a dog."], [IMAGE], model=request.getfixturevalue(model))
    expected = score()
    torch.set_default_dtype(torch.bfloat16)
    assert score() == expected
