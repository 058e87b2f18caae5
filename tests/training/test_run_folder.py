"""A run whose files were damaged never passes for a good one."""

import json
import shutil

import pytest
import yaml
from commands import error_of, succeeds
from damage import cut_off, overwrite_bytes

from imagination_captioning.training.scorer_task import ScorerTask


@pytest.fixture
def command(tiny_settings, tmp_path):
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(tiny_settings))
    return "train", "scorer", "--config", tmp_path / "run.yaml", "--output", tmp_path / "out"


@pytest.fixture
def interrupted(command, tmp_path, monkeypatch):
    """The folder of a run that stopped after its last step."""
    with monkeypatch.context() as patch:
        patch.setattr(ScorerTask, "finish", lambda *_: (tmp_path / "absent").read_text())
        assert "absent" in error_of(*command, "--save-every", 60)
    return tmp_path / "out"


def assert_only_overwrite_trains_again(command, file, original):
    damaged = file.read_bytes()
    line = error_of(*command)
    assert f"{file}: damaged" in line and "--overwrite" in line
    assert file.read_bytes() == damaged
    succeeds(*command, "--overwrite")
    assert file.read_bytes() == (original / file.name).read_bytes()
    assert "step 20" not in succeeds(*command).stderr


@pytest.mark.parametrize(
    ("name", "damage"),
    [("model.safetensors", cut_off), ("model.safetensors", overwrite_bytes), ("config.json", cut_off)],
)
def test_a_damaged_finished_run_is_trained_again_on_request(command, tiny_scorer, tmp_path, name, damage):
    folder = shutil.copytree(tiny_scorer, tmp_path / "out")
    damage(folder / name)
    assert_only_overwrite_trains_again(command, folder / name, tiny_scorer)


def test_cut_weights_are_found_in_a_run_that_recorded_no_checksum(command, tiny_scorer, tmp_path):
    folder = shutil.copytree(tiny_scorer, tmp_path / "out")
    record = json.loads((folder / "training.json").read_text())
    del record["weights_sha256"]
    (folder / "training.json").write_text(json.dumps(record))
    cut_off(folder / "model.safetensors")
    assert_only_overwrite_trains_again(command, folder / "model.safetensors", tiny_scorer)


def test_a_run_does_not_resume_with_a_damaged_best_checkpoint(command, interrupted, tiny_scorer):
    cut_off(interrupted / "model.safetensors")
    assert_only_overwrite_trains_again(command, interrupted / "model.safetensors", tiny_scorer)


@pytest.mark.parametrize("damage", [cut_off, overwrite_bytes])
def test_a_run_does_not_resume_from_a_damaged_state(command, interrupted, damage):
    damage(interrupted / "resume.safetensors")
    assert "resume.safetensors: damaged" in error_of(*command)
