import json
import unicodedata
from collections import Counter
from pathlib import Path

import pytest

ARTEMIS_HEADER = ("art_style", "painting", "emotion", "utterance", "repetition")


def coco_json(*captions, name="{:012}.jpg"):
    """`captions` are (image id, text, any further keys)."""
    images = [{"id": number, "file_name": name.format(number)} for number in {row[0] for row in captions}]
    notes = [{"image_id": number, "caption": text, **dict(*rest)} for number, text, *rest in captions]
    return json.dumps({"images": images, "annotations": notes})


def pick(rows, *columns):
    return sorted(tuple(row[column] for column in columns) for row in rows)


def test_artemis_applies_the_authors_filters(lay_out, load_rows):
    said = [
        ("awe", "It looks like snow"),
        ("something else", "It looks like nothing"),
        ("something else", "A white square"),
        ("", "word " * 63),
        ("awe", "word " * 64),
    ]
    table = [ARTEMIS_HEADER, *(("Cubism", "a.b_c-1", *cells, 5) for cells in said)]
    folder = lay_out({"artemis_dataset_release_v0.csv": table, "wikiart/Cubism/a.b_c-1.jpg": 0})
    rows = load_rows("artemis", folder)
    assert [row["caption"][:14] for row in rows] == ["It looks like ", "A white square", "word word word"]
    assert rows[0]["image_id"] == "Cubism/a.b_c-1"
    assert load_rows("artemis", folder / "artemis_dataset_release_v0.csv") == rows


CONTRASTIVE = [
    ("emotion", "utterance", "art_style", "painting", "anchor_art_style", "anchor_painting", "repetition"),
    ("fear", "A cold sea", "Realism", "sea", "Cubism", "guitar", 1),
]


def test_the_second_release_of_artemis_is_found_in_a_folder(lay_out, load_rows):
    folder = lay_out({"official_data/Contrastive.csv": CONTRASTIVE, "wikiart/Realism/sea.jpg": 0})
    assert pick(load_rows("artemis", folder), "image_id", "caption") == [("Realism/sea", "A cold sea")]


def test_the_second_release_of_artemis_changes_no_row_of_the_first(lay_out, load_rows):
    first = {
        "v0/artemis.csv": [ARTEMIS_HEADER, ("Realism", "sea", "awe", "A beach", 1)],
        "v0/splits.csv": [("art_style", "painting", "split"), ("Realism", "sea", "test")],
        "wikiart/Realism/sea.jpg": 0,
    }
    alone = load_rows("artemis", lay_out(first))
    folder = lay_out({"Contrastive.csv": CONTRASTIVE})
    assert load_rows("artemis", folder) == alone
    assert pick(load_rows("artemis", folder / "Contrastive.csv"), "caption") == [("A cold sea",)]


@pytest.mark.parametrize(("in_table", "on_disk"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_painting_in_another_normal_form_is_found(lay_out, load_rows, in_table, on_disk):
    listed, stored = (unicodedata.normalize(form, "joaquã\xadn\xa0_é") for form in (in_table, on_disk))
    files = {
        "artemis_dataset_release_v0.csv": [ARTEMIS_HEADER, ("Realism", listed, "awe", "A beach", 1)],
        "splits.csv": [("art_style", "painting", "split"), ("Realism", stored, "val")],
        f"wikiart/Realism/{stored}.jpg": 0,
    }
    (row,) = load_rows("artemis", lay_out(files))
    assert Path(row["image"]).is_file()
    assert row["split"] == "validation"


def test_coco_keeps_its_makers_splits_and_reads_one_release(lay_out, load_rows):
    files = {
        "annotations/captions_train2017.json": coco_json((1, "A dog.\n")),
        "annotations/captions_val2017.json": coco_json((2, "A cat")),
        "annotations/captions_val2014.json": coco_json((1, "A dog")),
        "train2017/000000000001.jpg": 0,
        "images/val2017/000000000002.jpg": 0,
    }
    rows = load_rows("coco", lay_out(files))
    assert pick(rows, "image_id", "caption", "split") == [
        ("1", "A dog.", "train"),
        ("2", "A cat", "validation"),
    ]


@pytest.mark.parametrize(
    ("yes", "canned"),
    [
        (1, ("Quality issues are too severe to recognize visual content.",)),
        (True, ("?", {"is_precanned": True})),
    ],
)
def test_vizwiz_drops_rejected_and_canned_captions_in_both_releases(lay_out, load_rows, yes, canned):
    captions = (1, "A can", {"is_rejected": not yes}), (1, "spam", {"is_rejected": yes}), (1, *canned)
    files = {
        "annotations/val.json": coco_json(*captions, name="VizWiz_val_{:08}.jpg"),
        "annotations/test.json": '{"images": []}',
        "val/VizWiz_val_00000001.jpg": 0,
    }
    assert pick(load_rows("vizwiz", lay_out(files)), "caption", "split") == [("A can", "validation")]


@pytest.mark.parametrize(
    ("config", "name", "text"),
    [
        (
            "flickr8k",
            "text/Flickr8k.token.txt",
            '1.jpg#0\t" Go " , a sign\n\n1.jpg#1\tA dog\n2.jpg.1#0\tStray\n',
        ),
        ("flickr8k", "captions.txt", 'image,caption\n1.jpg,""" Go "" , a sign"\n1.jpg,A dog\n'),
        ("flickr30k", "results_20130124.token", '1.jpg#0\t" Go " , a sign\r\n1.jpg#1\tA dog'),
        (
            "flickr30k",
            "flickr30k_images/results.csv",
            'image_name| comment_number| comment\n1.jpg| 0| " Go " , a sign|\n1.jpg| 4   A dog\n||\n',
        ),
        (
            "flickr30k",
            "captions.txt",
            'image_name,comment_number,comment\n1.jpg,0,""" Go "" , a sign"\n1.jpg,1, A dog\n',
        ),
    ],
)
def test_every_spelling_of_flickr_reads_alike(lay_out, load_rows, config, name, text):
    rows = load_rows(config, lay_out({name: text, "Images/1.jpg": 0}), missing_images="keep")
    assert pick(rows, "image_id", "caption") == [("1.jpg", '" Go " , a sign'), ("1.jpg", "A dog")]
    assert all(row["image"] for row in rows)


def test_all_joins_the_sources_and_keeps_a_shared_photo_in_one_split(lay_out, load_rows):
    files = {
        "Flickr8k/Flickr8k.token.txt": "7_ab.jpg#0\tA dog runs .\n8_cd.jpg#0\tA cat\n",
        "Flickr8k/Flickr_8k.testImages.txt": "7_ab.jpg\n",
        "flickr30k/captions.token": "7.jpg#0\ta dog runs\n7.jpg#1\tA pup\n9.jpg#0\tA cow\n",
        "flickr30k/train.txt": "7\n9\n",
        "coco2017/annotations/captions_val2017.json": coco_json((1, "A bus")),
        "other/c.csv": "image,caption\na.png,Unrelated\n",
    }
    assert pick(load_rows("all", lay_out(files), missing_images="keep"), "source", "caption", "split") == [
        ("coco", "A bus", "validation"),
        ("flickr30k", "A cow", "train"),
        ("flickr30k", "A pup", "test"),
        ("flickr8k", "A cat", "train"),
        ("flickr8k", "A dog runs .", "test"),
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        "pics/Café.png",
        "./pics/Café.png",
        "pics\\Café.png",
        "CAFÉ.PNG",
        "Cafe\u0301",
        "C:\\me\\pics\\Café.png",
    ],
)
def test_custom_finds_an_image_however_it_is_named(lay_out, load_rows, spelling):
    table = f"\ufeffMy pictures;\n\nImage;Caption\n{spelling};A cup, full\n;\npics/Café.png;A cup\n"
    rows = load_rows("custom", lay_out({"pics/Café.png": 0, "List.CSV": table, "prices.csv": "a,b\n1,2\n"}))
    assert pick(rows, "image_id", "caption") == [("pics/Café.png", "A cup"), ("pics/Café.png", "A cup, full")]


def test_custom_never_takes_a_namesake_or_a_file_outside_the_folder(lay_out, load_rows):
    outside = lay_out({"secret.png": 0}) / "secret.png"
    table = f"image,caption\ndogs/1.png,x\n../secret.png,y\n{outside},z\n"
    rows = load_rows("custom", lay_out({"cats/1.png": 0, "c.csv": table}, under="d"), missing_images="keep")
    assert [row["image"] for row in rows] == [None] * 3


def test_custom_follows_links_but_not_in_circles(lay_out, load_rows):
    store = lay_out({"a.png": 0}, under="store")
    folder = lay_out({"c.csv": "image,caption\na.png,x\n"}, under="d")
    (folder / "pics").symlink_to(store)
    (store / "back").symlink_to(folder)
    assert load_rows("custom", folder)[0]["image_id"] == "pics/a.png"


def test_custom_reads_an_imagefolder_with_a_table_for_each_split(lay_out, load_rows):
    files = {
        "train/metadata.jsonl": '{"file_name": "a.png", "text": ["One", "Two"]}\n',
        "test/metadata.jsonl": '{"file_name": "a.png", "text": "Three"}\n{"file_name": "", "text": null}',
        "train/a.png": 0,
        "test/a.png": 1,
    }
    with pytest.warns(UserWarning, match="skipped 1 row.*line 2"):
        rows = load_rows("custom", lay_out(files))
    assert pick(rows, "image_id", "caption", "split") == [
        ("test/a.png", "Three", "test"),
        ("train/a.png", "One", "train"),
        ("train/a.png", "Two", "train"),
    ]


TABLE = "image,caption\na.png,x\n"
VAL = "captions_val2017.json"


@pytest.mark.parametrize(
    ("config", "files", "cause"),
    [
        ("artemis", {"x.txt": ""}, "no caption file here.*wikiart/.*artemisdataset.org"),
        (
            "artemis",
            {"artemis.csv": "art_style,painting,emotion\n"},
            "artemis.csv: no column named utterance",
        ),
        ("coco", {VAL: coco_json((1, "x"))[:-9]}, f"{VAL}, line 1.*cut off"),
        ("coco", {VAL: '{"images": []}'}, f"{VAL}.*'annotations' is missing"),
        ("coco", {VAL: '[{"image_id": 1}]'}, f"{VAL}: expected lists"),
        ("coco", {VAL: coco_json((1, None))}, f"{VAL}: expected lists"),
        ("coco", {VAL: coco_json((1, "x"))}, "no pictures found.*val2017/.*missing_images"),
        ("flickr8k", {"Flickr8k.token.txt": "1.jpg#0\tx\noops\n"}, "token.txt, line 2: expected NAME"),
        ("custom", {"c.csv": "image,caption\n"}, "c.csv: no captions in it"),
        ("custom", {"c.csv": "image,label\na.png,x\n"}, "c.csv: no column named caption"),
        ("custom", {"c.csv": TABLE, "d.csv": TABLE}, r"several tables of captions \(c.csv, d.csv\)"),
        ("custom", {"c.csv": TABLE, "x/a.png": 0, "y/a.png": 0}, "line 2: a.png could be x/a.png or y/a.png"),
        (
            "custom",
            {"c.csv": "image,caption,split\na,x,train\na,y,test\n"},
            "line 3: a is already in the train",
        ),
        ("custom", {"c.csv": "image,caption,split\na,x,holdout\n"}, "line 2: unknown split 'holdout'"),
        ("custom", {"c.csv": TABLE, "splits.csv": "image,split\nz.png,test\n"}, "splits.csv: it names none"),
        ("all", {"c.csv": TABLE}, "no source here.*artemis/"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_place_and_the_cause(lay_out, load_rows, config, files, cause):
    folder = lay_out(files)
    with pytest.raises((ValueError, OSError), match=cause) as raised:
        load_rows(config, folder)
    assert str(raised.value).startswith(str(folder))
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("config", ["artemis", "flickr8k", "flickr30k"])
def test_a_licensed_source_says_where_to_get_it(load_rows, config):
    with pytest.raises(ValueError, match=r"No folder.*expects.*https?://"):
        load_rows(config)


def test_a_folder_that_is_not_there_is_named(load_rows, tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere: no such folder"):
        load_rows("coco", tmp_path / "nowhere")


def test_the_real_artemis_has_every_painting_in_its_listed_split(shared_data, load_rows):
    rows = load_rows("artemis", shared_data / "artemis", missing_images="keep")
    imaged = Counter(split for _, split in {(row["image"], row["split"]) for row in rows if row["image"]})
    assert (imaged["validation"], imaged["test"]) == (350, 354)
    assert 7900 < imaged["train"] <= 7960  # the filters leave a few paintings without a caption
    assert {row["split"] for row in rows if not row["image"]} == {"train"}


def test_the_real_flickr8k_has_its_makers_test_set_in_both_spellings(shared_data, load_rows):
    folder = shared_data / "flickr8k"
    for location in (folder, folder / "kaggle_captions.txt"):
        rows = load_rows("flickr8k", location, missing_images="keep")
        tested = {row["image_id"] for row in rows if row["split"] == "test" and row["image"]}
        assert tested == set((folder / "Flickr_8k.testImages.txt").read_text().split())
        assert len(rows) == 8091 * 5
