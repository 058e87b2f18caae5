import json
import shutil
import signal
import subprocess
import sys

import pytest
import torch
import yaml
from huggingface_hub import ModelCard
from launchers import TWO_RANKS
from safetensors.torch import load_file
from typer.testing import CliRunner

from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.loading import load_scorer_heads
from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning.training.scorer_pool import gather_pool
from imagination_captioning.training.scorer_task import ScorerTask
from imagination_captioning.training.train_scorer import ScorerSettings, train_scorer
from imagination_captioning_cli.main import app


@pytest.fixture
def train(tiny_settings, tmp_path):
    def run(name="out", overwrite=False, **changes):
        settings = ScorerSettings.resolve(output=tmp_path / name, **tiny_settings | changes)
        return train_scorer(settings, overwrite=overwrite)

    return run


@pytest.fixture
def config_file(tiny_settings, tmp_path):
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(tiny_settings))
    return str(tmp_path / "run.yaml")


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def history(folder):
    return json.loads((folder / "training.json").read_text())["history"]


def test_training_beats_the_cosine_that_it_starts_from(train, converged_scorer):
    (cosine,) = train(heads=0)
    best = max(history(converged_scorer), key=lambda figures: figures["merit"])
    assert best["paper/mean"] > max(0.8, cosine["paper/mean"] + 0.2)


def test_the_folder_holds_the_best_checkpoint_and_not_the_last(train, tmp_path, monkeypatch):
    merits, seen, validate = iter([0.2, 0.9, 0.5]), [], ScorerTask.validate

    def scripted(task):
        seen.append({name: weight.half().clone() for name, weight in task.model.state_dict().items()})
        return validate(task) | {"merit": next(merits)}

    monkeypatch.setattr(ScorerTask, "validate", scripted)
    _, best, _ = train()
    torch.testing.assert_close(load_file(tmp_path / "out/model.safetensors"), seen[1], rtol=0, atol=0)
    assert load_scorer_heads(str(tmp_path / "out")).config.score_midpoint == best["score_midpoint"]
    assert "at step 40" in (tmp_path / "out/README.md").read_text()


def test_the_card_names_no_folder_of_the_data(tiny_scorer, colours):
    card = ModelCard.load(tiny_scorer / "README.md")
    assert "cscorer" in card.data.tags
    assert "custom:DIR" in card.text
    assert str(colours.parent) not in card.content


def test_no_test_image_is_in_the_pool(tiny_settings):
    pool = gather_pool(ScorerSettings.resolve(**tiny_settings))
    splits = [
        {example.image.rsplit("/")[-1].split("-")[0] for example in part} for part in (pool.training, pool)
    ]
    assert splits == [{"train"}, {"train", "validation"}]


@pytest.mark.parametrize(
    ("changes", "halves", "has_penalty"),
    [
        ({"heads": 2}, 2, False),
        ({"heads": 1}, 1, False),
        ({"heads": 0}, 0, False),
        ({"recipe": "paper"}, 2, True),
    ],
)
def test_the_ablations_and_the_papers_recipe_train_and_score(
    train, tmp_path, colours, changes, halves, has_penalty
):
    train(max_steps=3, **changes)
    heads = load_scorer_heads(str(tmp_path / "out"))
    result = cscorer(["A cat looks like a dog"], [colours / "test-cat.png"], model=tmp_path / "out")
    assert len(heads.halves) == halves
    assert heads.config.residual == ("recipe" not in changes)
    assert (result["penalty"][0] > 0) == has_penalty
    assert (result["subject"] != result["predicate"]) == (halves == 2)


def test_a_clip_is_a_backbone_too(train, tmp_path, tiny_clip, colours):
    train(max_steps=3, dual_encoder=tiny_clip.name)
    result = cscorer(["A cat looks like a dog"], [colours / "test-cat.png"], model=tmp_path / "out")
    assert 0 < result["cscorer"] < 1
    assert tiny_clip.name in result["signature"]


def test_a_run_goes_on_from_another_scorer(train, tmp_path, tiny_scorer):
    train(start_from=str(tiny_scorer), dual_encoder=None, hidden_size=None, learning_rate=0, max_steps=1)
    assert weights(tmp_path / "out") == weights(tiny_scorer)


def test_a_run_from_a_plain_cosine_trains_new_heads(train, tmp_path):
    train("cosine", heads=0)
    train(start_from=str(tmp_path / "cosine"), dual_encoder=None, hidden_size=None, max_steps=1)
    assert load_scorer_heads(str(tmp_path / "out")).config.heads == 3


def test_a_second_run_encodes_nothing(train, tiny_scorer, tmp_path, monkeypatch):
    monkeypatch.delattr(DualEncoder, "load")
    train()
    assert weights(tmp_path / "out") == weights(tiny_scorer)


def test_another_runs_folder_is_replaced_only_on_request(train, tiny_scorer, tmp_path):
    shutil.copytree(tiny_scorer, tmp_path / "out")
    assert train() == history(tiny_scorer)
    with pytest.raises(FileExistsError, match="differs in seed"):
        train(seed=1)
    assert weights(tmp_path / "out") == weights(tiny_scorer)
    train(seed=1, overwrite=True)
    assert weights(tmp_path / "out") != weights(tiny_scorer)


def test_a_stranger_s_files_are_kept(train, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("mine")
    with pytest.raises(FileExistsError, match=r"README\.md exists"):
        train()
    assert (tmp_path / "out/README.md").read_text() == "mine"


def test_a_bad_image_is_skipped(train, colours, tmp_path):
    shutil.copytree(colours, tmp_path / "data")
    (tmp_path / "data/train-cat.png").write_bytes(b"not a picture")
    with pytest.warns(UserWarning, match=r"skipped .*train-cat\.png"):
        assert len(train(data=[f"custom:{tmp_path / 'data'}"], max_steps=2)) == 1


KILLED_AT = """
import itertools, os, signal
from torch.optim.optimizer import register_optimizer_step_pre_hook
from imagination_captioning_cli.main import app

steps = itertools.count()

def before_step(*_):
    if next(steps) == 33:
        os.kill(os.getpid(), signal.SIGKILL)

register_optimizer_step_pre_hook(before_step)
app()
"""


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(config_file, tiny_scorer, tmp_path, monkeypatch):
    arguments = ["train", "scorer", "--config", config_file, "-o", str(tmp_path / "out"), "--save-every", "7"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, *arguments], capture_output=True, text=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr

    batches, losses = [], ScorerTask.losses
    monkeypatch.setattr(ScorerTask, "losses", lambda *given: batches.append(given[-1]) or losses(*given))
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert len(batches) == 60 - 28
    assert weights(tmp_path / "out") == weights(tiny_scorer)
    assert history(tmp_path / "out") == history(tiny_scorer)
    assert not (tmp_path / "out/resume.safetensors").exists()


COUNTING_RANK = """
import json, os, sys
from pathlib import Path
from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.scoring.heads import ScorerHeads
from imagination_captioning_cli.main import app

work = {"encoded": 0, "trained": 0}
read_texts, forward = DualEncoder.read_texts, ScorerHeads.forward

def counted_texts(self, texts):
    work["encoded"] += sum(map(bool, texts))
    return read_texts(self, texts)

def counted_forward(self, captions):
    work["trained"] += self.training * len(captions.embedding)
    return forward(self, captions)

DualEncoder.read_texts, ScorerHeads.forward = counted_texts, counted_forward
app(standalone_mode=False)
Path(__file__).with_name(f"rank-{os.environ['RANK']}.json").write_text(json.dumps(work))
"""


@pytest.mark.slow
def test_two_ranks_halve_the_work_and_learn_what_one_does(train, config_file, tmp_path):
    (tmp_path / "rank.py").write_text(COUNTING_RANK)
    launch = [*TWO_RANKS, tmp_path / "rank.py"]
    flags = ["--config", config_file, "--dropout", "0", "--max-steps", "8", "--cache", tmp_path / "cache"]
    run = subprocess.run(
        [*launch, "train", "scorer", *flags, "-o", tmp_path / "two"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("holds the best checkpoint") == 1

    ranks = [json.loads((tmp_path / f"rank-{rank}.json").read_text()) for rank in (0, 1)]
    for kind in ("encoded", "trained"):
        assert 0.4 < ranks[0][kind] / (ranks[0][kind] + ranks[1][kind]) < 0.6
    cached = len(list((tmp_path / "cache/v1/captions").rglob("*.safetensors")))
    assert ranks[0]["encoded"] + ranks[1]["encoded"] == cached

    (alone,) = train("one", dropout=0, max_steps=8)
    assert history(tmp_path / "two")[0]["loss"] == pytest.approx(alone["loss"], rel=1e-3)
    two, one = (load_file(tmp_path / name / "model.safetensors") for name in ("two", "one"))
    torch.testing.assert_close(two, one, atol=2e-3, rtol=0)


def test_the_command_logs_to_a_tracker_and_flags_override_the_file(config_file, tmp_path):
    flags = ["--max-steps", "2", "--report-to", "tensorboard", "--json", "-o", str(tmp_path / "out")]
    result = CliRunner().invoke(app, ["train", "scorer", "--config", config_file, *flags])
    assert json.loads(result.stdout)["step"] == 2
    events = b"".join(file.read_bytes() for file in (tmp_path / "out/logs").glob("events.*"))
    assert b"train/loss" in events
    assert b"validation/merit" in events


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report-to", "tensorbored"], "'tensorbored' is not installed"),
        (["--heads", "4"], "heads must be"),
        (["--data", "custom:nowhere"], "nowhere: no such folder"),
        (["--from", "cscorer"], "dual_encoder cannot be set"),
    ],
)
def test_bad_settings_get_one_line(config_file, tmp_path, flags, message):
    result = CliRunner().invoke(
        app, ["train", "scorer", "--config", config_file, "-o", str(tmp_path), *flags]
    )
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
