"""`imagine caption` and `imagine data encode` on two CPU ranks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from launchers import TWO_RANKS
from typer.testing import CliRunner

from imagination_captioning import sample_pictures
from imagination_captioning_cli.main import app
from imagination_captioning_cli.ranks import own_device

# Each rank lists what it opens, and the second is killed at the image that DIE_AT names.
RANK = """
import os, signal
from pathlib import Path
from imagination_captioning import modeling
from imagination_captioning.pictures.images import load_image
from imagination_captioning.features import feature_cache
from imagination_captioning_cli.main import app

def noting(image):
    if Path(image).name == os.environ.get("DIE_AT"):
        os.kill(os.getpid(), signal.SIGKILL)
    with open(f"opened-{os.environ.get('RANK', 'alone')}", "a") as file:
        print(Path(image).name, file=file)
    return load_image(image)

modeling.load_image = feature_cache.load_image = noting
app()
"""
NAMES = [f"{number}.jpg" for number in range(7)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pictures").mkdir()
    for name, image in zip(NAMES, sample_pictures(), strict=False):
        shutil.copyfile(image, f"pictures/{name}")
    Path("rank.py").write_text(RANK)


@pytest.fixture
def caption(tiny_checkpoint):
    return ["caption", "pictures", "--model", tiny_checkpoint, "--dtype", "float32", "--json"]


def launch(launcher, *arguments, **environment):
    command = [*launcher, "rank.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)


def opened(rank):
    return Path(f"opened-{rank}").read_text().split()


@pytest.mark.slow
def test_two_ranks_caption_each_image_once_and_as_one_does(caption):
    Path("pictures/3.jpg").write_text("not a picture")
    run = launch(TWO_RANKS, *caption, "--batch-size", "2", "-o", "two.csv")
    alone = CliRunner().invoke(app, [*caption, "-o", "one.csv"])
    assert (opened(0), opened(1)) == (NAMES[::2], NAMES[1::2])
    assert len(run.stdout.splitlines()) == 6
    assert run.stdout == alone.stdout
    assert Path("two.csv").read_bytes() == Path("one.csv").read_bytes()
    assert (run.returncode, run.stderr.count("error: pictures/3.jpg")) == (1, 1)


@pytest.mark.slow
@pytest.mark.lengthy
def test_a_run_that_lost_a_rank_goes_on_with_another_number_of_them(caption):
    killed = launch(TWO_RANKS, *caption, "--batch-size", "1", "-o", "out.jsonl", DIE_AT="5.jpg")
    assert killed.returncode
    assert not Path("out.jsonl").exists()
    assert launch([sys.executable], *caption, "-o", "out.jsonl").returncode == 0
    assert opened("alone") == NAMES[4:]
    rows = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert [Path(row["file"]).name for row in rows] == NAMES


@pytest.mark.slow
@pytest.mark.lengthy
def test_two_ranks_encode_each_image_once(tiny_siglip, tiny_trunk):
    Path("pictures/captions.csv").write_text("image,caption\n" + "".join(f"{n},A thing.\n" for n in NAMES))
    backbones = ["--dual-encoder", tiny_siglip.name, "--trunk", tiny_trunk.name]
    encode = ["data", "encode", "--data", "custom:pictures", *backbones, "--cache", "cache", "--json"]
    assert CliRunner().invoke(app, [*encode, "--limit", "2", "--only", "trunk"]).exit_code == 0
    run = launch(TWO_RANKS, *encode)
    assert run.returncode == 0, run.stderr
    reports = map(json.loads, run.stdout.splitlines())
    assert [(each["encoded"], each["cached"]) for each in reports] == [(7, 0), (5, 2)]
    assert (len(opened(0)), len(opened(1))) == (4 + 3, 3 + 2)
    assert len([*Path("cache").rglob("*.safetensors")]) == 14


@pytest.mark.parametrize(("asked", "taken"), [(None, "cuda:3"), ("cuda", "cuda:3"), ("cpu", "cpu")])
def test_each_rank_takes_its_own_gpu(monkeypatch, asked, taken):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "1")
    assert own_device(asked) == taken
