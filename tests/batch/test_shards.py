import json
import subprocess
import sys
from pathlib import Path

import fsspec
import pandas as pd
import pyarrow.parquet as pq
import pytest
from caption_shapes import tar, write
from commands import imagine, succeeds
from loopback import serve

from imagination_captioning import BatchCaptioner
from imagination_captioning.batch.pool_size import plan_pool
from imagination_captioning.batch.shard_listing import find_shards
from imagination_captioning.files.caption_reading import read_captions

KEYS = ["00", "01", "sub/02", "v1.3"]


@pytest.fixture(autouse=True)
def shards(tmp_path, monkeypatch, images):
    """A tar with the first two images and a broken one, and a Parquet file with the other two."""
    monkeypatch.chdir(tmp_path)
    members = {"00.png": images[0], "00.txt": "a", "01.json": "{}", "01.PNG": images[1], "bad.jpg": b"?"}
    rows = [{"key": key, "jpg": image} for key, image in zip(KEYS[2:], images[2:], strict=True)]
    write(
        Path("shards"),
        {"a.tar": tar(members | {"._00.png": b""}), "b.parquet": pd.DataFrame(rows).to_parquet()},
    )


@pytest.fixture
def caption(flags):
    return lambda *more, output="out/": imagine("caption", *flags, "-o", output, "--format", "parquet", *more)


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that is captioned from here on."""
    sizes, rows = [], BatchCaptioner._rows
    monkeypatch.setattr(
        BatchCaptioner, "_rows", lambda self, batch: sizes.append(len(batch["image"])) or rows(self, batch)
    )
    return sizes


def outputs():
    return sorted(file.name for file in Path("out").iterdir())


def by_key(location="out"):
    rows = pq.read_table(location).to_pylist()
    assert len({row["key"] for row in rows}) == len(rows)
    return {row.pop("key"): row for row in rows}


def captions(rows, keys):
    return [
        {name: cell for name, cell in rows[key].items() if name not in ("error", "model")} for key in keys
    ]


def test_each_shard_gets_a_file_with_a_row_for_each_key(caption, expected):
    result = caption("shards", "--json")
    assert result.exit_code == 0, result.stderr
    assert outputs() == ["a.parquet", "b.parquet"]
    rows = by_key()
    assert (captions(rows, KEYS), rows.keys() - KEYS) == (expected, {"bad"})
    assert "damaged" in rows["bad"]["error"] and rows["bad"]["model"] == rows["00"]["model"]
    outcomes = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["captioned"], each["failed"]) for each in outcomes] == [(2, 1), (2, 0)]
    assert [each.text for each in read_captions(Path("out")).captions] == [
        x["generated_text"] for x in expected
    ]


def test_an_interrupted_shard_leaves_no_file_and_a_finished_one_is_not_done_again(
    caption, batches, monkeypatch
):
    rows = BatchCaptioner._rows

    def interrupted(self, batch):
        if len(batches) == 4:
            raise KeyboardInterrupt
        return rows(self, batch)

    with monkeypatch.context() as patch:
        patch.setattr(BatchCaptioner, "_rows", interrupted)
        assert caption("shards", "--batch-size", 1).exit_code != 0
    assert outputs() == ["a.parquet"]
    batches.clear()
    Path("shards").rename("moved")
    assert "1 of 2 shards are already finished" in caption("moved").stderr
    assert (caption("moved", "--overwrite").exit_code, batches) == (0, [2])


def test_other_captions_are_replaced_only_when_asked(caption, images):
    caption("shards")
    before = by_key()
    assert "out/a.parquet has the captions of another model or other" in caption("shards", "--seed", 1).stderr
    write(Path("shards/a.tar"), tar({"09.png": images[0]}))
    assert "was made from another shard" in caption("shards").stderr
    assert by_key() == before
    assert caption("shards", "--overwrite").exit_code == 0
    assert list(by_key()) == ["09", *KEYS[2:]]
    write(Path("out/b.parquet"), "mine")
    assert "is not a finished output" in caption("shards").stderr


@pytest.mark.parametrize("length", [0, 700, 1024 * 5])
def test_a_cut_off_shard_has_no_output_and_the_others_go_on(caption, length, images):
    whole = tar({"0.png": images[0].ljust(4608, b"\0"), "1.png": images[1]})
    write(Path("shards/0.tar"), whole[:length])
    result = caption("shards")
    assert (result.exit_code, outputs()) == (1, ["a.parquet", "b.parquet"])
    assert "shards/0.tar: " in result.stderr and "1 of the shards failed" in result.stderr


@pytest.mark.parametrize(
    ("columns", "choices", "key"),
    [
        (lambda data: {"image": [{"bytes": data, "path": "x.png"}], "label": [3]}, [], "c/0"),
        (lambda data: {"Id": [7], "photo_data": [data]}, [], "7"),
        (lambda data: {"file_name": ["loose.png"]}, [], "loose.png"),
        (
            lambda data: {"a": [b"?"], "b": [data], "sku": ["X"]},
            ["--image-column", "b", "--key-column", "SKU"],
            "X",
        ),
    ],
)
def test_the_columns_of_a_parquet_shard_are_found(columns, choices, key, caption, images, expected):
    write(Path("other"), {"c.parquet": pd.DataFrame(columns(images[0])).to_parquet(), "loose.png": images[0]})
    caption("other/c.parquet", *choices)
    assert captions(by_key(), [key]) == expected[:1]


def test_shards_and_outputs_may_be_urls(caption, expected, tmp_path):
    memory, top = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    memory.put("shards", f"{top}/shards", recursive=True)
    assert caption(f"{top}/shards/*", output=f"{top}/out/").exit_code == 0
    assert "2 of 2 shards" in caption(f"{top}/shards/{{a.tar,b.parquet}}", output=f"{top}/out/").stderr
    memory.get(f"{top}/out", "out", recursive=True)
    assert captions(by_key(), KEYS) == expected


def test_a_shard_is_streamed_from_a_web_server(caption, expected):
    with serve("shards") as (address, _):
        result = caption(f"{address}/a.tar?signature=1")
    assert result.exit_code == 0, result.stderr
    assert captions(by_key("out/a.parquet"), KEYS[:2]) == expected[:2]


def test_each_rank_of_torchrun_takes_its_own_shards_without_the_others(caption, monkeypatch):
    for name, value in {"TORCHELASTIC_RUN_ID": "1", "WORLD_SIZE": "2", "RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    assert (caption("shards").exit_code, outputs()) == (0, ["b.parquet"])
    monkeypatch.setenv("RANK", "0")
    assert (caption("shards").exit_code, len(by_key())) == (0, 5)


def test_a_folder_of_images_goes_into_one_file_and_only_its_failure_is_retried(flags, images, expected):
    write(Path("pics"), {"a.png": images[0], "b.png": b"?"})
    assert imagine("caption", "pics", "-o", "x.parquet", *flags).exit_code == 1
    assert "damaged" in by_key("x.parquet")["pics/b.png"]["error"]
    write(Path("pics/b.png"), images[1])
    succeeds("caption", "pics", "-o", "x.parquet", *flags)
    assert captions(by_key("x.parquet"), ["pics/a.png", "pics/b.png"]) == expected[:2]
    succeeds("caption", "shards", "-o", "out", "--format", "parquet", *flags)
    assert pq.read_schema("x.parquet") == pq.read_schema("out/a.parquet")
    assert by_key("x.parquet")["pics/a.png"]["model"] == by_key()["00"]["model"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("shards", "no pictures found. For tar or Parquet shards, give -o FOLDER/ --format parquet"),
        ("shards/a.tar -o x.parquet", "a shard, not a picture"),
        ("shards -o shards --format parquet --overwrite", "b.parquet is one of the shards"),
        ("shards/{a,c}.tar -o out --format parquet", "c.tar: no such file"),
        ("shards -o out --format parquet --address auto", "go with --engine ray"),
        ("shards -o x.csv --engine ray", "are for shards"),
        ("shards -o locked/out --format parquet", "cannot be written"),
    ],
)
def test_a_mistake_gets_one_line_before_any_captioning(words, cause, flags, batches, read_only):
    Path("locked").mkdir()
    read_only("locked")
    result = imagine("caption", *words.split(), *flags)
    assert (result.exit_code, len(result.stderr.splitlines()), batches) == (1, 1, [])
    assert cause in result.stderr


@pytest.mark.slow
def test_ray_is_needed_only_by_its_engine(flags):
    program = """
import sys
from imagination_captioning_cli.main import app
app(sys.argv[1:], standalone_mode=False)
assert "ray" not in sys.modules
sys.modules["ray"] = None
app([*sys.argv[1:], "--overwrite", "--seed", "1", "--engine", "ray"])
"""
    words = ["caption", "shards", "-o", "out", "--format", "parquet", *flags]
    run = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert run.stderr.endswith('needs Ray: pip install "imagination-captioning[ray]".\n')


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        (["set"], ["test/000", "train/000", "train/001", "x[1]"]),
        (["set/train"], ["000", "001"]),
        (["set/train/{000..001}.tar", "set/train/000.tar"], ["000", "001"]),
        (["set/*/000.tar"], ["test/000", "train/000"]),
        (["set/train", "set/test"], ["train/000", "train/001", "test/000"]),
        (["set/x[1].tar.gz"], ["x[1]"]),
    ],
)
def test_an_output_is_named_by_its_shards_path(patterns, names):
    files = ["train/000.tar", "train/000.parquet", "train/001.tar", "test/000.tar", "x[1].tar.gz"]
    write(Path("set"), dict.fromkeys([*files, "out/000.parquet", ".cache/0.tar", "notes.txt"], ""))
    assert [shard.name for shard in find_shards(patterns, "set/out")] == names


@pytest.mark.parametrize(
    ("nodes", "most", "may_use_gpus", "pool"),
    [
        ([{"CPU": 2, "memory": 16e9}], 100, True, (2, 1, 0)),
        ([{"CPU": 16, "memory": 11e9}], 100, True, (4, 4, 0)),
        ([{"CPU": 16, "memory": 64e9}], 2, True, (2, 8, 0)),
        ([{"memory": 8e9}, *[{"CPU": 8, "memory": 32e9}] * 3], 100, True, (24, 1, 0)),
        ([{"CPU": 4, "memory": 9e9}, {"CPU": 32, "GPU": 4, "memory": 99e9}], 100, True, (4, 8, 1)),
        ([{"CPU": 4, "GPU": 1, "memory": 99e9}], 100, False, (4, 1, 0)),
        ([{"memory": 8e9}], 100, True, (1, 1, 0)),
    ],
)
def test_the_pool_fits_the_clusters_cores_memory_and_gpus(nodes, most, may_use_gpus, pool):
    assert plan_pool(nodes, most, may_use_gpus) == pool
