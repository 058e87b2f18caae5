"""Write the same captions in every shape that the reader takes, as the tools that people use would."""

import csv
import io
import json
import tarfile

import numpy as np
import openpyxl
import pandas as pd
from PIL import Image


def image_bytes(colour="red"):
    file = io.BytesIO()
    Image.new("RGB", (8, 8), colour).save(file, "PNG")
    return file.getvalue()


def pairs(groups):
    return [(name, text) for name, texts in groups.items() for text in texts]


def frame(groups):
    return pd.DataFrame(pairs(groups), columns=["image", "caption"])


def listed(groups, convert=list):
    return pd.DataFrame({"image": list(groups), "captions": [convert(texts) for texts in groups.values()]})


def delimited(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def tar(files, mode="w"):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), content.encode() if isinstance(content, str) else content
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def sidecars(groups, suffix, write):
    texts = {name.rpartition(".")[0] + suffix: write(texts) for name, texts in groups.items()}
    return texts | dict.fromkeys(groups, image_bytes())


def coco(groups):
    images = [{"id": 1000 + number, "file_name": name} for number, name in enumerate(groups)]
    notes = [
        {"image_id": each["id"], "caption": text} for each in images for text in groups[each["file_name"]]
    ]
    return {"info": {"description": "A set of pictures"}, "images": images, "annotations": notes}


def label_studio_task(name, **fields):
    results = [
        {"from_name": field, "type": "textarea", "value": {"text": texts}} for field, texts in fields.items()
    ]
    return {
        "id": 1,
        "annotations": [{"result": results}],
        "data": {"captioning": f"/data/upload/1/0a1b2c3d-{name}"},
    }


def karpathy(groups, split="test"):
    return {
        "dataset": "flickr8k",
        "images": [
            {"filename": name, "split": split, "sentences": [{"raw": t, "tokens": t.split()} for t in texts]}
            for name, texts in groups.items()
        ],
    }


HEADER = ("Image", "Caption")

# Each takes the captions by image name, and returns a file's content, or a dict of files for a folder.
SHAPES = {
    "plain.csv": lambda groups: frame(groups).to_csv(),
    "titled.csv": lambda groups: delimited([["My captions"], [], HEADER, *pairs(groups), ["", ""]], ";"),
    "windows.csv": lambda groups: delimited([HEADER, *pairs(groups)], encoding="cp1252"),
    "unicode.txt": lambda groups: delimited([HEADER, *pairs(groups)], "\t", "utf-16"),
    "open_clip.csv": lambda groups: delimited([("filepath", "title"), *pairs(groups)], "\t"),
    "headerless.csv": lambda groups: delimited(pairs(groups)),
    "headerless.tsv": lambda groups: delimited([pair[::-1] for pair in pairs(groups)], "\t"),
    "spaced.txt": lambda groups: "".join(f"{name} {text}\n" for name, text in pairs(groups)),
    "spaced_header.txt": lambda groups: "".join(
        f"{name} {text}\n" for name, text in [HEADER, *pairs(groups)]
    ),
    "flickr.token": lambda groups: "".join(f"{name}#0\t{text}\n" for name, text in pairs(groups)),
    "fenced.md": lambda groups: f"Here you are:\n```csv\n{frame(groups).to_csv(index=False)}```\n",
    "python_lists.csv": lambda groups: listed(groups).to_csv(index=False),
    "numpy_lists.csv": lambda groups: listed(groups, np.array).to_csv(index=False),
    "numpy_strings.csv": lambda groups: listed(groups, lambda texts: str(list(np.array(texts)))).to_csv(),
    "json_lists.tsv": lambda groups: listed(groups, json.dumps).to_csv(sep="\t"),
    "pipeline.csv": lambda groups: listed(
        groups, lambda texts: [{"generated_text": t} for t in texts]
    ).to_csv(),
    **{
        f"{orient}.json": lambda groups, orient=orient: frame(groups).to_json(orient=orient)
        for orient in ("records", "columns", "index", "split", "table", "values")
    },
    "indexed.json": lambda groups: listed(groups).set_index("image").to_json(),
    "lists.json": lambda groups: json.dumps(frame(groups).to_dict("list") | {"model": "mine"}),
    "lines.jsonl": lambda groups: listed(groups).to_json(orient="records", lines=True),
    "by_image.json": json.dumps,
    "wrapped.json": lambda groups: json.dumps(
        {"model": "m", "predictions": frame(groups).to_dict("records")}
    ),
    "wrapped_twice.json": lambda groups: json.dumps({"run": {"seed": 1, "found": groups}, "layers": ["a"]}),
    "coco.json": lambda groups: json.dumps(coco(groups)),
    "karpathy.json": lambda groups: json.dumps(karpathy(groups)),
    "label_studio.json": lambda groups: json.dumps([label_studio_task(n, said=t) for n, t in groups.items()]),
    "rows.parquet": lambda groups: frame(groups).to_parquet(),
    "lists.parquet": lambda groups: listed(groups).assign(jpg=image_bytes()).to_parquet(),
    "book.xlsx": lambda groups: workbook(
        Notes=[["Made in May"]], Data=[["Title"], [], HEADER, *pairs(groups)]
    ),
    "headerless.xlsx": lambda groups: workbook(Sheet1=pairs(groups)),
    "json_sidecars": lambda groups: sidecars(groups, ".json", lambda texts: json.dumps({"captions": texts})),
    "shard.tar": lambda groups: tar(sidecars(groups, ".json", lambda texts: json.dumps({"captions": texts}))),
}
# These hold one caption for each image.
SIDECAR_SHAPES = {
    "txt_sidecars": lambda groups: sidecars(groups, ".txt", "".join),
    "caption_sidecars": lambda groups: sidecars(groups, ".caption", "".join),
    "texts.tar.gz": lambda groups: tar(sidecars(groups, ".txt", "".join), "w:gz"),
}


def write(path, content):
    """Write text, bytes, or a dict of those as a folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        for name, inner in content.items():
            write(path / name, inner)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
