import os

import datasets
import pytest
from PIL import Image

COLUMNS = ["image", "image_id", "source", "caption", "subject", "keyword", "predicate"]
FAKES = ["subject_failure", "predicate_failure", "grammar_mistake"]


@pytest.mark.parametrize(("name", "columns"), [("idc-i", COLUMNS), ("idc-ii", COLUMNS + FAKES)])
def test_the_sample_is_the_default_and_fills_every_split(name, columns):
    splits = datasets.load_dataset(name)
    assert splits.num_rows == {"train": 36, "validation": 12, "test": 12}
    assert splits["test"].column_names == columns
    assert isinstance(splits["test"][0]["image"], Image.Image)
    assert "model-labelled" in splits["test"].info.description
    configs = {"sample", "open", "artemis", "coco", "flickr30k", "flickr8k", "vizwiz", "custom", "vivid"}
    assert set(datasets.get_dataset_config_names(name)) == configs | {"all"}


def test_streaming_and_slices_give_the_same_rows():
    whole = datasets.load_dataset("idc-ii", split="test").remove_columns("image").to_list()
    streamed = datasets.load_dataset("idc-ii", split="test", streaming=True)
    assert list(streamed.remove_columns("image")) == whole
    assert next(iter(streamed))["image"].size == (512, 512)
    assert datasets.load_dataset("idc-ii", split="test[:2]").remove_columns("image").to_list() == whole[:2]
    assert datasets.get_dataset_split_names("idc-ii", "sample") == ["train", "validation", "test"]


def test_shards_keep_their_order_across_processes(load_rows, monkeypatch, tmp_path):
    alone = load_rows("sample", dataset="idc-ii")
    monkeypatch.setattr("imagination_captioning.data.builder._SHARD_ROWS", 5)
    assert load_rows("sample", dataset="idc-ii", num_proc=2, cache_dir=tmp_path) == alone


def test_captions_chooses_the_kind(load_rows):
    literal, imaginative, both = (
        load_rows("sample", captions=kind) for kind in ("literal", "imaginative", "all")
    )
    assert (len(literal), len(imaginative), len(both)) == (50, 60, 110)
    assert {(row["subject"], row["keyword"], row["predicate"]) for row in literal} == {(None, None, None)}


@pytest.mark.parametrize(
    ("caption", "parts"),
    [
        ("The  sea\nLOOKS like glass.", ("The sea", "looks like", "LOOKS like glass.")),
        ("Looks like rain", ("it", "looks like", "looks like rain")),
        ("He sits as if it looks like rain", ("He sits", "as if", "as if it looks like rain")),
        ("It resembles what it looks like.", (None, None, None)),
    ],
)
def test_a_caption_is_cut_as_in_the_paper(lay_out, load_rows, caption, parts):
    (row,) = load_rows("custom", lay_out({"a.png": 0, "c.csv": [("image", "caption"), ("a.png", caption)]}))
    assert (row["subject"], row["keyword"], row["predicate"]) == parts


def test_the_seed_decides_the_fakes(load_rows, tmp_path):
    first = load_rows("sample", dataset="idc-ii", seed=1)
    assert load_rows("sample", dataset="idc-ii", seed=1, cache_dir=tmp_path) == first
    assert load_rows("sample", dataset="idc-ii", seed=2) != first


def test_no_change_to_a_source_is_answered_from_the_cache(lay_out, load_rows):
    folder = lay_out({"a.png": 0, "c.csv": "image,caption\na.png,A cat\nb.png,A cow\n"})
    before = (folder / "c.csv").stat()

    def seen():
        rows = load_rows("custom", folder, missing_images="keep")
        return sorted((row["caption"], bool(row["image"]), row["split"]) for row in rows)

    assert seen() == [("A cat", True, "train"), ("A cow", False, "train")]
    lay_out({"c.csv": "image,caption\na.png,A dog\nb.png,A cow\n"})
    os.utime(folder / "c.csv", ns=(before.st_atime_ns, before.st_mtime_ns))  # same size, same time
    assert seen()[1] == ("A dog", True, "train")
    lay_out({"b.png": 1})
    assert seen()[0] == ("A cow", True, "train")
    lay_out({"splits.csv": "image,split\nb.png,test\n"})
    assert seen()[0] == ("A cow", True, "test")


def test_an_unchanged_source_is_answered_from_the_cache(lay_out):
    folder = lay_out({"a.png": 0, "c.csv": "image,caption\na.png,It looks like ink\n"})
    first = datasets.load_dataset("idc-i", "custom", data_dir=folder).cache_files
    lay_out({"notes.md": "unrelated"})
    assert datasets.load_dataset("idc-i", "custom", data_dir=f"{folder}/").cache_files == first


def test_a_relative_folder_follows_the_working_directory(lay_out, load_rows, monkeypatch):
    for place in ("one", "two"):
        monkeypatch.chdir(lay_out({"d/a.png": 0, "d/c.csv": f"image,caption\na.png,{place}\n"}, under=place))
        assert load_rows("custom", "d")[0]["caption"] == place


def test_missing_images_are_counted_or_kept(lay_out, load_rows):
    folder = lay_out({"a.png": 0, "c.csv": "image,caption\na.png,x\nb.png,y\nb.png,z\nc.png,w\n"})
    with pytest.warns(UserWarning, match="dropped 3 captions of 2 missing pictures, such as b.png"):
        assert len(load_rows("custom", folder)) == 1
    kept = datasets.load_dataset("idc-i", "custom", data_dir=folder, captions="all", missing_images="keep")
    assert [row["image"] is None for row in kept["train"]] == [False, True, True, True]


def test_a_split_with_one_image_loses_its_rows_with_a_warning(lay_out, load_rows):
    rows = [(f"{n}.png", f"Thing {n} looks like toy {n}", "test" if n == 0 else "train") for n in range(3)]
    folder = lay_out({"c.csv": [("image", "caption", "split"), *rows]})
    with pytest.warns(UserWarning, match="dropped 1 of 1 similes in the test split"):
        assert len(load_rows("custom", folder, "idc-ii", missing_images="keep")) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fakes": "soft"}, "fakes should be one of paper, hard"),
        ({"missing_images": "skip"}, "drop, keep"),
        ({"seed": "1"}, "integer"),
        ({"captions": "all"}, "captions"),
        ({"data_dir": "."}, "sample is built in"),
    ],
)
def test_a_wrong_option_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        datasets.load_dataset("idc-ii", **options)
