import json
import shutil

import evaluate
import pytest
import torch
import yaml
from commands import error_of, succeeds
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.data.grades import Graded, read_grades
from imagination_captioning.metrics.simile_aptness import simile_aptness
from imagination_captioning.training.aptness.landmarks import find_landmarks
from imagination_captioning.training.aptness.task import AptnessTask, area_under_curve
from imagination_captioning.training.train_aptness import AptnessSettings, train_aptness

GOOD, BAD = "The red cat looks like wool.", "The red cat looks like a toaster."


@pytest.fixture
def command(judge_settings, tmp_path):
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(judge_settings))
    return "train", "scorer", "--config", tmp_path / "run.yaml", "--output", tmp_path / "out"


def test_the_judge_learns_its_grades_and_loads_as_a_metric(tiny_judge, colours):
    metric = evaluate.load("simile_aptness", model=str(tiny_judge))
    result = metric.compute(predictions=[GOOD, BAD], images=[str(colours / "test-cat.png")] * 2)
    assert result["scores"][0] > 0.8 > 0.2 > result["scores"][1]
    assert result["simile_aptness"] == pytest.approx(sum(result["scores"]) / 2)
    assert result["passable"][0] >= result["scores"][0]


@pytest.mark.parametrize(
    ("caption", "is_judged"),
    [
        ("A red cat that is as soft as wool", True),
        ("the red cat sits like wool", True),
        ("A red cat on a mat.", False),
        ("", False),
        ("Looks like wool.", False),
        ("The red cat looks like a a a", False),
        ("The man looks like a pig.", False),
    ],
)
def test_only_a_sound_and_kind_simile_scores_above_0(tiny_judge, colours, caption, is_judged):
    result = simile_aptness([caption], [colours / "test-cat.png"], model=tiny_judge)
    assert (result["simile_aptness"] > 0) == is_judged


def test_an_interrupted_command_resumes_to_the_same_judge(command, tiny_judge, tmp_path, monkeypatch):
    validations, validate = iter([True, False]), AptnessTask.validate
    with monkeypatch.context() as patch:
        patch.setattr(
            AptnessTask, "validate", lambda task: validate(task) if next(validations) else int("stop")
        )
        error_of(*command, "--save-every", 10)
    assert json.loads(succeeds(*command, "--json").stdout)["good/auc"] > 0.95
    for name in ("model.safetensors", "likenesses.tsv", "likenesses.safetensors", "README.md"):
        assert (tmp_path / "out" / name).read_bytes() == (tiny_judge / name).read_bytes()


def test_the_card_names_no_local_path(tiny_judge):
    card = (tiny_judge / "README.md").read_text()
    assert "license: apache-2.0" in card and "grades: FILE" in card
    assert str(tiny_judge.parent) not in card


def test_other_grades_do_not_replace_a_finished_run(judge_settings, tiny_judge, tmp_path):
    shutil.copytree(tiny_judge, tmp_path / "out")
    (tmp_path / "few.csv").write_text(
        f"image,simile,grade\ntrain-cat,{GOOD},2\ntrain-dog,{BAD},0\nlost,{BAD},0"
    )
    settings = AptnessSettings.resolve(
        **judge_settings | {"grades": tmp_path / "few.csv"}, output=tmp_path / "out"
    )
    with pytest.warns(match="1 of its images"), pytest.raises(FileExistsError, match="differs in data"):
        train_aptness(settings)


def test_the_wrong_flags_and_models_are_refused(command, tiny_judge, tiny_scorer, colours):
    assert "no setting named heads" in error_of(*command, "--heads", 2)
    assert "--data custom:DIR" in error_of(*command, "--data", "sample")
    with pytest.raises(ValueError, match="not an aptness judge"):
        simile_aptness([GOOD], [colours / "test-cat.png"], model=tiny_scorer)
    assert "not a CScorer" in error_of("score", colours / "test-cat.png", GOOD, "--model", tiny_judge)


def test_a_bank_is_rebuilt_from_its_table_alone(tiny_judge, colours, tmp_path):
    def scores(model):
        return simile_aptness([GOOD, BAD], [colours / "test-cat.png"] * 2, model=model)["scores"]

    copy = shutil.copytree(tiny_judge, tmp_path / "copy")
    (copy / "likenesses.safetensors").unlink()
    assert "--fresh" in error_of("likenesses", "build", copy)
    succeeds("likenesses", "build", copy, "--fresh")
    assert scores(copy) == pytest.approx(scores(tiny_judge), abs=0.05)
    before = (copy / "likenesses.safetensors").stat().st_size
    with (copy / "likenesses.tsv").open("a") as table:
        table.write("zebra\tno\ta barcode\n")
    assert "21 likenesses of 11 subjects" in succeeds("likenesses", "build", copy).stdout
    assert (copy / "likenesses.safetensors").stat().st_size > before


def test_grades_may_be_numbers_or_words(lay_out):
    folder = lay_out(
        {
            "a.csv": "Round 1\nFile Name;Caption;Grade\na;x;Good\n\nb;y;1.0\n",
            "b.csv": "image,simile,grade\na,x,5",
        }
    )
    assert read_grades(folder / "a.csv") == [Graded("a", "x", 2), Graded("b", "y", 1)]
    with pytest.raises(ValueError, match=r"b\.csv, line 2: a grade is 0"):
        read_grades(folder / "b.csv")


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=8)] * 2)
def test_the_auc_is_the_share_of_pairs_in_the_right_order(positives, negatives):
    pairs = [(high > low) + (high == low) / 2 for high in positives for low in negatives]
    scores = torch.tensor(positives + negatives)
    assert area_under_curve(scores, torch.arange(len(scores)) < len(positives)) == pytest.approx(
        sum(pairs) / len(pairs)
    )


def test_landmarks_are_the_centres_of_clusters():
    images = torch.tensor([[0.96, 0.28], [0.96, -0.28], [-1.0, 0.0], [-1.0, 0.0], [-1.0, 0.0]])[
        [0, 2, 1, 3, 4]
    ]
    torch.testing.assert_close(find_landmarks(images, 2), torch.tensor([[1.0, 0.0], [-1.0, 0.0]]))
