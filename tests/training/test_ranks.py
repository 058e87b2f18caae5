"""The device and the precision that accelerate trains in."""

import json

import pytest
import torch
import yaml
from accelerate.state import AcceleratorState
from commands import succeeds

from imagination_captioning.training import ranks


@pytest.fixture
def mixed_precision(monkeypatch):
    """accelerate reads the variable once per process, unless its state is reset."""
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    AcceleratorState._reset_state(reset_partial_state=True)
    yield
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize(
    ("model", "settings", "changes"),
    [
        ("scorer", "tiny_settings", {}),
        ("scorer", "tiny_settings", {"recipe": "paper"}),
        ("scorer", "judge_settings", {}),
        ("captioner", "captioner_settings", {}),
        ("captioner", "captioner_settings", {"encoders": 2, "dtype": "bfloat16"}),
        ("captioner", "paper_settings", {"train_tower": True}),
    ],
    ids=str,
)
def test_every_model_learns_in_mixed_precision(request, tmp_path, model, settings, changes):
    briefly = {"max_steps": 20, "validate_every": 10}
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(request.getfixturevalue(settings) | changes | briefly))
    request.getfixturevalue("mixed_precision")  # only now, since the settings may train a scorer
    succeeds("train", model, "--config", tmp_path / "run.yaml", "--output", tmp_path / "out")
    first, last = json.loads((tmp_path / "out" / "training.json").read_text())["history"]
    assert AcceleratorState().mixed_precision == "bf16"
    assert last["loss"] < first["loss"]


@pytest.mark.parametrize(
    ("gpu", "processes", "asked_for_cpu", "is_on_cpu"),
    [
        ("mps", 1, False, False),
        ("mps", 1, True, True),
        ("mps", 2, False, True),
        ("cuda", 2, False, False),
        (None, 1, False, True),
    ],
)
def test_training_uses_any_gpu_that_its_processes_can_share(
    monkeypatch, tmp_path, gpu, processes, asked_for_cpu, is_on_cpu
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu == "cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: gpu == "mps")
    monkeypatch.setenv("WORLD_SIZE", str(processes))
    monkeypatch.setattr(ranks, "Accelerator", dict)
    assert ranks.start_accelerator(tmp_path, [], cpu=asked_for_cpu)["cpu"] == is_on_cpu
