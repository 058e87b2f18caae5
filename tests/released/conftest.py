import shutil
from pathlib import Path

import datasets
import pytest
from huggingface_hub import constants

V1 = Path(__file__).with_name("v1")


@pytest.fixture(scope="session")
def unpacked_v1(tmp_path_factory):
    """v1/, with a folder in place of each archive."""
    folder = tmp_path_factory.mktemp("v1")
    shutil.copytree(V1, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.zip"))
    for archive in V1.glob("*.zip"):
        shutil.unpack_archive(archive, folder / archive.stem)
    return folder


@pytest.fixture
def v1(unpacked_v1, tmp_path, monkeypatch):
    """Work offline, in a fresh copy of v1/. Its `hub` is the Hugging Face cache, with the tiny backbones."""
    folder = shutil.copytree(unpacked_v1, tmp_path.resolve() / "v1")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    for config in (constants, datasets.config):
        monkeypatch.setattr(config, "HF_HUB_OFFLINE", True)
    return folder
