import json
import shutil
import subprocess
import sys

import pytest
import torch
from damage import overwrite_bytes
from safetensors.torch import load, save
from typer.testing import CliRunner

from imagination_captioning.backbones.backbone import SIGLIP, SMOLVLM, Backbone
from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.backbones.trunk import TrunkEncoder
from imagination_captioning.features.caption_cache import CaptionCache
from imagination_captioning.features.feature_cache import (
    DualEncoderFeatures,
    TowerFeatures,
    TrunkFeatures,
    image_key,
)
from imagination_captioning.pictures.images import load_image
from imagination_captioning.presets import sample_pictures
from imagination_captioning_cli.main import app


@pytest.fixture
def images(lay_out):
    folder = lay_out({f"{grey}.png": grey for grey in (0, 80, 160, 240)}, under="pictures")
    return sorted(map(str, folder.iterdir()))


@pytest.fixture
def cache(tiny_siglip, tmp_path):
    return DualEncoderFeatures(tiny_siglip, tmp_path / "cache")


def statuses(cache, images, **options):
    return [outcome.status for outcome in cache.fill(images, **options)]


def assert_cached_features_are_the_backbones(trunk_backbone, dual_backbone, images, root):
    trunk, dual = TrunkEncoder.load(trunk_backbone), DualEncoder.load(dual_backbone)
    for cache, model, encode in (
        (TrunkFeatures(trunk_backbone, root), trunk, trunk.encode),
        (DualEncoderFeatures(dual_backbone, root), dual, dual.embed_images),
    ):
        for outcome in list(cache.fill(images, batch_size=3)):
            expected = encode(model.prepare(load_image(outcome.image))[None])[0]
            assert cache[outcome.key].dtype == torch.float32
            assert (cache[outcome.key] - expected).norm() < 1e-3 * expected.norm()  # stored in float16


@pytest.mark.usefixtures("cpu_with_bfloat16")
def test_the_cache_holds_what_the_backbones_compute(tiny_trunk, tiny_clip, tmp_path):
    images = list(map(str, sample_pictures()[:4]))
    assert_cached_features_are_the_backbones(tiny_trunk, tiny_clip, images, tmp_path)


@pytest.mark.real_weights
@pytest.mark.lengthy
def test_the_cache_holds_what_the_real_backbones_compute(tmp_path):
    image = str(sample_pictures()[0])
    assert_cached_features_are_the_backbones(SMOLVLM, SIGLIP, [image], tmp_path)
    assert TrunkFeatures(SMOLVLM, tmp_path)[image_key(image)].shape == (64, 576)
    assert DualEncoderFeatures(SIGLIP, tmp_path)[image_key(image)].shape == (768,)


def test_the_key_is_the_content_and_not_the_name(cache, images, tmp_path):
    copy = str(shutil.copy(images[0], tmp_path / "copy.png"))
    assert statuses(cache, [images[0], copy], batch_size=8) == ["encoded", "cached"]
    shutil.copy(images[1], images[0])
    assert statuses(cache, [copy, images[0]]) == ["cached", "encoded"]


def test_other_weights_never_share_features(tiny_siglip, tiny_clip, images, tmp_path):
    folder = shutil.copytree(tiny_siglip.name, tmp_path / "backbone")
    assert statuses(DualEncoderFeatures(Backbone(str(folder)), tmp_path), images[:1]) == ["encoded"]
    shutil.copytree(tiny_clip.name, folder, dirs_exist_ok=True)
    assert image_key(images[0]) not in DualEncoderFeatures(Backbone(str(folder)), tmp_path)
    assert TrunkFeatures(SMOLVLM._replace(revision="a" * 40), tmp_path).commit == "a" * 40


@pytest.mark.usefixtures("cpu_with_bfloat16")
def test_each_dtype_has_its_own_features(tiny_siglip, images, tmp_path):
    automatic, rough, exact = (
        DualEncoderFeatures(tiny_siglip, tmp_path, "cpu", dtype) for dtype in ("auto", "bfloat16", "float32")
    )
    found = [statuses(cache, images[:1]) for cache in (automatic, rough, exact)]
    assert found == [["encoded"], ["cached"], ["encoded"]]
    key = image_key(images[0])
    assert 1e-4 < (rough[key] - exact[key]).norm() < 0.05


@pytest.mark.parametrize("kind", [TrunkFeatures, TowerFeatures, DualEncoderFeatures, CaptionCache])
@pytest.mark.parametrize(
    ("computed_in", "asked_for", "is_used"),
    [
        ("float32", "float32", True),
        ("float32", "bfloat16", True),
        ("bfloat16", "bfloat16", True),
        ("bfloat16", "float32", False),
    ],
)
def test_an_entry_without_a_dtype_is_used_unless_it_is_too_rough(
    kind, computed_in, asked_for, is_used, tiny_trunk, tiny_siglip, images, tmp_path
):
    backbone = tiny_trunk if kind is TrunkFeatures else tiny_siglip
    old, new = (kind(backbone, tmp_path, "cpu", dtype) for dtype in (computed_in, asked_for))
    list(old.fill(["a cat"] if kind is CaptionCache else images[:1]))
    (file,) = old.folder.glob("*/*")
    file.parent.rename(old.folder.parent / file.parent.name)
    assert (file.stem in new) == is_used


def test_a_full_cache_loads_no_backbone(cache, tiny_siglip, images, tmp_path, monkeypatch):
    statuses(cache, images)
    monkeypatch.delattr(DualEncoder, "load")
    assert statuses(DualEncoderFeatures(tiny_siglip, tmp_path / "cache"), images) == ["cached"] * 4


def test_a_damaged_entry_is_a_miss_and_is_encoded_again(cache, images):
    (outcome,) = cache.fill(images[:1])
    (file,) = cache.folder.rglob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(KeyError, match="imagine data encode"):
        cache[outcome.key]
    assert statuses(cache, images[:1]) == ["encoded"]


@pytest.mark.parametrize("kind", [TowerFeatures, DualEncoderFeatures, CaptionCache])
@pytest.mark.parametrize(
    ("filler", "has_checksum"),
    [(b"\0", True), (b"\xff", True), (b"\x3c", True), (b"\0", False), (b"\xff", False)],
)
def test_an_entry_that_is_damaged_at_its_full_length_is_encoded_again(
    kind, filler, has_checksum, tiny_siglip, images, tmp_path
):
    cache = kind(tiny_siglip, tmp_path / "cache")

    def fill():
        list(cache.fill(cache.missing(["a cat"]) if kind is CaptionCache else images[:1]))

    fill()
    (file,) = cache.folder.rglob("*.safetensors")
    whole = load(file.read_bytes())
    if not has_checksum:  # as earlier releases wrote it
        file.write_bytes(save(whole, {"format_version": "1"}))
    assert file.stem in cache
    overwrite_bytes(file, filler)
    assert file.stem not in cache
    fill()
    torch.testing.assert_close(load(file.read_bytes()), whole, rtol=0, atol=0)


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_write_loses_only_that_image(cache, tiny_siglip, images, tmp_path):
    script = """
import os, pathlib, sys
from imagination_captioning.backbones.backbone import Backbone
from imagination_captioning.features.feature_cache import DualEncoderFeatures

def die_half_way(path, content):
    write_bytes(path, content[: len(content) // 2])
    os._exit(9)

backbone, root, *pictures = sys.argv[1:]
cache = DualEncoderFeatures(Backbone(backbone), pathlib.Path(root))
list(cache.fill(pictures[:2]))
write_bytes, pathlib.Path.write_bytes = pathlib.Path.write_bytes, die_half_way
list(cache.fill(pictures))
"""
    killed = subprocess.run([sys.executable, "-c", script, tiny_siglip.name, tmp_path / "cache", *images])
    assert killed.returncode == 9
    assert len(list(cache.folder.rglob("*.safetensors"))) == 2
    assert statuses(cache, images) == ["cached", "cached", "encoded", "encoded"]


def test_the_command_resumes_and_goes_on_past_a_bad_image(tiny_trunk, tiny_siglip, lay_out, tmp_path):
    table = (
        "image,caption,split\na.png,x,train\nbad.png,x,train\nb.png,x,train\nb.png,y,train\nc.png,x,test\n"
    )
    folder = lay_out({"a.png": 0, "bad.png": "not a picture", "b.png": 9, "c.png": 99, "c.csv": table}, "own")

    def encode(*options):
        backbones = "--trunk", tiny_trunk.name, "--dual-encoder", tiny_siglip.name
        common = "--data", f"custom:{folder}", "--cache", str(tmp_path / "cache"), "--json"
        result = CliRunner().invoke(app, ["data", "encode", *backbones, *common, *options])
        reports = map(json.loads, result.stdout.splitlines())
        return result, [(one["features"], one["encoded"], one["cached"], one["failed"]) for one in reports]

    result, counts = encode("--limit", "1", "--only", "trunk")
    assert (result.exit_code, counts) == (0, [("trunk", 1, 0, 0)])
    result, counts = encode("--split", "train")
    assert (result.exit_code, counts) == (1, [("dual-encoder", 2, 0, 1), ("trunk", 1, 1, 1)])
    assert result.stderr.count("bad.png: empty, damaged") == 1
