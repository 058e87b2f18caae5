import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.files.caption_matching import match_images
from imagination_captioning.files.caption_reading import HUMAN_COLUMNS, Caption, read_captions

TEXTS = ["=a dog, running", "a café"]
NAMES = ["dog.jpg", "cafe.png"]
EXPECTED = [Caption(text, (name,)) for text, name in zip(TEXTS, NAMES, strict=True)]


def rows(image="file", text="generated_text", **more):
    return [{image: name, text: caption, **more} for name, caption in zip(NAMES, TEXTS, strict=True)]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


FILES = {
    "ours.jsonl": json_lines(rows(literal="x", simile=None, format_version=1)),
    "redirected.json": json_lines(rows()),
    "redirected.txt": "\n" + json_lines(rows()),
    "metadata.jsonl": json_lines(rows("file_name", "text")),
    "results.json": json.dumps(rows("image_id", "caption", id=7), indent=2),
    "by_picture.json": json.dumps({"dog.jpg": TEXTS[0], "cafe.png": [{"caption": TEXTS[1]}]}),
    "karpathy.json": json.dumps(
        {"images": [{"filename": name, "sentences": [{"raw": text}]} for text, (name,) in EXPECTED]}
    ),
    "sheet.html": f'<p>x</p><script type="application/json" id="captions">{json.dumps(rows())}</script>',
    "ours.csv": "\ufefffile,generated_text,format_version\r\n"
    'dog.jpg,"\'=a dog, running",1\r\ncafe.png,a café,1\r\n',
    "saved.CSV": "My captions\n\nImage;Caption\ndog.jpg;=a dog, running\n;\ncafe.png;a café\n",
    "kaggle.txt": 'image,caption\ndog.jpg,"=a dog, running"\ncafe.png,a café\n',
    "flickr.token": "dog.jpg#0\t=a dog, running\ncafe.png#0\ta café\n",
    "pairs.txt": "dog.jpg\t=a dog, running\n\ncafe.png\ta café\n",
    "pairs.tsv": "dog.jpg\t=a dog, running\ncafe.png\ta café\n",
}


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write_file


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_captions(name, write):
    assert read_captions(write(name, FILES[name])) == EXPECTED


def test_a_folder_gives_its_metadata_or_else_the_texts_beside_its_images(write, tmp_path):
    for name, text in {
        "sub/dog.JPG": "",
        "sub/dog.txt": "a dog\n",
        "README.txt": "notes",
        "cat.png": "",
    }.items():
        write(name, text)
    assert read_captions(tmp_path) == [Caption("a dog", ("sub/dog.JPG",))]
    write("metadata.jsonl", FILES["metadata.jsonl"])
    assert read_captions(tmp_path) == EXPECTED


def test_coco_annotations_know_both_names_and_leave_out_rejected_captions(write):
    annotations = [
        {"id": 9, "image_id": 4, "caption": text, "is_rejected": text == "spam"} for text in ("a", "spam")
    ]
    content = {"images": [{"id": 4, "file_name": "x.jpg"}], "annotations": annotations}
    assert read_captions(write("val.json", json.dumps(content))) == [Caption("a", ("x.jpg", "4"))]


def test_plain_text_keeps_every_line_as_it_is(write):
    lines = ["[CLS] a sign, text, and a pole", "", '"Stop", it says', "'tis a dog"]
    assert read_captions(write("plain.txt", "\n".join(lines))) == [Caption(line, ()) for line in lines]


def test_columns_can_be_chosen_in_any_spelling(write):
    path = write("t.csv", "Shot,prediction,reference,My Model\n7,machine,human,'mine\n")
    assert read_captions(path) == [Caption("machine", ())]
    assert read_captions(path, usual=HUMAN_COLUMNS) == [Caption("human", ())]
    assert read_captions(path, "my_model", id_column="shot") == [Caption("'mine", ("7",))]


def test_null_is_an_empty_caption_and_half_a_character_is_replaced(write):
    path = write("t.json", '[{"id": 1, "caption": null}, {"id": 2, "caption": "a \\ud83d"}]')
    assert read_captions(path) == [Caption("", ("1",)), Caption("a ?", ("2",))]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "no captions"),
        ("a.txt", "\n \n", "every caption is blank"),
        ("a.txt", b"caf\xe9", "not UTF-8"),
        ("a.json", "[]", "no captions"),
        ("a.json", "7", "expected a list of captions"),
        ("a.json", '[{"caption": "a"}, {"capt', "cut off"),
        ("a.json", '[{"caption": "a"}, {"image_id": 1}]', "entry 2: caption is missing"),
        ("a.json", '[{"caption": 0.5}]', "entry 1: caption should be text"),
        ("a.json", '{"annotations": [{"image_id": 1, "bbox": []}]}', "no column named.*bbox"),
        ("a.jsonl", '{"caption": "a"}\n{"caption"\n', "line 2.*cut off"),
        ("a.jsonl", json_lines(rows(format_version=2)), "format_version is 2.*Upgrade"),
        ("a.csv", "file,generated_text,format_version\na,b,2\n", "format_version is 2"),
        ("a.csv", "image,NOC\na.jpg,a dog\n", "no column named.*NOC"),
        ("a.csv", "image,caption\n", "no captions"),
        ("a.html", "<p>a dog</p>", "not a contact sheet"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, content, cause, write):
    with pytest.raises(ValueError, match=f"{re.escape(name)}.*{cause}"):
        read_captions(write(name, content))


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


def test_an_accent_is_read_the_same_however_it_is_spelt(tmp_path):
    path = tmp_path / "captions.txt"
    path.write_text("A caf\u00e9\nA cafe\u0301\n", encoding="utf-8")
    assert [caption.text for caption in read_captions(path)] == ["A caf\u00e9"] * 2
