"""Every command takes the same captions files, and refuses the same ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest
from caption_shapes import SHAPES, SIDECAR_SHAPES, image_bytes, tar, write
from commands import imagine, succeeds

from imagination_captioning.data.spec import DataSpec
from imagination_captioning.files.caption_reading import limits
from imagination_captioning.reports.caption_table.references import Referenced
from imagination_captioning.reports.caption_table.systems.caption_file import CaptionFile
from imagination_captioning_cli import caption_files

GROUPS = {"red.png": ["A red square, like a brick"], "blue.png": ["A blue square"]}
IMAGES = {name: image_bytes(Path(name).stem) for name in GROUPS}
EXPECTED = sorted((IMAGES[name], text) for name, (text,) in GROUPS.items())
TEXTS = {f"{Path(name).stem}.txt": text for name, (text,) in GROUPS.items()}
BESIDE_IMAGES = [
    "unicode.txt",
    "spaced.txt",
    "columns.json",
    "label_studio.json",
    "rows.parquet",
    "book.xlsx",
]
WITH_IMAGES = {
    "folder": IMAGES | TEXTS,
    "shard.tar": tar(IMAGES | TEXTS),
    "hub.parquet": pd.DataFrame(
        {"image": {"bytes": data, "path": None}, "text": text} for data, text in EXPECTED
    ).to_parquet(),
}
FILES = {name: SHAPES[name](GROUPS) for name in BESIDE_IMAGES} | WITH_IMAGES


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "work", {"empty": {"note": ""}}))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")


def laid_out(name):
    write(Path("data"), {name: FILES[name]} | ({} if name in WITH_IMAGES else IMAGES))
    return Path("data", name)


def dataset_rows(location):
    rows = (row for split in DataSpec("custom", str(location)).captions().values() for row in split)
    return sorted((Path(row.image).read_bytes(), row.caption) for row in rows)


@pytest.mark.parametrize("name", FILES)
def test_a_custom_dataset_takes_each_shape_by_its_file_or_its_folder(name):
    assert dataset_rows(laid_out(name)) == dataset_rows("data") == EXPECTED
    result = succeeds("data", "stats", "--data", "custom:data", "--json")
    assert "Read 2 captions from" in result.stderr
    assert json.loads(result.stdout)["read"][0]["captions"] == 2


@pytest.mark.parametrize("name", FILES)
def test_score_takes_each_shape(name, tiny_scorer):
    def scores(file):
        result = succeeds("score", file, "--model", tiny_scorer, "--json")
        assert f"Read 2 captions from {file}" in result.stderr
        return {row["caption"]: row["raw"] for row in map(json.loads, result.stdout.splitlines())}

    clean = write(Path("clean"), IMAGES | {"captions.csv": SHAPES["plain.csv"](GROUPS)})
    assert scores(laid_out(name)) == pytest.approx(scores(clean / "captions.csv"), abs=1e-5)


@pytest.mark.parametrize("name", [*BESIDE_IMAGES, "folder", "shard.tar"])
def test_the_captioner_table_takes_each_shape_that_names_its_images(name):
    file, images = CaptionFile(laid_out(name)), [Referenced(f"x/{image}", image, []) for image in GROUPS]
    file.find(images)
    assert [[each["generated_text"]] for each in file.write(None, images)] == list(GROUPS.values())


def test_a_dataset_is_built_again_when_a_sidecar_changes():
    folder = write(Path("data"), {"a/b/c/d": SIDECAR_SHAPES["txt_sidecars"](GROUPS), "notes.txt": "Mine"})
    assert len(dataset_rows(folder)) == 2
    write(folder / "a/b/c/d/red.txt", "Edited")
    assert "Edited" in [text for _, text in dataset_rows(folder)]


WRITTEN, EDITED = "The square looks like a brick.", "The square looks like a ruby."


@pytest.mark.parametrize(
    ("chosen", "style", "imaginative", "expected"),
    [
        (WRITTEN, "imaginative", WRITTEN, ["A square.", WRITTEN]),
        (WRITTEN, "imaginative", EDITED, ["A square.", EDITED]),
        (EDITED, "imaginative", WRITTEN, ["A square.", EDITED]),
        ("A square.", "literal", EDITED, ["A square.", EDITED]),
    ],
)
def test_a_custom_dataset_takes_the_edits_to_our_own_table(chosen, style, imaginative, expected):
    row = {"file": "red.png", "generated_text": chosen, "style": style, "literal": "A square."}
    row |= {
        "imaginative": imaginative,
        "subject": "The square",
        "keyword": "looks like",
        "comparison": "a brick",
    }
    folder = write(Path("data"), IMAGES | {"out.csv": pd.DataFrame([row]).to_csv(index=False)})
    assert [text for _, text in dataset_rows(folder)] == expected


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_an_image_whose_name_is_not_utf_8_is_scored(tiny_scorer):
    names = [os.fsdecode(name) for name in (b"caf\xe9.png", b"caf\xe8.png")]
    write(Path("data"), dict.fromkeys(names, image_bytes()))
    write(Path("data/out.json"), json.dumps([{"file": name, "caption": "A cup and"} for name in names]))
    scored = succeeds("score", "data/out.json", "--model", tiny_scorer, "--json").stdout.splitlines()
    assert [Path(json.loads(line)["file"]).name for line in scored] == names
    assert json.loads(succeeds("audit", "data/out.json", "--json").stdout)["systems"][0]["pictures"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "audit big.json",
        "score big.json .",
        "evaluate captions --captions big.json",
        "data stats --data custom:big.json",
    ],
)
def test_a_file_over_the_limit_is_refused_before_torch_is_imported(command):
    with Path("big.json").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ValueError) as by_the_reader:
        limits.check_size(Path("big.json"), size=limits.MAX_BYTES + 1)
    program = (
        "import sys; sys.modules['torch'] = None; from imagination_captioning_cli.main import app; app()"
    )
    run = subprocess.run([sys.executable, "-c", program, *command.split()], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, f"error: {by_the_reader.value}\n")
    assert caption_files.MAX_BYTES == limits.MAX_BYTES


def test_a_text_file_is_scored_against_the_image_that_it_was_written_for(tiny_checkpoint, tiny_scorer):
    write(Path("pics"), {"a.png": image_bytes("red"), "a.bmp": image_bytes("blue")})
    caption = ["caption", "--format", "txt", "--model", tiny_checkpoint]
    assert "is the text file of pics/a.bmp" in imagine(*caption, "pics/a.png").stderr
    assert not Path("pics/a.txt").exists()
    imagine(*caption, "pics")
    assert (
        json.loads(succeeds("score", "pics", "--model", tiny_scorer, "--json").stdout)["file"] == "pics/a.bmp"
    )
