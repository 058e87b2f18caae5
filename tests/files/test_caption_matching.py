import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.files.caption_matching import match_images


@pytest.mark.parametrize(
    ("ours", "theirs", "same"),
    [
        ("139", "139.0", True),
        ("139", "val2014/COCO_val2014_000000000139.jpg", True),
        ("000000000139.jpg", "COCO_val2014_000000000139.jpg", True),
        ("C:\\art\\Dog.JPG", "dog.png", True),
        ("caf\u00e9", "cafe\u0301.jpg", True),
        ("st.-john", "art/st.-john.jpg", True),
        ("st.-john", "st.-mark", False),
        ("1", "VizWiz_val_00000001.jpg", False),
        ("23432", "val/VizWiz_val_00000001.jpg", True),
        ("139", "1390", False),
    ],
)
def test_spellings_of_one_image_match(ours, theirs, same):
    assert match_images([(ours,)], [(theirs,)]) == ({(ours,): (theirs,)} if same else {})


def test_a_stem_in_two_folders_matches_only_with_its_folder():
    ours = [("photos/cats/1.jpg",), ("photos/dogs/1.jpg",)]
    assert match_images(ours, [("dogs/1.jpg",)]) == {ours[1]: ("dogs/1.jpg",)}
    assert match_images(ours, [("1.jpg",)]) == {}


images = st.lists(st.tuples(st.text("01a/", min_size=1, max_size=4)), unique=True)


@given(images, images)
def test_matching_is_one_to_one_and_keeps_equal_names_together(ours, theirs):
    matches = match_images(ours, theirs)
    assert len(set(matches.values())) == len(matches)
    assert all(matches[image] == image for image in ours if image in theirs)
