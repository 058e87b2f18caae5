from collections import Counter

from imagination_captioning.data.records import Picture
from imagination_captioning.data.splits import complete_splits


def paintings(count, similes, literal, source="artemis"):
    captions = ["It looks like rain"] * similes + ["Rain"] * literal
    return [Picture(source, f"{similes}-{literal}-{n}", None, captions=captions) for n in range(count)]


def tally(pictures):
    return dict(Counter(picture.split for picture in pictures))


def test_a_full_artemis_is_split_by_the_papers_rule():
    groups = [paintings(*shape) for shape in [(7, 5, 0), (3010, 3, 0), (9, 2, 5), (6020, 0, 5), (8, 0, 4)]]
    complete_splits([picture for group in groups for picture in group], seed=2021)
    assert list(map(tally, groups)) == [
        {"test": 7},
        {"validation": 3000, "train": 10},
        {"train": 9},
        {"validation": 3000, "test": 3000, "train": 20},
        {"train": 8},
    ]


def test_a_partial_artemis_is_hashed_a_tenth_to_each_held_out_split():
    pictures = paintings(3000, 4, 0)
    complete_splits(pictures, seed=2021)
    assert 250 < tally(pictures)["test"] < 350
    assert 250 < tally(pictures)["validation"] < 350


def test_the_hash_depends_on_the_seed_but_not_on_the_other_pictures():
    def splits(count, seed):
        pictures = paintings(count, 1, 0, source="custom")
        complete_splits(pictures[::-1], seed)
        return [picture.split for picture in pictures[:200]]

    assert splits(200, seed=1) == splits(900, seed=1) != splits(200, seed=2)


def test_no_picture_is_held_out_alone():
    for seed in range(30):
        pictures = paintings(6, 1, 0, source="custom")
        complete_splits(pictures, seed)
        assert 1 not in (tally(pictures).get("test"), tally(pictures).get("validation"))
