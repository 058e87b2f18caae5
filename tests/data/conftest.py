import datasets
import pytest

import imagination_captioning  # noqa: F401


@pytest.fixture(autouse=True)
def own_datasets_cache(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", cache)
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", cache / "downloads")
    monkeypatch.setenv("HF_DATASETS_CACHE", str(cache))


@pytest.fixture
def load_rows():
    """Every row of a dataset with its split, and the image as its path."""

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
