"""Real Ray clusters on this machine, each in a network namespace with no route out."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from caption_shapes import tar, write
from namespaces import can_isolate, run_isolated

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra"),
    pytest.mark.skipif(not can_isolate(), reason="cannot make a network namespace here"),
]


@pytest.fixture
def play(tmp_path, flags, images, expected):
    """Runs a scene on some shards, and checks that each key has come out once, with its own captions."""

    def run(scene, shards):
        for shard in range(shards):
            members = {f"{shard:02}-{number}.png": image for number, image in enumerate(images)}
            write(tmp_path / f"shards/{shard:02}.tar", tar(members))
        script = Path(__file__).parents[1] / "support" / "ray_scenes.py"
        played = run_isolated(
            [sys.executable, script, scene, *flags], cwd=tmp_path, capture_output=True, text=True
        )
        assert played.returncode == 0, played.stderr[-5000:]
        rows = pq.read_table(tmp_path / "out").to_pylist()
        assert [row["key"] for row in rows] == [
            f"{s:02}-{n}" for s in range(shards) for n in range(len(images))
        ]
        assert [{key: row[key] for key in expected[0]} for row in rows] == expected * shards
        return played

    return run


@pytest.mark.lengthy
def test_a_job_survives_an_actor_a_node_and_its_driver_and_the_manuals_example_runs(
    play, tmp_path, images, expected
):
    pd.DataFrame({"image": [b"bad", *images]}).to_parquet(tmp_path / "photos.parquet")
    assert "Ray: 2 actor(s)" in play("failures", shards=40).stderr
    assert not list((tmp_path / "out").glob(".*"))
    rows = pq.read_table(tmp_path / "captioned").to_pylist()
    by_image = {row["image"]: {key: row[key] for key in expected[0]} for row in rows}
    assert ([by_image[image] for image in images], by_image[b"bad"]["style"]) == (expected, None)


def test_a_local_ray_listens_only_on_loopback_and_is_stopped_afterwards(play, flags):
    flags += ["--actors", "1"]
    assert play("local", shards=8).stdout == ""
