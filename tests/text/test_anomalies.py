import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.text.anomalies import find_anomalies, is_unfinished, never_ends, repair, stutters

STUTTERS = {
    "A bathroom with a sink, mirror and a mirror.": "A bathroom with a sink and a mirror.",
    "a plate of food with a fork and a plate of food": "a plate of food with a fork",
    "A Dog and a dog on a leash.": "A Dog on a leash.",
    "two men and two men": "two men",
    "a vase of yellow and yellow flowers .": "a vase of yellow flowers .",
    "a screen on a wooden shelf shelf": "a screen on a wooden shelf",
    "a man with skis and and a dog": "a man with skis and a dog",
    "a wooden table topped with a wooden table .": "a wooden table .",
    "a cat on a bed next to a cat.": "a cat on a bed.",
    "A kitchen. It has a sink, a stove and a sink.": "A kitchen. It has a sink, a stove.",
    "an orange and orange sits on a plate": "an orange sits on a plate",
}
NEVER_ENDING = {
    "A kitchen with a stove........": "A kitchen with a stove.",
    "a kitchen with a stove . . . . .": "a kitchen with a stove .",
    "a kitchen . . with a stove": "a kitchen . with a stove",
    "a kitchen\u2026\u2026": "a kitchen\u2026",
    "a stove , , , , a sink": "a stove , a sink",
    "Parking meter parking meter parking meter parking": "Parking meter",
    "a room with a bed, a bed and a bed": "a room with a bed",
    "A man in dark dark dark dark night.": "A man in dark night.",
    "a very very very very very big dog": "a very big dog",
}
UNFINISHED = {
    "two cats next to a bowl and": "two cats next to a bowl",
    "The sky looks like a": "The sky",
    "The sky looks like a.": "The sky.",
    "It looks as if.": "It.",
    "The sea seems to be.": "The sea.",
    "The hill reminds me of": "The hill",
    "a cake that looks like": "a cake",
    "A patch of what looks like.": "A patch.",
    "a dog sitting on top of": "a dog sitting",
    "a dog with a black and white": "a dog",
    "a cat on a man\u2019s": "a cat",
    "a table with two": "a table",
    "a house surrounded by": "a house surrounded",
    "I feel like": "",
    "": "",
}
SOUND = [
    "Two people sit face to face.",
    "The woman is very, very sad.",
    "Rows and rows of books, side by side.",
    "The waves go on and on and on.",
    "a bus and a bus stop",
    "A man in red and a man in blue.",
    "A man wearing a helmet next to a woman wearing a helmet.",
    "She looks at the sea and the sea is calm.",
    "I see a man and a woman. The man and woman.",
    "There is a boat with a sail and a mast. The wind shakes the sail and mast, and the crew.",
    "The sky is full of clouds and birds. I love the clouds and birds.",
    "a child with a doll and a dog i wish i had a dog",
    "It is hard to tell if this is a toy or just looks like a toy.",
    "The picture shows death, and death is sad.",
    "A black and white photo of a black and white cat.",
    "It is dark... but calm.",
    "A man with his hat on.",
    "The colours are pleasant to look at.",
    "This is what peace looks like.",
    "Pizza on the table they are sitting at.",
    "A boy peels an orange",
    "A sign with the letter A.",
    "It has been there for a while.",
    "The camera is zoomed in.",
    "The cupcakes look like sheep.",
]


@pytest.mark.parametrize(
    ("rule", "caption", "repaired"),
    [
        (rule, *pair)
        for rule, table in [(stutters, STUTTERS), (never_ends, NEVER_ENDING), (is_unfinished, UNFINISHED)]
        for pair in table.items()
    ],
)
def test_a_fault_is_found_and_repaired(rule, caption, repaired):
    assert rule(caption)
    assert repair(caption) == repaired


@pytest.mark.parametrize("caption", SOUND)
def test_a_sound_caption_is_left_alone(caption):
    assert find_anomalies(caption) == []
    assert repair(caption) == caption


def test_a_phrase_with_while_is_no_new_clause():
    assert stutters("a woman talking on a phone while holding a phone")


def test_a_caption_can_have_every_fault():
    assert find_anomalies("a bed and a bed and a bed and a") == ["stutter", "never_ending", "unfinished"]


PIECES = ["a", "the", "cat", "Cat", "red", "and", "of", "with", "on", "looks", "like", "very", ",", ".", "\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map(" ".join) | st.text(max_size=40))
def test_a_repair_only_removes_and_leaves_no_fault(caption):
    repaired = repair(caption)
    remaining = iter(caption)
    assert all(character in remaining for character in repaired)
    assert find_anomalies(repaired) == [] or not any(map(str.isalnum, repaired))


def test_plain_stutters_of_real_captioners_are_found(shared_data):
    files = sorted((shared_data / "machine").glob("*.json"))
    captions = {row["caption"] for file in files for row in json.loads(file.read_bytes())}
    twice = re.compile(r"\b(an?(?: \w+){1,4}?) ?(?:,|and|, and) \1 ?(?:[.,]|$|(?:and|on|in|with)\b)")
    plain = [caption for caption in captions if twice.search(caption)]
    assert len(plain) > 50
    assert sum(map(stutters, plain)) / len(plain) >= 0.95


def test_few_human_captions_are_flagged(shared_data):
    coco = json.loads((shared_data / "coco/annotations/captions_val2017.json").read_bytes())["annotations"]
    with (shared_data / "artemis/artemis_dataset_release_v0.csv").open(encoding="utf-8", newline="") as file:
        artemis = [row["utterance"] for row in csv.DictReader(file)]
    for captions in [row["caption"] for row in coco], artemis:
        assert sum(stutters(caption) or never_ends(caption) for caption in captions) / len(captions) < 0.01
