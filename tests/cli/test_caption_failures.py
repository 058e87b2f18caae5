"""`imagine caption` loses nothing that is finished, whatever goes missing."""

import shutil
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from imagination_captioning import ImaginationModel
from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning_cli.caption import run as caption_run
from imagination_captioning_cli.main import app

IMAGES = ["set/a/1.png", "set/a/2.png", "set/b/3.png", "set/b/4.png"]
OUTPUTS = ["out.jsonl", "out.csv", "out.json", "out.html", "set/metadata.jsonl"]

every_format = pytest.mark.parametrize("output", OUTPUTS)


@pytest.fixture(autouse=True)
def folder(lay_out, monkeypatch, tmp_path):
    monkeypatch.chdir(lay_out({name: 60 * number for number, name in enumerate(IMAGES)}))
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / ".assets"))


@pytest.fixture
def caption(tiny_pipeline, monkeypatch):
    """Runs the command, and calls `meanwhile` just before the image `at` is opened.

    The result also has the images that were `opened`, and whether the model was `loaded`.
    """
    prepare = ImaginationModel.prepare

    def run(*arguments, at=None, meanwhile=None):
        opened, loads = [], []

        def noting(model, image):
            if str(image) == at:
                meanwhile()
            opened.append(str(image))
            return prepare(model, image)

        monkeypatch.setattr(ImaginationModel, "prepare", noting)
        monkeypatch.setattr(caption_run, "load_captioner", lambda *_: loads.append(1) or tiny_pipeline.model)
        quick = ["--batch-size", "1", "--style", "literal", "--max-new-tokens", "4"]
        result = CliRunner().invoke(app, ["caption", *quick, *arguments], catch_exceptions=False)
        result.opened, result.loaded = opened, bool(loads)
        return result

    return run


def journals():
    return list(Path().rglob("*.partial"))


def count(output):
    return len(read_captions(Path(output)).captions)


def move(source, destination):
    return lambda: Path(source).rename(destination)


def interrupt():
    raise KeyboardInterrupt


def spoil(name):
    Path(name).write_text("not an image")


def mend(name):
    Image.new("RGB", (8, 8), "red").save(name)


@every_format
def test_a_drive_that_drops_mid_run_costs_neither_the_old_file_nor_the_new_captions(caption, output):
    command = ["set", "-o", output, "--overwrite"]
    caption(*command, "--threshold", "0")
    old = Path(output).read_bytes()
    dropped = caption(*command, at=IMAGES[2], meanwhile=move("set", "away"))
    assert dropped.exit_code == 1
    assert not Path("set").exists()
    Path("away").rename("set")
    assert Path(output).read_bytes() == old

    retry = caption(*command)
    assert (retry.exit_code, retry.opened, count(output), journals()) == (0, IMAGES[2:], 4, [])


def test_a_page_is_not_replaced_by_one_without_its_images(caption):
    caption("set", "-o", "out.html")
    old = Path("out.html").read_bytes()
    result = caption("set", "-o", "out.html", "--overwrite", at=IMAGES[3], meanwhile=move("set/a", "away"))
    assert (result.exit_code, Path("out.html").read_bytes()) == (1, old)
    Path("away").rename("set/a")
    assert caption("set", "-o", "out.html", "--overwrite").opened == []


@every_format
@pytest.mark.parametrize("left", ["nothing", "a mount point", "a broken link"])
def test_a_folder_that_is_missing_from_the_start_is_refused_at_the_start(caption, output, left):
    command = [*(["set/a", "set/b"] if left == "nothing" else ["set"]), "-o", output, "--overwrite"]
    caption(*command)
    Path("set/b").rename("away")
    if left == "a mount point":
        Path("set/b").mkdir()
    elif left == "a broken link":
        Path("set/b").symlink_to("nowhere")
    result = caption(*command)
    assert (result.exit_code, result.loaded, count(output)) == (1, False, 4)
    assert f"{output} was kept" in result.stderr
    assert "set/b" in result.stderr


@every_format
def test_new_images_do_not_make_up_for_one_that_broke(caption, output):
    command = ["set", "-o", output, "--overwrite"]
    caption(*command)
    spoil(IMAGES[0])
    mend("set/a/5.png")
    mend("set/a/6.png")
    kept = caption(*command)
    assert count(output) == 4
    assert f"move {Path(output).name} away and repeat" in kept.stderr

    Path(output).rename("old")
    assert (caption(*command).opened, count(output)) == ([IMAGES[0]], 5)


@every_format
def test_an_image_that_was_always_broken_stops_no_replacement(caption, output):
    spoil("set/b/1.png")  # with the COCO id of a good one
    caption("set", "-o", output)
    result = caption("set", "-o", output, "--overwrite", "--threshold", "0")
    assert (result.exit_code, count(output)) == (1, 4)
    assert f"Wrote {output}" in result.stderr


@pytest.mark.parametrize(
    ("old", "is_replaced"), [("", True), ("{damaged\n", True), ("{damaged\n" * 9, False)]
)
def test_an_old_file_that_cannot_be_read_is_judged_by_its_lines(caption, old, is_replaced):
    spoil(IMAGES[0])
    Path("out.jsonl").write_text(old)
    caption("set", "-o", "out.jsonl", "--overwrite")
    assert (Path("out.jsonl").read_text() != old) == is_replaced


@every_format
def test_fewer_images_on_purpose_replace_more(caption, output):
    caption("set", "-o", output)
    shutil.rmtree("set/b")
    assert (caption("set", "-o", output, "--overwrite").exit_code, count(output)) == (0, 2)


@every_format
def test_the_same_command_retries_only_the_failures_and_completes_its_output(caption, output):
    spoil(IMAGES[1])
    first = caption("set", "-o", output)
    assert (first.exit_code, count(output)) == (1, 3)
    assert "Repeat the command" in first.stderr
    assert caption("set", "-o", output).opened == [IMAGES[1]]
    mend(IMAGES[1])
    last = caption("set", "-o", output)
    assert (last.exit_code, last.opened, count(output), journals()) == (0, [IMAGES[1]], 4, [])


@pytest.mark.parametrize("arguments", [[], ["--format", "txt"], ["--format", "txt", "--overwrite"]])
def test_a_run_without_an_output_file_retries_only_the_failures_too(caption, arguments):
    spoil(IMAGES[1])
    caption("set", *arguments)
    mend(IMAGES[1])
    last = caption("set", *arguments)
    assert (last.exit_code, last.opened, journals()) == (0, [IMAGES[1]], [])


def test_deleting_the_broken_image_finishes_the_run(caption):
    Path("set/c").mkdir()
    spoil("set/c/5.png")
    caption("set", "-o", "out.csv")
    Path("set/c/5.png").unlink()
    last = caption("set", "-o", "out.csv")
    assert (last.exit_code, last.opened, journals()) == (0, [], [])


def test_a_retry_replaces_only_its_own_unchanged_output(caption):
    spoil(IMAGES[1])
    caption("set", "-o", "out.csv")
    mend(IMAGES[1])
    own = Path("out.csv").read_bytes()
    for other in (["set/b"], ["set", "--threshold", "0"]):
        refused = caption(*other, "-o", "out.csv")
        assert (refused.exit_code, refused.opened, Path("out.csv").read_bytes()) == (1, [], own)

    def edit():
        Path("out.csv").write_bytes(own.swapcase())

    assert caption("set", "-o", "out.csv", at=IMAGES[1], meanwhile=edit).exit_code == 1
    refused = caption("set", "-o", "out.csv")
    assert (refused.loaded, Path("out.csv").read_bytes(), len(journals())) == (False, own.swapcase(), 1)
    assert "Give --overwrite" in refused.stderr
    assert (caption("set", "-o", "out.csv", "--overwrite").opened, count("out.csv")) == ([], 4)


@pytest.mark.parametrize(("away", "left"), [("set/a", []), ("set/b", IMAGES[2:])], ids=["done", "to do"])
def test_a_run_that_is_resumed_while_a_folder_is_away_keeps_its_journal(caption, away, left):
    caption("set", "-o", "out.csv", at=IMAGES[2], meanwhile=interrupt)
    Path(away).rename("away")
    resumed = caption("set", "-o", "out.csv")
    assert (resumed.exit_code, count("out.csv")) == (1, 2)
    assert f"{away}: 2 images of the earlier run have gone" in resumed.stderr
    Path("away").rename(away)
    last = caption("set", "-o", "out.csv")
    assert (last.exit_code, last.opened, count("out.csv"), journals()) == (0, left, 4, [])


def test_saved_captions_outlast_a_drive_that_drops_during_the_retry(caption):
    spoil(IMAGES[0])
    caption("set", "-o", "out.csv")
    mend(IMAGES[0])
    caption("set", "-o", "out.csv", at=IMAGES[0], meanwhile=move("set/b", "away"))
    assert count("out.csv") == 3
    Path("away").rename("set/b")
    assert (caption("set", "-o", "out.csv").opened, count("out.csv")) == ([], 4)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"x" * len(data),
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + bytes(len(data) - 4096),
        lambda data: data.replace(b'[{"gen', b"\0" * 6),
        lambda data: data.replace(b'[{"gen', b"\xff" * 6),
    ],
    ids=["overwritten", "cut off", "zeroed", "not JSON", "not UTF-8"],
)
def test_a_damaged_journal_gets_one_line_with_what_to_do(caption, damage):
    caption("set", "-o", "out.csv", at=IMAGES[2], meanwhile=interrupt)
    (journal,) = journals()
    journal.write_bytes(damage(journal.read_bytes()))
    result = caption("set", "-o", "out.csv")
    assert result.exit_code == 1
    assert f"{journal}: the journal is damaged. Delete it" in result.stderr.splitlines()[-1]
    journal.unlink()
    assert caption("set", "-o", "out.csv").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "locked"),
    [
        *((["-o", output], Path(output).parent) for output in OUTPUTS),
        (["-o", "new/out.csv"], "."),
        (["--format", "txt"], "set/b"),
        ([], ".assets/imagination-captioning/journals/default"),
    ],
)
def test_a_read_only_folder_is_refused_before_the_model_loads(caption, read_only, arguments, locked):
    read_only(locked)
    result = caption("set", *arguments)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.loaded) == (1, False)
    assert "cannot be written (Read-only file system)" in line
