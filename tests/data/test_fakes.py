from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.data.fakes import FAKE_KINDS, donors, hard_fakes, mistakes, paper_fakes
from imagination_captioning.data.fakes.mistakes import scramble
from imagination_captioning.data.records import CaptionedImage
from imagination_captioning.text.anomalies import is_unfinished, stutters
from imagination_captioning.text.similes import KEYWORDS
from imagination_captioning.text.words import split_words


def rows_of(captions):
    """`captions` are (image, text)."""
    images = {name: CaptionedImage("custom", str(name), None) for name, _ in captions}
    for name, text in captions:
        images[name].add(text)
    return [row for image in images.values() for row in image.rows("imaginative")]


def made_up(count):
    rng = Random(0)
    words = [f"w{number}" for number in range(600)] + ["the", "of", "a"] * 100

    def caption(number):
        subject = " ".join(rng.choices(words, k=rng.randint(0, 7)))
        return f"{subject} looks like the toy{number} {' '.join(rng.choices(words, k=rng.randint(0, 5)))}"

    return rows_of([(number // 3, caption(number)) for number in range(count)])


def shared_words(first, second):
    return len(set(split_words(first.subject)) & set(split_words(second.subject)))


def longer_wins(captions, fakes):
    """The accuracy of picking the longer of the two."""
    lengths = [
        (len(split_words(real)), len(split_words(fake))) for real, fake in zip(captions, fakes, strict=True)
    ]
    return sum((real > fake) + (real == fake) / 2 for real, fake in lengths) / len(lengths)


def test_paper_fakes_follow_the_authors_rules():
    rows = made_up(450)
    by_predicate = {row.predicate: row for row in rows}
    dropped = Counter()
    for row, (wrong_subject, wrong_predicate, mistake) in zip(
        rows, paper_fakes(rows, Random(0)), strict=True
    ):
        others = [other for other in rows if other.image_id != row.image_id]
        subject = wrong_subject.removesuffix(f" {row.predicate}")
        assert len(subject.split()) > 3
        assert subject in {other.subject for other in others}

        donor = by_predicate[wrong_predicate.removeprefix(f"{row.subject} ")]
        assert donor.image_id != row.image_id
        assert shared_words(row, donor) == max(shared_words(row, other) for other in others)

        assert row.caption.startswith(f"{mistake} ")
        dropped[len(row.predicate.split()), len(row.caption.split()) - len(mistake.split())] += 1
    assert set(dropped) == {(length, cut) for length in range(4, 10) for cut in range(1, length // 2 + 1)}


def test_a_split_larger_than_a_block_still_gets_close_subjects(monkeypatch):
    monkeypatch.setattr(donors, "BLOCK", 100)
    rows = rows_of([(number, f"The kind{number % 5} looks like toy{number}") for number in range(450)])
    for number, fakes in enumerate(paper_fakes(rows, Random(0))):
        assert int(fakes.predicate_failure.rpartition("toy")[2]) % 5 == number % 5


WORDS = st.lists(st.sampled_from(["the", "The", "cat", "sea,", "a", "it", "-", '"', "É", "very"]), max_size=4)
SIMILE = st.builds(
    lambda subject, keyword, rest, end: " ".join([*subject, keyword, *rest, end]),
    WORDS,
    st.sampled_from([*KEYWORDS, "(Looks like", "x/resemble"]),
    WORDS,
    st.sampled_from(["ice", "ice .", "fog!"]),
)


@pytest.mark.parametrize("recipe", [paper_fakes, hard_fakes])
@given(captions=st.lists(st.tuples(st.integers(0, 3), SIMILE), min_size=1, max_size=8))
def test_no_fake_is_a_real_caption_of_its_image(recipe, captions):
    rows = rows_of(captions)
    for row, fakes in zip(rows, recipe(rows, Random(0)), strict=True):
        truths = [split_words(other.caption) for other in rows if other.image_id == row.image_id]
        if fakes:
            assert split_words(fakes.subject_failure) not in truths
            assert split_words(fakes.predicate_failure) not in truths
            assert split_words(fakes.grammar_mistake) != split_words(row.caption)


@pytest.mark.parametrize("recipe", [paper_fakes, hard_fakes])
def test_one_different_caption_among_many_alike_is_enough(recipe):
    rows = rows_of([*((n, "The sky looks like glass") for n in range(500)), (-1, "A dog looks like rope")])
    made = list(recipe(rows, Random(0)))
    assert {fakes[:2] for fakes in made[:-1]} == {("A dog looks like glass", "The sky looks like rope")}


@pytest.mark.parametrize("fakes", ["paper", "hard"])
def test_no_fake_borrows_from_another_split(lay_out, load_rows, fakes):
    splits = ("train", "validation", "test")
    table = [(f"{s}{n}", f"The big old {s} {n} looks like a {s} {n}", s) for s in splits for n in range(5)]
    folder = lay_out({"c.csv": [("image", "caption", "split"), *table]})
    rows = load_rows("custom", folder, "idc-ii", fakes=fakes, missing_images="keep")
    assert len(rows) == len(table)
    for row in rows:
        assert {word for kind in FAKE_KINDS for word in row[kind].split()} & set(splits) == {row["split"]}


def test_hard_fakes_wear_the_captions_capitals_stop_and_verb():
    captions = [
        "The sky looks like glass.",
        "a dog looks like rope",
        "Old trees look like men !",
        "Two cows look like rocks",
    ]
    made = hard_fakes(rows_of(list(enumerate(captions))), Random(0))
    assert [fakes[:2] for fakes in made[:3]] == [
        ("A dog looks like glass.", "The sky looks like rope."),
        ("the sky looks like rope", "a dog looks like glass"),
        ("Two cows look like men !", "Old trees look like rocks !"),
    ]


def test_a_hard_subject_names_something():
    captions = ["The painting looks like ice", "This picture looks like fog", "The dog looks like rope"]
    made = hard_fakes(rows_of(list(enumerate(captions))), Random(0))
    assert [fakes.subject_failure for fakes in made[:2]] == [
        "The dog looks like ice",
        "The dog looks like fog",
    ]


@pytest.mark.parametrize("seed", range(10))
def test_each_mistake_is_one(seed):
    words = "The big grey sky looks like a sheet of cold steel".split()  # noqa: SIM905
    ways = mistakes.cut, mistakes.stutter, mistakes.scramble
    cut, stuttered, scrambled = (way(words, range(4, 6), Random(seed)) for way in ways)
    assert is_unfinished(" ".join(cut))
    assert cut == words[: len(cut)]
    assert stutters(" ".join(stuttered))
    assert sorted(scrambled) == sorted(words)
    assert any(wrong in f"{' '.join(scrambled)}." for wrong in (" a of", " a.", "like looks"))


def assert_length_tells_nothing(rows):
    for split in {row["split"] for row in rows}:
        members = [row for row in rows if row["split"] == split]
        for kind in FAKE_KINDS:
            accuracy = longer_wins([row["caption"] for row in members], [row[kind] for row in members])
            assert 0.45 < accuracy < 0.55, (split, kind)


@pytest.mark.parametrize("seed", range(3))
def test_length_tells_nothing_on_the_hard_sample(load_rows, seed):
    assert_length_tells_nothing(load_rows("sample", dataset="idc-ii", fakes="hard", seed=seed))


@pytest.mark.parametrize("source", ["artemis", "coco", "flickr30k", "vizwiz"])
def test_length_tells_nothing_on_real_hard_fakes(shared_data, load_rows, source):
    assert_length_tells_nothing(
        load_rows(source, shared_data / source, "idc-ii", fakes="hard", missing_images="keep")
    )


@pytest.mark.parametrize("middle", ["The", "-"])
def test_a_scramble_changes_the_order_of_the_words(middle):
    words = ["It", "resembling", "the", middle, "the", "ice"]
    for seed in range(50):
        assert split_words(" ".join(scramble(words, range(1, 2), Random(seed)) or [])) != split_words(
            " ".join(words)
        )
