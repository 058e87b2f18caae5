import csv
import errno
import os
from functools import partial
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from hypothesis import settings
from judge_data import save_tables
from mock_hub import serve_hub
from PIL import Image
from scorer_data import save_custom_dataset
from tiny_backbones import (
    has_stock_image_processor,
    save_tiny_dual_encoder,
    save_tiny_sentence_encoder,
    save_tiny_trunk,
)
from transformers import pipeline

from imagination_captioning import ImaginationConfig, ImaginationModel
from imagination_captioning.backbones.backbone import Backbone
from imagination_captioning.training.train_aptness import AptnessSettings, train_aptness
from imagination_captioning.training.train_captioner import CaptionerSettings, train_captioner
from imagination_captioning.training.train_scorer import ScorerSettings, train_scorer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

# A test that uses one of these is marked slow.
SLOW_FIXTURES = {"shared_data", "browser", "demo", "recorded", "converged_scorer", "tiny_paper", "tiny_1gen"}


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.slow)


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that neither worker is left with one of them at the end."""
    items.sort(
        key=lambda item: (
            not item.path.name.startswith(("test_real_", "test_ray", "test_manual", "test_train_"))
        )
    )


def scorer_training(settings):
    return lambda folder: train_scorer(ScorerSettings.resolve(output=folder, **settings))


def captioner_training(settings):
    return lambda folder: train_captioner(CaptionerSettings.resolve(output=folder, **settings))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real paintings, photos and captions beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Returns a named folder that `fill` has filled. The workers share it, so no model is trained twice."""
    own = tmp_path_factory.getbasetemp()
    root = own if worker_id == "master" else own.parent

    def folder(name, fill=lambda folder: None):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                (root / name).mkdir(exist_ok=True)
                fill(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session")
def tiny_trunk(made_once):
    """A random Idefics3 that encodes an image as 4 tokens of width 32."""
    return Backbone(str(made_once("trunk", save_tiny_trunk)))


@pytest.fixture(scope="session")
def tiny_siglip(made_once):
    return Backbone(str(made_once("siglip", partial(save_tiny_dual_encoder, kind="siglip"))))


@pytest.fixture(scope="session")
def tiny_clip(made_once):
    return Backbone(str(made_once("clip", partial(save_tiny_dual_encoder, kind="clip"))))


@pytest.fixture(scope="session")
def tiny_sentences(made_once):
    return Backbone(str(made_once("sentences", save_tiny_sentence_encoder)))


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory, tiny_trunk, tiny_siglip):
    """The folder of a saved captioner on the tiny backbones."""
    config = ImaginationConfig(
        trunk=tiny_trunk.name,
        dual_encoder=tiny_siglip.name,
        picture_tokens=4,
        hidden_size=32,
        score_slope=4.0,
    )
    model = ImaginationModel(config)
    model.average_picture.normal_(generator=torch.Generator().manual_seed(0))
    folder = tmp_path_factory.mktemp("checkpoint")
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_pipeline(tiny_checkpoint):
    return pipeline("imagination-captioning", model=tiny_checkpoint, dtype="float32", device="cpu")


@pytest.fixture(scope="session")
def colours(made_once):
    """The folder of a small `custom` dataset."""
    return made_once("colours", save_custom_dataset)


@pytest.fixture(scope="session")
def tiny_settings(made_once, colours, tiny_siglip):
    """Settings for `imagine train scorer`, all but the output."""
    return {
        "data": [f"custom:{colours}"],
        "cache": str(made_once("features")),
        "dual_encoder": tiny_siglip.name,
        "hidden_size": 32,
        "batch_size": 16,
        "learning_rate": 0.01,
        "logit_scale": 20,
        "max_steps": 60,
        "validate_every": 20,
        "cpu": True,
    }


@pytest.fixture(scope="session")
def tiny_scorer(made_once, tiny_settings):
    """The folder of a scorer that was trained on `colours`."""
    return made_once("scorer", scorer_training(tiny_settings))


@pytest.fixture(scope="session")
def converged_scorer(made_once, tiny_settings):
    """Like `tiny_scorer`, but trained for as long as a random backbone needs to learn the fakes."""
    longer = {"max_steps": 300, "validate_every": 300, "dropout": 0.1}
    return made_once("converged", scorer_training(tiny_settings | longer))


@pytest.fixture(scope="session")
def captioner_settings(tiny_settings, tiny_trunk, tiny_scorer):
    """Settings for `imagine train captioner`, all but the output."""
    shared = {name: tiny_settings[name] for name in ("data", "cache", "cpu")}
    own = {"trunk": tiny_trunk.name, "scorer": str(tiny_scorer), "learning_rate": 0.02, "dtype": "float32"}
    return shared | own | {"max_steps": 6, "validate_every": 3}


@pytest.fixture(scope="session")
def tiny_captioner(made_once, captioner_settings):
    """The folder of a captioner that has learnt `colours` by heart."""
    longer = {"max_steps": 300, "validate_every": 300, "batch_size": 10, "rank": 16, "learning_rate": 0.01}
    return made_once("captioner", captioner_training(captioner_settings | longer))


@pytest.fixture(scope="session")
def judge_settings(made_once, tiny_settings, tiny_sentences):
    """Settings for `imagine train scorer --recipe aptness`, all but the output."""
    tables = made_once("tables", save_tables)
    return {name: tiny_settings[name] for name in ("data", "cache", "cpu", "dual_encoder")} | {
        "recipe": "aptness",
        "sentence_encoder": tiny_sentences.name,
        "grades": str(tables / "grades.csv"),
        "likenesses": str(tables / "likenesses.csv"),
        "max_steps": 60,
        "validate_every": 20,
    }


@pytest.fixture(scope="session")
def tiny_judge(made_once, judge_settings):
    """The folder of an aptness judge that has learnt which of its bank's likenesses are good."""
    return made_once(
        "judge", lambda folder: train_aptness(AptnessSettings.resolve(output=folder, **judge_settings))
    )


@pytest.fixture(scope="session")
def tiny_bank_captioner(made_once, captioner_settings, tiny_captioner, tiny_judge):
    """The folder of `tiny_captioner`, with `tiny_judge` and its bank."""
    shared = {name: captioner_settings[name] for name in ("data", "cache", "cpu", "dtype")}
    own = {"start_from": str(tiny_captioner), "scorer": str(tiny_judge), "max_steps": 1}
    return made_once("bank-captioner", captioner_training(shared | own))


@pytest.fixture(scope="session")
def paper_settings(captioner_settings, tiny_clip):
    """Settings for `imagine train captioner --preset paper`, all but the output."""
    own = {"preset": "paper", "trunk": tiny_clip.name, "width": 32, "layers": 2, "learning_rate": 0.005}
    return captioner_settings | own


@pytest.fixture(scope="session")
def tiny_paper(made_once, paper_settings):
    """The folder of a `paper` captioner that has learnt `colours` by heart."""
    longer = {"max_steps": 300, "validate_every": 300}
    return made_once("paper", captioner_training(paper_settings | longer))


@pytest.fixture(scope="session")
def tiny_1gen(made_once, paper_settings):
    """Like `tiny_paper`, with one decoder."""
    longer = {"max_steps": 300, "validate_every": 300, "generators": 1}
    return made_once("1gen", captioner_training(paper_settings | longer))


@pytest.fixture
def mock_hub(monkeypatch):
    """huggingface_hub, logged in to a Hub on loopback."""
    with serve_hub() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.address)
        files = f"{hub.address}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", hub.token)
        yield hub


@pytest.fixture
def cpu_with_bfloat16(monkeypatch):
    """The CPU claims to have bfloat16, so that "auto" chooses it. torch emulates it where it is missing."""
    capabilities = {**torch.cpu.get_capabilities(), "avx512_bf16": True}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)


@pytest.fixture
def lay_out(tmp_path):
    """Write {name: content} under a folder. Content is text, a table's rows, or an image's grey level."""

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
def read_only(monkeypatch):
    """Makes a folder refuse new files, as a read-only mount does. A mode would not stop root."""
    folders, open_descriptor = set(), os.open

    def refusing(path, flags, *arguments, **options):
        if flags & os.O_CREAT and Path(os.fsdecode(path)).resolve().parent in folders:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
        return open_descriptor(path, flags, *arguments, **options)

    monkeypatch.setattr(os, "open", refusing)
    return lambda folder: folders.add(Path(folder).resolve())


@pytest.fixture
def stock_smolvlm():
    if not has_stock_image_processor():
        pytest.skip("this version of transformers needs torchvision for SmolVLM's own processor")
