import json

import pytest
from typer.testing import CliRunner

from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning_cli.main import app


@pytest.fixture
def score(tiny_scorer):
    return lambda *words: CliRunner().invoke(app, ["score", "--model", str(tiny_scorer), *map(str, words)])


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_an_image_and_its_captions_get_the_metrics_own_figures(score, colours, converged_scorer):
    captions = [
        "The large red cat looks like a cloud in the river.",
        "The large red cat looks like a cloud in",
    ]
    expected = cscorer(captions, [colours / "test-cat.png"] * 2, model=converged_scorer)
    printed = rows(score(colours / "test-cat.png", *captions, "--model", converged_scorer, "--json"))
    assert [row["score"] for row in printed] == expected["scores"]
    assert [row["penalty"] for row in printed] == expected["penalty"]
    assert ["grammar" in row["weak_parts"] for row in printed] == [False, True]


def test_the_table_shows_the_parts_and_keeps_text_as_text(score, colours):
    printed = score(colours / "test-cat.png", "[red]cat\x1b").stdout
    assert all(part in printed for part in ("subject", "predicate", "penalty", r"[red]cat\x1b"))


def test_a_file_and_a_folder_go_on_past_a_missing_image(score, colours, tmp_path):
    (tmp_path / "mine.csv").write_text(
        "Image;Caption\nTEST-CAT.png;A cat\ngone.png;A dog\ntest-sky;The sky\n"
    )
    result = score(tmp_path / "mine.csv", colours, "--json")
    assert [(row["file"], row["caption"]) for row in rows(result)] == [
        (str(colours / "test-cat.png"), "A cat"),
        (str(colours / "test-sky.png"), "The sky"),
    ]
    assert result.exit_code == 1
    assert "skipped gone.png" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.png"], "give a caption too"),
        (["a.png", "A cat"], "a.png"),
        (["a.csv", "nowhere"], "not a folder"),
    ],
)
def test_bad_input_gets_one_line(score, words, message):
    result = score(*words)
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
