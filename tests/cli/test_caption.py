import csv
import json
import ntpath
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import datasets
import pytest
from PIL import Image
from typer.testing import CliRunner

from imagination_captioning import BatchCaptioner, ImaginationModel, sample_pictures
from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning_cli.caption import table
from imagination_captioning_cli.main import app

NAMES = ["pictures/000000000139.jpg", "pictures/Été.JPG", "pictures/deep/cat.jpeg"]


@pytest.fixture
def caption(tiny_checkpoint, tmp_path, monkeypatch):
    """Runs the command in a folder that holds the images in NAMES."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / ".assets"))
    Path("pictures/deep").mkdir(parents=True)
    for name, image in zip(NAMES, sample_pictures(), strict=False):
        shutil.copy(image, name)
    Path("pictures/notes.md").write_text("not a picture")
    Path("pictures/._Été.JPG").write_text("what macOS leaves behind")
    model = ["--model", tiny_checkpoint, "--dtype", "float32"]
    return lambda *arguments: CliRunner().invoke(app, ["caption", *model, *arguments], catch_exceptions=False)


@pytest.fixture
def expected(caption, tiny_pipeline):
    return {name: tiny_pipeline(name)[0] for name in NAMES}


@pytest.fixture
def opened(monkeypatch):
    """The images that the model is given from here on."""
    names, prepare = [], ImaginationModel.prepare

    def noting(model, image):
        names.append(str(image))
        return prepare(model, image)

    monkeypatch.setattr(ImaginationModel, "prepare", noting)
    return names


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_help_answers_without_torch():
    program = (
        "import sys; from imagination_captioning_cli.main import app; sys.modules['torch'] = None; app()"
    )
    for command in ([], ["caption"], ["audit"], ["data", "encode"]):
        assert b"Usage" in subprocess.check_output([sys.executable, "-c", program, *command, "--help"])


def test_json_is_the_pipelines_dict_with_the_file(caption, tiny_pipeline, tiny_checkpoint):
    result = caption("pictures", NAMES[0], "--json", "--num-return-sequences", "2", "--subject", "The sea")
    assert result.exit_code == 0
    assert json_lines(result.stdout) == [
        {"file": name, **found, "rank": rank, "model": BatchCaptioner(tiny_checkpoint).checkpoint.label}
        for name in NAMES
        for rank, found in enumerate(tiny_pipeline(name, num_return_sequences=2, subject="The sea"), 1)
    ]
    assert "3 of 3" in result.stderr


def test_the_table_shows_both_captions_the_score_and_the_choice(caption, expected):
    printed = " ".join(caption("pictures").stdout.split())
    for name, found in expected.items():
        row = f"{name.removeprefix('pictures/')} {found['style']} {found['score']:.2f}"
        assert f"{row} {found['literal']} {found['imaginative']}" in printed


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        (["-o", "out.jsonl"], "out.jsonl"),
        (["-o", "new/OUT.CSV"], "new/OUT.CSV"),
        (["-o", "out.json"], "out.json"),
        (["-o", "out.html"], "out.html"),
        (["--format", "imagefolder"], "pictures/metadata.jsonl"),
        (["--format", "txt"], "pictures"),
    ],
)
def test_the_audit_reads_back_every_format(caption, expected, arguments, written):
    assert caption("pictures", *arguments).exit_code == 0
    assert sorted(found.text for found in read_captions(Path(written)).captions) == sorted(
        found["generated_text"] for found in expected.values()
    )
    assert not [*Path().rglob("*.partial"), *Path().rglob("*.tmp")]


def test_coco_results_number_the_images_that_coco_numbers(caption):
    caption("pictures", "-o", "out.json")
    assert [row["image_id"] for row in json.loads(Path("out.json").read_text())] == [139, *NAMES[1:]]


def test_datasets_loads_the_imagefolder(caption, expected):
    caption("pictures", "--format", "imagefolder")
    rows = datasets.load_dataset("imagefolder", data_dir="pictures", split="train", cache_dir=".cache")
    assert list(rows["text"]) == [found["generated_text"] for found in expected.values()]


@pytest.mark.parametrize("name", ["pictures/deep/my_test_1.jpg", "pictures/train/cat.jpg"])
def test_the_printed_call_loads_an_imagefolder_whose_names_look_like_splits(caption, name):
    os.renames(NAMES[2], name)
    Path("pictures").rename("set [1]")
    call = caption("set [1]", "--format", "imagefolder").stderr.partition("Load it with ")[2]
    rows = eval(call, {"load_dataset": partial(datasets.load_dataset, cache_dir=".cache")})["train"]
    assert list(rows["text"]) == [found.text for found in read_captions(Path("set [1]")).captions]
    assert [row["image"].format for row in rows] == ["JPEG"] * 3


def test_a_stereo_photo_is_found_and_a_fifo_is_refused(caption):
    left, right = Image.new("RGB", (8, 8)), Image.new("RGB", (8, 8), "red")
    left.save("pictures/stereo.MPO", save_all=True, append_images=[right])
    os.mkfifo("pictures/pipe.jpg")
    result = caption("pictures", "--json")
    assert "pictures/stereo.MPO" in [row["file"] for row in json_lines(result.stdout)]
    assert "error: pictures/pipe.jpg: a pipe or a device" in result.stderr


def test_a_truncated_jpeg_is_captioned_with_one_warning(caption):
    Path(NAMES[0]).write_bytes(Path(NAMES[0]).read_bytes()[:-20])
    result = caption("pictures", "-o", "out.html")
    assert (result.exit_code, len(read_captions(Path("out.html")).captions)) == (0, 3)
    assert result.stderr.count(f"warning: {NAMES[0]}: truncated") == 1


def test_the_table_names_images_on_two_drives_in_full(monkeypatch, capsys, expected):
    monkeypatch.setattr(table, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(table, "Path", lambda file: SimpleNamespace(absolute=lambda: PureWindowsPath(file)))
    files = [r"C:\photos\a.jpg", r"D:\b.jpg"]
    table.CaptionTable(files).print({file: [expected[NAMES[0]]] for file in files})
    printed = capsys.readouterr().out
    assert all(file in printed for file in files)


def test_names_and_captions_stay_text_in_a_spreadsheet_a_page_and_a_terminal(caption):
    name, subject = '=1+1;"<img src=x>[red]\x1b[2J.jpg', "@SUM </script><b>sea"
    shutil.copy(NAMES[0], name)
    for output in ("out.csv", "out.html"):
        printed = caption(name, "--subject", subject, "--style", "imaginative", "-o", output).stdout
        assert r"[red]\x1b[2J.jpg" in printed
        ((text, names, *_),) = read_captions(Path(output)).captions
        assert text.startswith(subject)
        assert names == (name,)
    (row,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert row["file"] == "'" + name
    assert row["subject"] == "'" + subject
    page = Path("out.html").read_text()
    assert (page.count("<img"), page.count("</script>"), page.count("<b>")) == (1, 1, 0)


def test_an_output_is_replaced_only_when_asked(caption, opened):
    Path("out.csv").write_text("mine")
    refused = caption("pictures", "-o", "out.csv")
    assert (refused.exit_code, Path("out.csv").read_text(), opened) == (1, "mine", [])
    assert "--overwrite" in refused.stderr
    assert caption("pictures", "-o", "out.csv", "--overwrite").exit_code == 0
    assert len(read_captions(Path("out.csv")).captions) == 3


def test_existing_text_files_are_kept_unless_told_otherwise(caption, expected):
    mine = Path("pictures/Été.txt")
    mine.write_text("mine")
    assert caption("pictures", "--format", "txt").exit_code == 0
    assert mine.read_text() == "mine"
    assert Path("pictures/deep/cat.txt").read_text() == expected[NAMES[2]]["generated_text"] + "\n"
    caption("pictures", "--format", "txt", "--overwrite")
    assert mine.read_text() == expected[NAMES[1]]["generated_text"] + "\n"


def test_two_images_never_share_a_text_file(caption):
    shutil.copy(NAMES[0], "pictures/deep/cat.png")
    result = caption("pictures", "--format", "txt")
    assert result.exit_code == 1
    assert "cat.png: pictures/deep/cat.txt is the text file of pictures/deep/cat.jpeg" in result.stderr


def test_broken_files_are_named_and_the_rest_are_captioned(caption):
    Path("pictures/broken.png").write_text("not a picture")
    result = caption("pictures", "absent.jpg", "-o", "out.jsonl")
    assert result.exit_code == 1
    assert "pictures/broken.png: empty, damaged" in result.stderr
    assert "absent.jpg: no such file" in result.stderr
    assert [row["file"] for row in json_lines(Path("out.jsonl").read_text())] == NAMES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty"], "empty: no pictures found"),
        (["pictures", "--style", "poetic"], "'auto', 'literal', 'imaginative'"),
        (["pictures", "-o", "out.xlsx"], "out.xlsx: end the name in"),
        (["pictures", "--format", "csv"], "needs --output"),
        (["pictures", "-o", "empty/metadata.jsonl"], "must lie above its pictures"),
        (["pictures", "--model", "best"], "best: not a folder, a Hub id"),
        (["pictures", "--model", "empty"], "empty: not a model's folder"),
        (["pictures", "--device", "abacus"], "'abacus' cannot be used"),
        (["pictures", "--dtype", "int3"], "'bfloat16'"),
    ],
)
def test_bad_input_gets_one_line(caption, arguments, message):
    Path("empty").mkdir()
    result = caption(*arguments)
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert message in line


KILLED_AT_LAST_PNG = """
import os, signal
from imagination_captioning import ImaginationModel
from imagination_captioning_cli.main import app

prepare = ImaginationModel.prepare
ImaginationModel.prepare = lambda model, image: (
    os.kill(os.getpid(), signal.SIGKILL) if image.name == "last.png" else prepare(model, image)
)
app()
"""


@pytest.mark.slow
def test_a_killed_run_goes_on_where_it_stopped(caption, expected, opened, tiny_checkpoint):
    Image.new("RGB", (8, 8)).save("last.png")
    arguments = ["pictures", "last.png", "-o", "out.jsonl", "--batch-size", "1"]
    imagine = [sys.executable, "-c", KILLED_AT_LAST_PNG, "caption", "--model", tiny_checkpoint]
    assert subprocess.run([*imagine, "--dtype", "float32", *arguments]).returncode == -signal.SIGKILL
    assert not Path("out.jsonl").exists()

    shutil.copy(NAMES[1], NAMES[0])
    assert caption(*arguments).exit_code == 0
    assert opened == [NAMES[0], "last.png"]  # the one that changed, and the one that was left
    rows = json_lines(Path("out.jsonl").read_text())
    assert [row["file"] for row in rows] == [*NAMES, "last.png"]
    assert [row["literal"] for row in rows[:3]] == [expected[NAMES[n]]["literal"] for n in (1, 1, 2)]
