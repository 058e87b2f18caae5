import json
import shutil
import sqlite3
import threading
from pathlib import Path

import datasets
import pytest

from imagination_captioning import sample_pictures
from imagination_captioning.data.spec import DataSpec
from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning.likenesses.table import Likeness, read_likenesses
from imagination_captioning.review.exporting import EXPORTS, export_review
from imagination_captioning.review.review import SAVED_NAME, Review, Writer
from imagination_captioning_cli.caption.flags import Format

NAMES = ["a.jpg", "b.jpg", "deep/c.jpg"]
LINE = "The clouds look like sheep."


@pytest.fixture
def writer(tiny_pipeline):
    return Writer(tiny_pipeline.model, "tiny@0", threading.Lock())


@pytest.fixture
def review(tmp_path):
    (folder := tmp_path / "pictures" / "deep").mkdir(parents=True)
    for name, image in zip(NAMES, sample_pictures(), strict=False):
        shutil.copy(image, folder.parent / name)
    return Review(folder.parent)


@pytest.fixture
def reviewed(review, writer):
    """The first image has a line of its owner's, the second has no simile, and the third is not captioned."""
    review.caption_next(writer, [], 2)
    review.choose(0, "A sky.", LINE)
    review.choose(1, "A wall.", "")
    return review


def test_the_images_in_view_are_captioned_first_and_the_least_sure_can_come_first(
    review, writer, tiny_pipeline
):
    assert (review.caption_next(writer, [2], 2), review.caption_next(writer, [2], 2)) == ([2, 0], [1])
    results = [tiny_pipeline(review.folder / name, num_return_sequences=4) for name in NAMES]
    assert [each.text for each in review.entry(0).offers] == [each["imaginative"] for each in results[0]]
    assert review.order(least_sure_first=True) == sorted(range(3), key=lambda at: results[at][0]["score"])


def test_other_similes_are_new_ones_and_leave_the_choice_alone(review, writer):
    review.caption_next(writer, [], 1)
    before = review.entry(0).offers
    review.choose(0, "A sky.", before[1].text)
    assert not {each.text for each in before} & {
        each.text for each in review.offer_others(writer, 0, "", "").offers
    }
    steered = review.offer_others(writer, 0, "The moon", "")
    assert all(each.text.startswith("The moon") for each in steered.offers)
    assert (steered.line, steered.as_caption()["score"]) == (before[1].text, before[1].score)


def test_choices_survive_a_restart_and_a_move_of_the_folder(reviewed, tmp_path):
    with pytest.raises(OSError, match="already open"):
        Review(reviewed.folder)
    copy = Review(shutil.copytree(reviewed.folder, tmp_path / "copy"))  # as a crash would leave it
    assert (copy.captioned, copy.reviewed, copy.entry(0)) == (2, {0, 1}, reviewed.entry(0))


def test_the_first_format_of_saved_choices_opens_and_a_later_one_is_refused(review):
    review.close()
    entry = {
        "literal": "A sky.",
        "line": LINE,
        "offers": [[LINE, 0.5, None]],
        "confidence": 0.5,
        "model": "m",
    }
    entry |= {"is_reviewed": True, "subject": "", "topic": "", "passed": []}
    database = sqlite3.connect(review.folder / SAVED_NAME, isolation_level=None)
    database.execute("INSERT INTO entries VALUES (?, ?)", [b"a.jpg", json.dumps(entry)])
    opened = Review(review.folder)
    assert opened.entry(0).as_caption()["score"] == 0.5
    opened.close()
    database.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="from a later release"):
        Review(review.folder)


def test_a_link_to_a_picture_elsewhere_is_left_out(review):
    review.close()
    (review.folder / "link.jpg").symlink_to(sample_pictures()[0])
    with pytest.warns(UserWarning, match="links to pictures elsewhere"):
        assert Review(review.folder).names == NAMES


@pytest.mark.parametrize("format", Format)
def test_every_format_of_the_caption_command_has_the_chosen_lines(format, reviewed):
    pictures = [(reviewed.folder / name).read_bytes() for name in NAMES]
    export_review(reviewed, format, only_reviewed=True, overwrite=False)
    captions = read_captions(reviewed.folder / EXPORTS[format].name).captions
    assert [(each.names, each.text) for each in captions] == [(("a.jpg",), LINE), (("b.jpg",), "A wall.")]
    assert [(reviewed.folder / name).read_bytes() for name in NAMES] == pictures


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_chosen_lines_are_a_dataset_and_a_table_of_likenesses(reviewed, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    for format in ("imagefolder", "likenesses"):
        export_review(reviewed, format, only_reviewed=False, overwrite=False)
    rows = DataSpec("custom", str(reviewed.folder)).captions()["train"]
    assert [(Path(row.image).name, row.caption) for row in rows] == [
        ("a.jpg", LINE),
        ("a.jpg", "A sky."),
        ("b.jpg", "A wall."),
    ]
    assert read_likenesses(reviewed.folder / "likenesses.tsv") == [Likeness("clouds", True, "sheep")]
