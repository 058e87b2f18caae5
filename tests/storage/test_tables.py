import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.storage.tables import read_table
from imagination_captioning.storage.text_files import read_json

COLUMNS = {"picture": ("image", "file_name"), "caption": ("caption", "text")}
PAIRS = [("café.jpg", "A cat, asleep"), ("b.jpg", "A dog")]


def pairs(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(row.text("picture"), row.text("caption")) for row in read_table(path, COLUMNS)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'image,caption\ncafé.jpg,"A cat, asleep"\nb.jpg,A dog\n'),
        ("a.CSV", "\ufeffImage;Caption\r\ncafé.jpg;A cat, asleep\r\n;\r\n\r\nb.jpg;A dog"),
        ("a.csv", "sep=;\rMy captions, 2024;;\r\rText ;File Name ;\rA cat, asleep;café.jpg;\rA dog;b.jpg;\r"),
        ("a.csv", 'image, caption\ncafé.jpg, "A cat, asleep"\n   \nb.jpg, A dog \n'),
        ("a.tsv", "Caption\n\nimage\tnote\tcaption\ncafé.jpg\t\tA cat, asleep\nb.jpg\tx\tA dog\n"),
        ("a.txt", "image| caption\ncafé.jpg| A cat, asleep\nb.jpg| A dog\n"),
        ("a.csv", 'image,picture,text,caption\ncafé.jpg,1,x,"A cat, asleep"\nb.jpg,2,y,A dog\n'),
        (
            "a.JSONL",
            '{"Image": "café.jpg", "text": "A cat, asleep"}\n\n{"caption": "A dog", "image": "b.jpg"}',
        ),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert pairs(tmp_path / name, content) == PAIRS


def test_quotation_marks_in_a_plain_tsv_are_text(tmp_path):
    content = 'image\tcaption\na.jpg\t"Stop" says the sign\nb.jpg\t"Go\n'
    assert pairs(tmp_path / "a.tsv", content) == [("a.jpg", '"Stop" says the sign'), ("b.jpg", '"Go')]


def test_a_single_column_keeps_its_commas(tmp_path):
    (tmp_path / "a.csv").write_text("caption\nA cat, asleep\n")
    assert [row.cells for row in read_table(tmp_path / "a.csv", {"caption": ["caption"]})] == [
        {"caption": "A cat, asleep"}
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.jsonl", "\n", "empty"),
        (
            "a.csv",
            "Title\nimage;label\na.jpg;x\n",
            r"no column named caption \(or text\). Found: image, label",
        ),
        ("a.csv", "image,caption,Caption\n", "two columns are named caption"),
        ("a.csv", "image,caption,\na.jpg,A cat, asleep\n", "line 2: 3 cells under 2 column names"),
        ("a.csv", 'image,caption\na.jpg,ok\nb.jpg,"A cat\nc.jpg,A dog\n', "line 3: a quotation mark"),
        ("a.csv", "image,caption\ncafé.jpg,x\n".encode("cp1252"), "not UTF-8"),
        ("a.jsonl", '{"image": "a", "caption": "x"}\n{"image": "b", "capt', "line 2, column 16: .* cut off"),
        ("a.jsonl", '{"image": "a", "caption": "x"}\n{"image": "b"}', "line 2: no column named caption"),
        ("a.jsonl", '[{"image": "a", "caption": "x"}]', "one JSON object on each line"),
        ("a.jsonl", '{"image": "a", "caption": {"en": "x"}}', "line 1: caption should be text"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        pairs(tmp_path / name, content)


def test_cut_off_json_names_the_file_and_the_place(tmp_path):
    (tmp_path / "a.json").write_text('{"images":\n[{"id": 1')
    with pytest.raises(ValueError, match=r"a\.json, line 2, column 10: the JSON is cut off"):
        read_json(tmp_path / "a.json")


CELL = st.text(alphabet="ab é,;|\t\n\"'", min_size=1).map(str.strip).filter(bool)


@given(rows=st.lists(st.tuples(CELL, CELL), max_size=5), separator=st.sampled_from(",;|\t"))
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("image", "caption"), *rows])
    assert pairs(tmp_path_factory.getbasetemp() / "any.csv", written.getvalue()) == rows
