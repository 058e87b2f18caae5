import gzip
import json
import re
import zipfile

import pandas as pd
import pytest
from caption_shapes import coco, image_bytes, karpathy, label_studio_task, tar, workbook
from caption_shapes import write as write_file

from imagination_captioning.files.caption_reading import Use, describe_reading, limits, read_captions

TEXTS = ["=a dog, running", "a café"]
NAMES = ["dog.jpg", "cafe.png"]
EXPECTED = [(text, (name,)) for text, name in zip(TEXTS, NAMES, strict=True)]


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
    "of_a_model.json": json.dumps({"model_type": "blip", "results": rows()}),
    "of_a_run.json": json.dumps({"path": "runs/last", "predictions": rows()}),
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
    return lambda name, content: write_file(tmp_path / name, content)


def read(path, *column, **options):
    return [(caption.text, caption.names) for caption in read_captions(path, *column, **options).captions]


def texts(path, *column, **options):
    return [text for text, _ in read(path, *column, **options)]


def account(path, *column, **options):
    (only,) = read_captions(path, *column, **options).accounts
    return only


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_captions(name, write):
    assert read(write(name, FILES[name])) == EXPECTED


def test_the_account_names_the_format_the_columns_and_what_was_left(write):
    rows = "Run 7\nimage;prediction;caption;NOC;n\na.jpg;<s> a café</s>;a bar;a pub;1\n;;;;\nb.jpg;;x y;z z;2"
    path = write("run.csv", rows.encode("cp1252"))
    assert describe_reading(account(path)) == (
        f"Read 2 captions, 1 of them blank, from {path}: a CSV table with semicolons in Windows-1252 "
        "(captions: prediction; pictures: image). Dropped: blank rows: 1; title rows: 1; "
        "markers such as <s>: 2. Not read, but could be captions: caption, NOC."
    )


# Text


@pytest.mark.parametrize(
    "lines",
    [
        ["[sic] a sign, text, and a pole", "", '"Stop", it says', "'tis a dog", '("Go" sign)'],
        ["2 dogs on a beach", "3 cats"],
        ["3d render of a dog", "3d render of a cat"],
        ["1girl, solo, hat", "2girls, outdoors"],
        ["1920 poster of a ship", "a dog", "a cat"],
        ["a 3\N{MULTIPLICATION SIGN}4 grid\N{TRADE MARK SIGN}"],
        ["<PERSON> and a <unk>", "<unk> on a <b>bed</b>", "I <3 it"],
    ],
)
def test_plain_text_keeps_every_line_as_it_is(lines, write):
    assert read(write("plain.txt", "\n".join(lines))) == [(line, ()) for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        "139\ta dog, wet\n285\ta cat\n",
        "139 a dog, wet\n\n285 a cat\n",
        "Results\n139: a dog, wet\n285: a cat\n",
        "id caption\n139 a dog, wet\n285 a cat\n",
        "139,a dog, wet\n285,a cat\n",
        "139\t0.5\ta dog, wet\n285\t0.25\ta cat\n",
        "id\tcaption\n139\ta dog, wet\nid\tcaption\n285\ta cat\n",
        "| id | caption |\n|---|:---|\n| 139 | a dog, wet |\n| 285 | a cat |\n",
    ],
)
def test_a_table_in_a_text_file_is_not_read_as_whole_lines(text, write):
    assert read(write("results.txt", text)) == [("a dog, wet", ("139",)), ("a cat", ("285",))]


def test_the_columns_of_a_table_without_a_header_have_numbers(write):
    assert read(write("two.txt", "1\ta dog\tthe pup\n2\ta cat\tthe kit\n"), "3")[0] == ("the pup", ("1",))


def test_an_accent_is_read_the_same_however_it_is_spelt(write):
    assert texts(write("captions.txt", "A caf\u00e9\nA cafe\u0301\n")) == ["A caf\u00e9"] * 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<start> ", " <end>"),
        ("</s><s>", "</s><pad><pad>"),
        ("[CLS] ", " [SEP] [PAD]"),
        ("startseq ", " endseq"),
        ("", "<|endoftext|>"),
        ("<MORE_DETAILED_CAPTION>", "<done>"),
    ],
)
def test_markers_are_dropped_and_counted(before, after, write):
    captions = ["a dog", "a <unk> cat", "a cow"]
    path = write("marked.txt", "\n".join(before + caption + after for caption in captions))
    assert texts(path) == captions
    assert sum(account(path)["dropped"].values()) == 3 * len(re.findall(r"[<[]|seq", before + after))


# Columns


def test_columns_can_be_chosen_in_any_spelling(write):
    path = write("t.csv", "Shot,prediction,reference,My Model\n7,machine,human,'mine\n")
    assert read(path) == [("machine", ())]
    assert read(path, use=Use.REFERENCES) == [("human", ())]
    assert read(path, "my_model", id_column="shot") == [("'mine", ("7",))]


def test_numbered_columns_are_all_references_but_not_one_system(write):
    path = write("t.csv", "image,caption 1,caption 2\na.jpg,a dog,a pup\nb.jpg,a cat,\n")
    assert texts(path, use=Use.REFERENCES) == ["a dog", "a pup", "a cat"]
    with pytest.raises(ValueError, match=r"no column named caption\. Found: image, caption 1, caption 2"):
        read(path)


def test_null_is_an_empty_caption_and_half_a_character_is_replaced(write):
    path = write("t.json", '[{"id": 1, "caption": NaN}, {"id": 2, "caption": "a \\ud83d"}]')
    assert read(path) == [("", ("1",)), ("a ?", ("2",))]


def test_names_that_are_not_utf_8_stay_apart(write):
    names = ["caf\udce9.jpg", "caf\udce8.jpg"]
    as_json = write("t.json", json.dumps([{"file": name, "caption": "a cup"} for name in names]))
    as_csv = "file,caption\n" + "".join(f"{name},a cup\n" for name in names)
    expected = [("a cup", (name,)) for name in names]
    assert read(as_json) == read(write("t.csv", as_csv.encode(errors="backslashreplace"))) == expected


# JSON and workbooks


def test_coco_annotations_know_both_names_and_leave_out_rejected_captions(write):
    content = coco({"x.jpg": ["a", "spam"]})
    content["annotations"][1]["is_rejected"] = True
    path = write("val.json", json.dumps(content))
    assert read(path) == [("a", ("x.jpg", "1000"))]
    assert account(path)["dropped"] == {"rejected or stock captions": 1}


SPLITS = ("train", "restval", "val", "test")
BY_SPLIT = {split: [[f"{split}.jpg", f"in {split}"]] for split in SPLITS}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.json",
            json.dumps({"images": [karpathy({"a.jpg": [f"in {s}"]}, s)["images"][0] for s in SPLITS]}),
        ),
        ("a.csv", "image,caption,split\n" + "".join(f"a.jpg,in {split},{split}\n" for split in SPLITS)),
        ("a.json", json.dumps(BY_SPLIT)),
        ("a.xlsx", workbook(**BY_SPLIT)),
        ("folder", {f"{split}/metadata.csv": f"file_name,text\na.jpg,in {split}\n" for split in SPLITS}),
    ],
    ids=["karpathy", "column", "lists", "sheets", "tables"],
)
def test_training_captions_leave_out_the_held_out_splits(name, content, write):
    path = write(name, content)
    assert sorted(texts(path, use=Use.TRAINING)) == ["in restval", "in train"]
    assert len(texts(path, use=Use.REFERENCES)) == 4


def test_a_file_with_no_training_split_is_no_training_set(write):
    with pytest.raises(ValueError, match="none is for training"):
        read(write("a.json", json.dumps(karpathy({"a.jpg": ["a dog"]}))), use=Use.TRAINING)


def test_one_of_several_lists_is_chosen_by_its_use_or_its_name(write):
    def lists(*names):
        return write("run.json", json.dumps({n: [{"image": "a.jpg", "text": f"by {n}"}] for n in names}))

    both = lists("predictions", "references")
    assert (texts(both), texts(both, use=Use.REFERENCES)) == (["by predictions"], ["by references"])
    assert account(both)["other_columns"] == ["references"]
    assert texts(lists("blip", "git"), "git") == ["by git"]
    with pytest.raises(ValueError, match="each of the lists blip, git holds captions"):
        read(lists("blip", "git"))


def test_label_studio_gives_what_people_wrote_under_the_uploaded_name(write):
    tasks = [
        label_studio_task(name, caption=["a dog"], notes=["too dark"]) for name in ("a%20b.jpg", "c.jpg")
    ]
    tasks[0]["predictions"] = label_studio_task("", caption=["a guess"])["annotations"]
    tasks[1]["annotations"][0]["was_cancelled"] = True
    path = write("export.json", json.dumps(tasks))
    assert [(text, names[-1]) for text, names in read(path)] == [("a dog", "a b.jpg"), ("", "c.jpg")]
    assert account(path)["other_columns"] == ["notes"]


def test_a_workbooks_numbers_and_escapes_are_read_as_excel_shows_them(write):
    path = write("a.xlsx", workbook(Sheet=[["id", "caption"], [139, "a dog_x000D_\nasleep"], [285.0, 1984]]))
    assert read(path) == [("a dog\r\nasleep", ("139",)), ("1984", ("285",))]


# Sidecars


def test_a_folder_gives_its_metadata_or_else_the_texts_beside_its_images(write):
    folder = write("d", {"sub/dog.JPG": "", "sub/dog.txt": "a dog\n", "README.txt": "notes", "cat.png": ""})
    assert read(folder) == [("a dog", ("sub/dog.JPG",))]
    assert account(folder)["dropped"] == {
        ".txt files without a picture": 1,
        "pictures without a .txt file": 1,
    }
    write("d/metadata.jsonl", FILES["metadata.jsonl"])
    assert read(folder) == EXPECTED


def test_caption_files_come_before_the_tags_beside_them(write):
    folder = write("d", {"a.jpg": "", "a.caption": "a dog", "a.txt": "dog, solo"})
    assert (texts(folder), account(folder)["other_columns"]) == (["a dog"], [".txt"])
    assert texts(folder, "txt") == ["dog, solo"]
    write("d", {"b.jpg": "", "b.txt": "a cat"})
    with pytest.raises(ValueError, match=r"others only a \.txt file"):
        read(folder)


def test_a_sidecar_belongs_to_the_first_image_of_its_name(write):
    files = {
        "a.png": "",
        "a.jpg": "",
        "a.txt": "the JPEG",
        "a.png.txt": "the PNG",
        "v1.2.jpg": "",
        "v1.2.txt": "v",
    }
    assert sorted(read(write("d", files))) == [
        ("the JPEG", ("a.jpg",)),
        ("the PNG", ("a.png",)),
        ("v", ("v1.2.jpg",)),
    ]


def test_a_folder_of_shards_is_read_once_and_whole(write):
    shards = {f"0000{n}.tar": tar({f"{n}.jpg": image_bytes(), f"{n}.txt": f"dog {n}"}) for n in (0, 1)}
    beside = {
        "00000.parquet": pd.DataFrame({"key": ["0"], "caption": ["x"]}).to_parquet(),
        "README.txt": "Hi",
    }
    assert texts(write("d", shards | beside)) == ["dog 0", "dog 1"]


# Refusals

SHARD = tar({"a.jpg": image_bytes(), "a.txt": "a dog", "b.jpg": image_bytes(), "b.txt": "a cat"})
BAD_FILES = [
    ("a.txt", "", "no captions"),
    ("a.txt", "\n \n", "every caption is blank"),
    ("a.txt", "image,caption\na.jpg,кошка смотрит в камеру".encode("cp1251"), "unusual encoding"),
    ("a.txt", "".join(f"{100 + n} a dog\n" for n in range(9)) + "asleep\n", "line 10: the other lines start"),
    ("a.txt", "1\ta dog\tthe pup\n2\ta cat\tthe kit\n", "no column named caption. Found: image, 2, 3"),
    ("a.txt", "shot\tNOC\nup\ta dog\ndown\ta cat\n", "no column named caption. Found: shot, NOC"),
    ("a.json", "[]", "no captions"),
    ("a.json", "7", "expected a list of captions"),
    ("a.json", '[{"caption": "a"}, {"capt', "cut off"),
    ("a.json", '[{"caption": "a"}, {"image_id": 1}]', "entry 2: caption is missing"),
    ("a.json", '[{"caption": 0.5}]', "entry 1: caption should be text"),
    ("a.json", '[{"caption": ["a", "dog", "in", "snow"]}]', "lists of single words"),
    ("a.json", '{"image": ["a.jpg"], "caption": ["a", "b"]}', "cannot be paired"),
    ("a.json", '{"annotations": [{"image_id": 1, "bbox": []}]}', "no column named.*bbox"),
    ("a.jsonl", '{"caption": "a"}\n{"caption"\n', "line 2.*cut off"),
    ("a.jsonl", json_lines(rows(format_version=2)), "format_version is '2'.*Upgrade"),
    ("a.csv", "file,generated_text,format_version\na,b,2\n", "format_version is '2'"),
    ("a.csv", "image,NOC\na.jpg,a dog\n", "no column named.*NOC"),
    ("a.csv", "image,caption,Caption\na.jpg,x,y\n", "two columns are named caption"),
    ("a.csv", "image,caption\n", "no captions"),
    (
        "a.csv",
        "image,caption\na.jpg,\"['a dog', 'a p\"\n",
        "line 2: caption looks like a list, but it is cut off",
    ),
    ("a.html", "<p>a dog</p>", "not a contact sheet"),
    ("a.xlsx", workbook(A=[["caption"], ["a"]], B=[["caption"], ["b"]]), "each of the sheets A, B"),
    ("a.xlsx", workbook(A=[["caption"]])[:-99], "workbook that is damaged"),
    ("a.parquet", pd.DataFrame({"caption": ["a"]}).to_parquet()[:-9], "Parquet file that is damaged"),
    ("a.tar", SHARD[:2048], "tar archive that is damaged or cut off"),
    ("a.tar", tar({"a.jpg": image_bytes()}), r"no \.txt"),
    ("photo.csv", image_bytes(), r"a picture \(PNG\), not a file of captions"),
    ("a.jsonl.gz", gzip.compress(b"{}"), "a GZ archive.*Unpack"),
    ("README.md", "My model\n\n```sh\nmake\n```\n", "a document"),
    ("notes.txt", "# Notes\nThe run was long.\n", "a document"),
    ("test.txt", "1.jpg\n2.jpg\n", "a list of file names"),
    ("a.json", '{"annotations": [{"image_id": 1, "bbox": []}], "categories": []}', "annotations of objects"),
    ("train.yaml", "rate: 1\n", "a configuration file"),
    ("config.json", '{"model_type": "blip", "id2label": {"0": "tabby cat"}}', "a model's configuration"),
    (
        "package.json",
        '{"name": "x", "description": "A small tool", "files": ["a"]}',
        "settings or other data",
    ),
    ("args.json", '{"data": "coco", "beams": "3"}', "settings or other data"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES, ids=[cause for *_, cause in BAD_FILES])
def test_a_bad_file_is_named_with_the_cause(name, content, cause, write):
    with pytest.raises(ValueError, match=f"{re.escape(name)}.*{cause}"):
        read(write(name, content))


def test_a_zip_is_named_for_what_it_is(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "a dog")
    with pytest.raises(ValueError, match=r"a ZIP archive, not a file of captions\. Unpack"):
        read(tmp_path / "a.zip")


LONG = ["a dog " * 200] * 40


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\n".join(LONG)),
        ("a.parquet", pd.DataFrame({"caption": LONG}).to_parquet()),
        ("a.xlsx", workbook(Sheet=[["caption"], *zip(LONG)])),
        ("a.tar.gz", tar({f"{number}.txt": text for number, text in enumerate(LONG)}, "w:gz")),
        ("folder", {f"{number}.txt": text for number, text in enumerate(LONG)}),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 40_000), ("MAX_ROWS", 30)])
def test_the_limits_hold_for_the_unpacked_text(name, content, limit, value, write, monkeypatch):
    path = write(name, content)
    assert len(read(path)) == 40
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ValueError, match=f"{name}: over the limit"):
        read(path)
    monkeypatch.setenv(limits.NO_LIMIT, "1")
    assert len(read(path)) == 40
