import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
from commands import imagine

HUB_DATASETS = Path(__file__).parents[2] / "hub_datasets"


def imagine_data(*arguments):
    return imagine("data", *arguments)


@pytest.fixture
def own(lay_out):
    table = (
        "image,caption\na.png,The sky looks like ink\nb.png,A dog looks like rope\nc.png,It looks like tar\n"
    )
    return lay_out({"a.png": 10, "b.png": 20, "c.csv": table}, under="own")


def test_stats_prints_a_table_or_json(own):
    table = imagine_data("stats").stdout
    assert all(part in table for part in ("ratioImg", "100.00%", "54.55%", "action-based", '"looks like"'))
    lines = imagine_data("stats", "--data", "sample", "--data", f"custom:{own}", "--json").stdout.splitlines()
    assert [json.loads(line)["imaginative_captions"] for line in lines] == [60, 3]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["stats", "--data", "photos/"], "photos/: expected CONFIG or CONFIG:DIR"),
        (["stats", "--data", "artemis:nowhere"], "nowhere: no such folder"),
        (["build", "-o", "out", "--captions", "all"], "--captions goes with --dataset idc-i"),
        (["build", "-o", "out", "--data", "custom:a", "--data", "custom:b"], "one config twice"),
        (["encode", "--split", "tset"], "its splits are train, validation, test, not tset"),
        (["encode", "--device", "abacus"], "'abacus' cannot be used"),
    ],
)
def test_bad_input_ends_in_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = imagine_data(*arguments)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in line


def test_a_build_holds_its_images_and_its_null_ones(own, tmp_path):
    result = imagine_data(
        "build", "--data", f"custom:{own}", "--missing-images", "keep", "-o", tmp_path / "out"
    )
    assert "3 train" in result.stdout
    shutil.rmtree(own)
    rows = datasets.load_dataset(str(tmp_path / "out"), split="train")
    assert [row["image"] and row["image"].getpixel((0, 0))[0] for row in rows] == [10, 20, None]
    assert not any(str(own).encode() in file.read_bytes() for file in tmp_path.glob("out/**/*.*"))


def test_a_build_is_replaced_only_when_asked_and_never_served_stale(own, tmp_path):
    out = tmp_path / "out"
    arguments = "build", "--dataset", "idc-i", "--data", f"custom:{own}", "-o", out
    assert "warning: " in imagine_data(*arguments).stderr
    assert len(datasets.load_dataset(str(out), split="train")) == 2
    (own / "c.csv").write_text("image,caption\na.png,It looks like snow\n")
    (out / "notes.txt").write_text("mine")
    assert "--overwrite" in imagine_data(*arguments).stderr
    assert imagine_data(*arguments, "--overwrite").exit_code == 0
    assert list(datasets.load_dataset(str(out), split="train")["caption"]) == ["It looks like snow"]
    assert len(list(out.glob("custom/*"))) == 1
    assert (out / "notes.txt").exists()


def test_someone_elses_readme_is_never_replaced(lay_out):
    folder = lay_out({"README.md": "# Mine\n"})
    assert imagine_data("build", "-o", folder, "--overwrite").exit_code == 1
    assert (folder / "README.md").read_text() == "# Mine\n"


def test_a_large_split_is_written_in_shards(tmp_path, monkeypatch):
    monkeypatch.setattr("imagination_captioning.data.export._BATCH_ROWS", 10)
    monkeypatch.setattr("imagination_captioning.data.export._SHARD_BYTES", 1)
    imagine_data("build", "-o", tmp_path)
    assert len(list(tmp_path.glob("sample/train-*"))) == 4
    built, source = (datasets.load_dataset(name, split="train") for name in (str(tmp_path), "idc-ii"))
    assert list(built["caption"]) == list(source["caption"])


@pytest.mark.slow
def test_the_hub_builds_load_without_the_package(own, tmp_path, monkeypatch):
    for name in ("idc-i", "idc-ii"):
        data = ["--data", "sample", "--data", f"custom:{own}"]
        monkeypatch.setattr(sys, "argv", ["build.py", *data, "--output", str(tmp_path / name)])
        with pytest.raises(SystemExit, match="0"):
            runpy.run_path(str(HUB_DATASETS / name / "build.py"), run_name="__main__")
        assert "## Known biases" in (tmp_path / name / "README.md").read_text()
    script = """
import sys
sys.modules["imagination_captioning"] = None
from datasets import load_dataset
first, second = load_dataset("./idc-i")["test"], load_dataset("./idc-ii", "custom")["train"]
print(first.shape, first[0]["image"].size, second.shape)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "(12, 7) (512, 512) (2, 10)\n", done.stderr
