from collections import Counter

from imagination_captioning.data.records import CaptionedImage
from imagination_captioning.data.splits import complete_splits


def paintings(count, similes, literal, source="artemis"):
    captions = ["It looks like rain"] * similes + ["Rain"] * literal
    return [CaptionedImage(source, f"{similes}-{literal}-{n}", None, captions=captions) for n in range(count)]


def tally(images):
    return dict(Counter(image.split for image in images))


def test_a_full_artemis_is_split_by_the_papers_rule():
    groups = [paintings(*shape) for shape in [(7, 5, 0), (3010, 3, 0), (9, 2, 5), (6020, 0, 5), (8, 0, 4)]]
    complete_splits([image for group in groups for image in group], seed=2021)
    assert list(map(tally, groups)) == [
        {"test": 7},
        {"validation": 3000, "train": 10},
        {"train": 9},
        {"validation": 3000, "test": 3000, "train": 20},
        {"train": 8},
    ]


def test_a_partial_artemis_is_hashed_a_tenth_to_each_held_out_split():
    images = paintings(3000, 4, 0)
    complete_splits(images, seed=2021)
    assert 250 < tally(images)["test"] < 350
    assert 250 < tally(images)["validation"] < 350


def test_the_hash_depends_on_the_seed_but_not_on_the_other_images():
    def splits(count, seed):
        images = paintings(count, 1, 0, source="custom")
        complete_splits(images[::-1], seed)
        return [image.split for image in images[:200]]

    assert splits(200, seed=1) == splits(900, seed=1) != splits(200, seed=2)


def test_no_image_is_held_out_alone():
    for seed in range(30):
        images = paintings(6, 1, 0, source="custom")
        complete_splits(images, seed)
        assert 1 not in (tally(images).get("test"), tally(images).get("validation"))
