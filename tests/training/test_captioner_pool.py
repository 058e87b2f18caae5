import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scorer_data import save_image

from imagination_captioning.data.records import CaptionedImage
from imagination_captioning.training.captioner_pool import gather_pool
from imagination_captioning.training.curation import as_sentence, is_worth_learning
from imagination_captioning.training.train_captioner import CaptionerSettings


def save_table(folder, name, rows):
    with (folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([("image", "caption", "split"), *rows])
    for number, image in enumerate(sorted({row[0] for row in rows})):
        save_image(folder / image, number)
    return f"custom:{folder / name}"


def names(examples):
    return [example.image.rsplit("/")[-1] for example in examples]


@pytest.mark.parametrize(
    ("caption", "sentence"),
    [
        ("A dog 's ball , and a stick .", "A dog's ball, and a stick."),
        ("the sky looks like milk", "The sky looks like milk."),
        ("It\u2019s a cat!!", "It's a cat."),
    ],
)
def test_every_source_is_spelt_alike(caption, sentence):
    assert as_sentence(caption) == sentence


@given(st.lists(st.sampled_from(["a", "Dog", "'s", ",", ".", "!"]), max_size=8))
def test_a_sentence_is_left_as_it_is(words):
    sentence = as_sentence(" ".join(["cats", *words]))
    assert as_sentence(sentence) == sentence


@pytest.mark.parametrize(
    ("source", "caption", "is_learnt"),
    [
        ("artemis", "the round clouds look like a flock of sheep", True),
        ("artemis", "The man looks like he is having fun.", False),
        ("artemis", "The flowers look like a bunch of flowers.", False),
        ("artemis", "It looks like a cake.", False),
        ("artemis", "The old woman looks like a witch.", False),
        ("artemis", "The bright colours make me happy.", False),
        ("flickr8k", "A dog runs through the snow .", True),
        ("flickr8k", "The building seems to be a church .", False),
    ],
)
def test_public_captions_are_curated_and_our_own_are_not(source, caption, is_learnt):
    (row,) = CaptionedImage(source, "id", None, captions=[caption]).rows("all")
    assert is_worth_learning(row, source) == is_learnt
    assert is_worth_learning(row, "vivid")


def test_datasets_share_an_image_and_none_trains_on_what_another_holds_out(tmp_path):
    first = save_table(tmp_path, "first.csv", [(f"{name}.png", "A cat", "train") for name in "abc"])
    rows = [("a.png", "A dog", "train"), ("b.png", "A dog", "test"), ("c.png", "A dog", "validation")]
    second = save_table(tmp_path, "second.csv", [*rows, ("d.png", "A dog", "train")])

    pool = gather_pool(CaptionerSettings.resolve(data=[first, second]))
    assert (names(pool.training), names(pool.validation)) == (["a.png", "d.png"], ["c.png"])
    assert pool.training[0].captions == ("A cat.", "A dog.")
    assert names(
        gather_pool(CaptionerSettings.resolve(data=[first, second], same_pictures=True)).training
    ) == ["a.png"]


def test_a_source_without_validation_lends_some_and_many_captions_make_several_examples(tmp_path):
    rows = [(f"{image}.png", f"Cat {number}", "train") for image in range(20) for number in range(25)]
    pool = gather_pool(CaptionerSettings.resolve(data=[save_table(tmp_path, "captions.csv", rows)]))
    assert len(pool.validation) == 2
    assert set(names(pool.validation)).isdisjoint(names(pool.training))
    assert sum(len(example.captions) for example in pool.training) == 18 * 25
    assert max(len(example.captions) for example in pool.training) <= 12
