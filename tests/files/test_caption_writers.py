import json

import pytest

from imagination_captioning.files.caption_writers import coco_number


@pytest.mark.parametrize(
    ("file", "number"),
    [
        ("val2017/000000000139.jpg", 139),
        ("COCO_val2014_000000000042.jpg", 42),
        ("VizWiz_train_00000007.jpg", 7),
        ("val/VizWiz_val_00000000.jpg", 23431),
        ("VizWiz_test_00007999.jpg", 39180),
        ("VizWiz_val_000000031172.jpg", 31172),
        ("VizWiz_v2_000000031192.jpg", 31192),
        ("IMG_0139.jpg", None),
    ],
)
def test_an_image_gets_the_id_of_its_datasets_annotations(file, number):
    assert coco_number(file) == number


def test_every_image_of_vizwiz_gets_its_own_id(shared_data):
    images = json.loads((shared_data / "vizwiz/annotations/val.json").read_bytes())["images"]
    assert [coco_number(image["file_name"]) for image in images] == [image["id"] for image in images]
