import csv

import datasets
import pytest
from PIL import Image

import imagination_captioning  # noqa: F401


@pytest.fixture(autouse=True)
def own_datasets_cache(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", cache)
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", cache / "downloads")
    monkeypatch.setenv("HF_DATASETS_CACHE", str(cache))


@pytest.fixture
def lay_out(tmp_path):
    """Write {name: content} under a folder. Content is text, a table's rows, or a picture's grey level."""

    def write(files, under=""):
        for name, content in files.items():
            path = tmp_path / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                Image.new("RGB", (8, 8), (content,) * 3).save(path)
            elif isinstance(content, str):
                path.write_text(content, encoding="utf-8")
            else:
                with path.open("w", encoding="utf-8", newline="") as file:
                    csv.writer(file).writerows(content)
        return tmp_path / under

    return write


@pytest.fixture
def load_rows():
    """Every row of a dataset with its split, and the picture as its path."""

    def load(config, data_dir=None, dataset="idc-i", **options):
        if dataset == "idc-i":
            options.setdefault("captions", "all")
        splits = datasets.load_dataset(dataset, config, data_dir=data_dir, **options)
        return [
            {**row, "split": split, "image": row["image"] and row["image"]["path"]}
            for split, rows in splits.cast_column("image", datasets.Image(decode=False)).items()
            for row in rows.to_list()
        ]

    return load
