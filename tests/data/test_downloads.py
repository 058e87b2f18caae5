import json
import shutil
from urllib.parse import urlsplit

import datasets
import pytest
from loopback import serve

from imagination_captioning.data.sources import SOURCES
from imagination_captioning.data.spec import DataSpec
from imagination_captioning.data.statistics import source_statistics

LAYOUTS = {
    "coco": ("annotations/captions_{}2017.json", "{}2017"),
    "vizwiz": ("annotations/{}.json", "{}"),
}


@pytest.fixture(params=LAYOUTS)
def makers(request, lay_out, tmp_path, monkeypatch):
    """Archives in the makers' layout on a loopback server. Gives the config, the files and the requests."""
    config, served = request.param, tmp_path / "served"
    captions_name, images_name = LAYOUTS[config]
    for number, split in enumerate(("train", "val")):
        content = {
            "images": [{"id": number, "file_name": f"{split}.jpg"}],
            "annotations": [{"image_id": number, "caption": f"It looks like {split}"}],
        }
        lay_out({captions_name.format(split): json.dumps(content)}, under="0")
        lay_out({f"{images_name.format(split)}/{split}.jpg": 0}, under=str(number + 1))
    paths = [urlsplit(url).path for url in SOURCES[config].downloads]
    for number, path in enumerate(paths):
        shutil.make_archive(f"{served}{path}".removesuffix(".zip"), "zip", tmp_path / str(number))

    with serve(served) as (site, requests):
        urls = tuple(site + path for path in paths)
        monkeypatch.setitem(SOURCES, config, SOURCES[config]._replace(downloads=urls))
        yield config, [served / path[1:] for path in paths], requests


@pytest.mark.parametrize("streaming", [False, True])
def test_without_a_folder_the_archives_are_downloaded_once(makers, streaming):
    config, _, requests = makers
    splits = datasets.load_dataset("idc-i", config, streaming=streaming)
    seen = {split: [(row["caption"], row["image"].size) for row in rows] for split, rows in splits.items()}
    assert seen == {"train": [("It looks like train", (8, 8))], "validation": [("It looks like val", (8, 8))]}
    requests.clear()
    datasets.load_dataset("idc-i", config, captions="all", streaming=streaming)
    assert requests == []


def test_statistics_download_no_images(makers):
    config, _, requests = makers
    assert source_statistics(DataSpec(config))[0].imaginative_captions == 2
    assert {"annotations" in path for path in requests} == {True}


def test_a_failed_download_is_named_and_can_be_tried_again(makers):
    config, archives, _ = makers
    whole = archives[1].read_bytes()
    archives[1].unlink()
    with pytest.raises(OSError, match=f"{archives[1].name}: the download failed"):
        datasets.load_dataset("idc-i", config)
    archives[1].write_bytes(whole[:100])
    with pytest.raises(OSError, match=f"{archives[1].name}: .*not a whole ZIP"):
        datasets.load_dataset("idc-i", config)
    archives[1].write_bytes(whole)
    assert datasets.load_dataset("idc-i", config).num_rows == {"train": 1, "validation": 1}


def test_an_interrupted_unpacking_is_done_again(makers):
    config, _, _ = makers
    datasets.load_dataset("idc-i", config)
    next(datasets.config.HF_DATASETS_CACHE.rglob("val.jpg")).write_bytes(b"half")
    assert datasets.load_dataset("idc-i", config, captions="all")["validation"][0]["image"].size == (8, 8)
