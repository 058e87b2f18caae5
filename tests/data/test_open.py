import csv
from collections import Counter

import pytest
from datasets import load_dataset
from scorer_data import save_image

from imagination_captioning.data.corpus import local_copies
from imagination_captioning.text.anomalies import find_anomalies
from imagination_captioning.text.comparisons import is_tautology
from imagination_captioning.text.insults import is_insulting
from imagination_captioning.text.similes import split_simile

IMAGES = local_copies("open", None)[0].read(seed=0)


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    options = {"captions": "all", "missing_images": "keep", "cache_dir": tmp_path_factory.mktemp("cache")}
    return [row for split in load_dataset("idc-i", "open", **options).values() for row in split.to_list()]


def test_each_image_has_two_literal_captions_and_four_similes():
    counts = Counter(
        (image.split, len(image.rows("literal")), len(image.rows("imaginative"))) for image in IMAGES
    )
    assert counts == {("train", 2, 4): 2113, ("validation", 2, 4): 190}


def test_the_captions_are_sound():
    captions = [caption for image in IMAGES for caption in image.captions]
    similes = list(filter(None, map(split_simile, captions)))
    assert not any(map(find_anomalies, captions))
    assert not any(is_tautology(each) or is_insulting(each.subject, each.comparison) for each in similes)


def test_every_row_credits_its_image_and_every_simile_has_its_quality(rows):
    assert {row["licence"] for row in rows} == {"CC BY 2.0", "CC0", "MIT", "no known restrictions"}
    assert all("http" in row["credit"] for row in rows)
    assert all(bool(row["quality"]) == bool(row["keyword"]) for row in rows)


def test_idc_ii_finds_images_at_any_depth_and_keeps_their_credit(tmp_path):
    for name in ("clothing/053", "grocery/053"):  # the same file name in two collections
        (tmp_path / "data/copy" / name).parent.mkdir(parents=True)
        save_image(tmp_path / f"data/copy/{name}.jpg", 0)
    with pytest.warns(UserWarning, match="of 2301 missing pictures"):
        tuples = load_dataset("idc-ii", "open", data_dir=tmp_path / "data", cache_dir=tmp_path / "cache")
    (row,) = (row for row in tuples["train"] if row["caption"].endswith("television static."))
    assert (row["quality"], row["licence"]) == ("flecked black and gray", "CC0")
    assert row["image"].filename.endswith("clothing/053.jpg")
    assert "Alexey Grigorev" in row["credit"]
    assert "carton" in row["subject_failure"]


def test_splits_licences_and_authors_are_those_of_the_images(shared_data, rows):
    with (shared_data / "open/pictures.csv").open(encoding="utf-8") as file:
        listed = {row["file_name"].removesuffix(".jpg"): row for row in csv.DictReader(file)}
    images = local_copies("open", shared_data / "open")[0].read(seed=0)
    assert {image.id: image.split for image in images if image.path} == {
        name: row["split"] for name, row in listed.items() if row["split"] != "test"
    }
    for row in rows:
        theirs = listed[row["image_id"]]
        assert theirs["licence"].startswith(row["licence"])
        assert theirs["author"].strip() in row["credit"]
        assert theirs["url"] in row["credit"]
