from collections import Counter

import pytest
from datasets import load_dataset
from scorer_data import save_image

from imagination_captioning.data.corpus import local_copies
from imagination_captioning.text.anomalies import find_anomalies
from imagination_captioning.text.comparisons import is_tautology, last_word, singular
from imagination_captioning.text.similes import split_simile

IMAGES = local_copies("vivid", None)[0].read(seed=0)
SIMILES = [simile for image in IMAGES for simile in map(split_simile, image.captions) if simile]


def test_each_image_has_four_similes_and_each_painting_a_literal_caption():
    counts = Counter((image.source, image.split, len(set(image.captions))) for image in IMAGES)
    assert counts == {
        ("artemis", "train", 5): 1300,
        ("artemis", "validation", 5): 100,
        ("flickr8k", "train", 4): 700,
    }
    assert len(SIMILES) == 4 * len({image.id for image in IMAGES})


def test_the_similes_are_sound_and_no_comparison_is_over_a_hundredth():
    assert not any(find_anomalies(caption) for image in IMAGES for caption in image.captions)
    assert not any(map(is_tautology, SIMILES))
    assert max(Counter(singular(last_word(simile)) for simile in SIMILES).values()) < len(SIMILES) / 100


def test_images_are_found_at_any_depth_and_the_missing_are_counted(tmp_path):
    painting, photo = IMAGES[0], IMAGES[-1]
    for path in (f"art/wikiart/{painting.id}.jpg", f"Flicker8k_Dataset/{photo.id}"):
        (tmp_path / "data" / path).parent.mkdir(parents=True)
        save_image(tmp_path / "data" / path, 0)
    with pytest.warns(UserWarning, match="data: dropped 8392 captions of 2098 missing pictures"):
        splits = load_dataset("idc-i", "vivid", data_dir=tmp_path / "data", cache_dir=tmp_path / "cache")
    rows = [row for split in splits.values() for row in split]
    assert {(row["source"], row["image_id"], row["image"].size) for row in rows} == {
        ("artemis", painting.id, (16, 16)),
        ("flickr8k", photo.id, (16, 16)),
    }


def test_without_a_folder_it_gives_the_captions_or_says_what_it_needs(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"vivid: no pictures found.*data_dir"):
        load_dataset("idc-ii", "vivid", cache_dir=tmp_path)
    splits = load_dataset("idc-ii", "vivid", missing_images="keep", cache_dir=tmp_path)
    assert splits.num_rows == {"train": 8000, "validation": 400}


def test_every_image_has_the_split_that_its_source_gives_it(shared_data):
    theirs = {
        (image.source, image.id): (image.split, image.path)
        for source in ("artemis", "flickr8k")
        for image in local_copies(source, shared_data / source)[0].read(seed=0)
    }
    for image in local_copies("vivid", shared_data)[0].read(seed=0):
        assert image.path
        assert (image.split, image.path) == theirs[image.source, image.id]
