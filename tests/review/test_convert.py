"""`imagine convert`, and the XMP sidecars that it and `imagine caption` write."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from caption_shapes import image_bytes, write
from commands import error_of, imagine, succeeds

from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning.files.xmp import texts_in

LITERAL, SIMILE, OTHER = "A red café.", "The wall looks like a <brick> & more.", "The wall looks like a ruby."
MINE = "The wall glows like an ember."
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:mine="http://example.org/mine/" xmp:Rating="4" mine:Roll="7"><dc:description><rdf:Alt>
<rdf:li xml:lang="x-default">Mine</rdf:li><rdf:li xml:lang="de">Meins</rdf:li></rdf:Alt></dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def row(simile, rank):
    parts = {"subject": "The wall", "keyword": "looks like", "comparison": simile[20:-1]}
    texts = {"generated_text": simile, "style": "imaginative", "literal": LITERAL, "imaginative": simile}
    return {"file": "pics/a.png", **texts, "score": 0.75, "simile": parts, "reason": "Both are red."} | {
        "model": "tiny@0",
        "rank": rank,
        "format_version": 1,
    }


ROWS = [row(SIMILE, 1), row(OTHER, 2)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("pics/a.png"), image_bytes())
    write(Path("in.jsonl"), "".join(json.dumps(each) + "\n" for each in ROWS))


def converted(source):
    succeeds("convert", source, "-o", "out.jsonl")
    return [json.loads(line) for line in Path("out.jsonl").read_text(encoding="utf-8").splitlines()]


def sidecar(name="pics/a.xmp"):
    return texts_in(Path(name).read_bytes(), Path(name))


@pytest.mark.parametrize("name", ["x.csv", "x.parquet", "x.html", "x.jsonl"])
def test_a_format_with_every_field_converts_back_without_loss(name):
    succeeds("convert", "in.jsonl", "-o", name)
    assert converted(name) == ROWS


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        ("-o x.json", "x.json"),
        ("-o pics/metadata.jsonl", "pics"),
        ("--format txt", "pics"),
        ("--format xmp", "pics"),
    ],
)
def test_the_other_formats_have_the_best_line_and_convert_back(flags, written):
    succeeds("convert", "in.jsonl", *flags.split())
    (back,) = converted(written)
    assert (back["file"], back["generated_text"], back["style"]) == ("pics/a.png", SIMILE, "imaginative")


@pytest.mark.parametrize(
    ("edits", "line", "simile", "score"),
    [
        ({"imaginative": MINE}, MINE, MINE, None),
        ({"generated_text": MINE}, MINE, MINE, None),
        ({"imaginative": ""}, LITERAL, None, None),
        ({"generated_text": ""}, LITERAL, None, None),
        ({"generated_text": LITERAL}, LITERAL, SIMILE, 0.75),
        ({"rank": 3}, OTHER, OTHER, 0.75),
    ],
)
def test_a_csv_that_was_edited_in_excel_gives_its_owners_choice(edits, line, simile, score):
    succeeds("convert", "in.jsonl", "-o", "x.csv")
    table = pd.read_csv("x.csv")
    table.loc[0, list(edits)] = list(edits.values())
    table.rename(columns=str.title).to_csv("x.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    best = converted("x.csv")[0]
    assert (best["generated_text"], best["literal"], best["imaginative"], best["score"]) == (
        line,
        LITERAL,
        simile,
        score,
    )


def test_another_programs_captions_find_their_images_by_id():
    write(Path("val/000000000139.png"), image_bytes())
    write(Path("results.json"), json.dumps([{"image_id": number, "caption": LITERAL} for number in (139, 7)]))
    result = imagine("convert", "results.json", "--format", "xmp", "--pictures", "val")
    assert (result.exit_code, "skipped 7: not in val" in result.stderr) == (1, True)
    assert sidecar("val/000000000139.xmp") == {"literal": LITERAL, "generated_text": LITERAL}


def test_nothing_is_replaced_unasked():
    write(Path("x.csv"), "mine")
    assert "--overwrite" in error_of("convert", "in.jsonl", "-o", "x.csv")
    assert "It is the input" in error_of("convert", "in.jsonl", "-o", "in.jsonl", "--overwrite")
    write(Path("pics/a.xmp"), SIDECAR[:-9])
    assert "damaged, or not XMP" in imagine("convert", "in.jsonl", "--format", "xmp", "--overwrite").stderr
    assert (Path("x.csv").read_text(), Path("pics/a.xmp").read_text()) == ("mine", SIDECAR[:-9])


@pytest.mark.parametrize("name", ["pics/a.xmp", "pics/a.png.xmp"])
def test_a_sidecar_keeps_its_description_unless_asked_and_all_else_in_any_case(name):
    write(Path(name), SIDECAR)
    succeeds("convert", "in.jsonl", "--format", "xmp")
    assert sidecar(name) == {"literal": LITERAL, "generated_text": "Mine"}
    succeeds("convert", "in.jsonl", "--format", "xmp", "--overwrite")
    assert sidecar(name) == {"literal": LITERAL, "generated_text": SIMILE}
    assert all(kept in Path(name).read_text(encoding="utf-8") for kept in ('Rating="4"', 'Roll="7"', "Meins"))
    assert len(list(Path("pics").glob("*.xmp"))) == 1


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_exiftool_finds_the_alt_text_and_the_description():
    write(Path("pics/a.xmp"), SIDECAR)
    succeeds("convert", "in.jsonl", "--format", "xmp", "--overwrite")
    (tags,) = json.loads(
        subprocess.check_output(["exiftool", "-json", "-G1", "-validate", "-all", "pics/a.xmp"])
    )
    assert (tags["XMP-iptcCore:AltTextAccessibility"], tags["XMP-dc:Description"]) == (LITERAL, SIMILE)
    assert (tags["XMP-dc:Description-de"], tags["XMP-xmp:Rating"], tags["ExifTool:Validate"]) == (
        "Meins",
        4,
        "OK",
    )


def test_the_caption_command_writes_a_sidecar_for_each_image_once(tiny_checkpoint, tiny_pipeline):
    write(Path("pics/a.bmp"), image_bytes("blue"))
    command = ["caption", "pics", "--format", "xmp", "--model", tiny_checkpoint, "--dtype", "float32"]
    succeeds(*command)
    for image, name in (("pics/a.bmp", "pics/a.xmp"), ("pics/a.png", "pics/a.png.xmp")):
        assert sidecar(name).items() <= tiny_pipeline(image)[0].items()
    assert "Kept 2 existing .xmp files" in succeeds(*command).stderr
    assert len(read_captions(Path("pics")).captions) == 2
