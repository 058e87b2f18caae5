import json
import shutil

import pytest
import torch
from transformers import pipeline
from typer.testing import CliRunner

from imagination_captioning.backbones.linears import can_pack
from imagination_captioning.decoders.base import Decoders
from imagination_captioning.decoders.candidates import ScoredSimile
from imagination_captioning.metrics.diversity import training_wordings
from imagination_captioning.reports.caption_table.figures import recall_at_5, text_figures
from imagination_captioning.selector import Proposal, select
from imagination_captioning.settings import Settings
from imagination_captioning_cli.main import app


@pytest.fixture
def evaluate(tiny_captioner, tiny_checkpoint, colours, tmp_path):
    def run(*flags, data=colours):
        models = ["--model", tiny_captioner, "--baseline", tiny_checkpoint, "--dtype", "float32"]
        models.append("--no-meteor")
        places = ["--data", f"custom:{data}", "--cache", tmp_path / "cache", "-o", tmp_path / "report"]
        return CliRunner().invoke(app, ["evaluate", "captions", *map(str, [*models, *places, *flags])])

    return run


def test_an_image_is_found_among_five_and_a_tie_is_a_miss():
    images = torch.eye(8)
    captions = torch.eye(8)
    captions[0, 1:5] = 2  # fifth
    captions[1, 2:7] = 2  # sixth
    captions[2] = 1
    assert recall_at_5(captions, images) == 6 / 8


def test_the_figures_of_captions_counted_by_hand(tiny_pipeline):
    written = [
        ("A dog on a mat.", "The dog looks like a rug.", 0.9),
        ("A painting of a cat.", "The dog looks like a rug.", 0.1),
        ("A sink and a sink.", "The flowers look like a flower.", 0.1),
        ("Two boys run.", "The boy runs as if he were a rug.", 0.1),
    ]
    settings = Settings.resolve(tiny_pipeline.model.config)
    results = [
        select(Proposal([plain], [ScoredSimile(simile, score)]), settings)[0]
        for plain, simile, score in written
    ]
    references = [["A dog on a mat.", "It looks like snow"], ["A cat"], ["A sink"], ["Two boys"]]
    figures = text_figures(results, references, training_wordings(["the dog looks like a rug"]), seed=0)
    assert figures.pop("literal_cider") > figures.pop("simile_cider")
    assert figures == {
        "thing_rate": 0.75,
        "tautology_rate": 0.25,
        "distinct_rate": 0.75,
        "commonest_ending": "rug",
        "commonest_ending_rate": 0.75,
        "vocabulary_ratio": 15 / 9,
        "simile_copied_rate": 0.5,
        "literal_copied_rate": 0,
        "anomaly_rate": 0.25,
        "called_painting_rate": 0.25,
        "chosen_rate": 0.25,
    }


def test_the_report_measures_what_the_pipeline_writes_beside_the_baseline(evaluate, tiny_captioner, tmp_path):
    result = evaluate("--limit", 6, "--guidance", 0, "--json")
    (table,) = json.loads(result.stdout)["tables"]
    ours, baseline = table["rows"]
    assert (table["pictures"], ours["settings"]["guidance"], baseline["settings"]["guidance"]) == (6, 0, 1)
    assert ours["literal_cider"] > 1 > baseline["literal_cider"]
    assert ours["literal_copied_rate"] > 0.5  # every split of `colours` has the same captions

    captioner = pipeline("imagination-captioning", model=str(tiny_captioner), dtype="float32", device="cpu")
    for row in ours["captions"]:
        assert row["image_id"].startswith("test-")
        assert captioner(row["file"], guidance=0)[0]["literal"] == row["literal"]
    files = sorted(file.name for file in (tmp_path / "report").iterdir())
    assert files == ["captions", "results.json", "table.md", "table.tex"]
    assert "| tautologies | 0.0% |" in (tmp_path / "report/table.md").read_text()
    assert "Pass --overwrite" in evaluate().stderr


@pytest.mark.skipif(not can_pack(torch.int8), reason="needs an x86 CPU")
def test_int8_is_judged_on_its_own_encoding_and_not_on_the_caches(evaluate, tiny_captioner, tmp_path):
    result = evaluate("--limit", 2, "--dtype", "int8", "--device", "cpu", "--baseline", "none", "--json")
    ((ours,),) = (table["rows"] for table in json.loads(result.stdout)["tables"])
    captioner = pipeline("imagination-captioning", model=str(tiny_captioner), dtype="int8", device="cpu")
    for row in ours["captions"]:
        assert captioner(row["file"])[0].items() <= row.items()
    assert not list((tmp_path / "cache").rglob("trunk/*/*"))


def test_a_stopped_run_captions_no_image_twice(evaluate, monkeypatch):
    writers, write = [], Decoders.write

    def stopping(decoders, *given):
        writers.append(decoders.config.decoder_kind)
        if writers == ["adapted", "prompted"]:
            raise KeyboardInterrupt
        return write(decoders, *given)

    monkeypatch.setattr(Decoders, "write", stopping)
    assert evaluate("--limit", 3).exit_code != 0
    assert "distinct similes" in evaluate("--limit", 3).stdout
    assert writers == ["adapted", "prompted", "prompted"]


def test_a_bad_image_is_named_and_left_out(evaluate, colours, tmp_path):
    shutil.copytree(colours, tmp_path / "data")
    (tmp_path / "data/test-cat.png").write_bytes(b"not a picture")
    result = evaluate("--baseline", "none", data=tmp_path / "data")
    assert "test-cat.png" in result.stderr
    assert "9 pictures" in result.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--split", "exam"], "not exam"),
        (["--limit", 1], "limit must be"),
        (["--baseline", "nowhere"], "nowhere: not a folder"),
        (["--guidance", 99], "guidance must be"),
    ],
)
def test_bad_settings_get_one_line(evaluate, flags, message):
    result = evaluate(*flags)
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
