import shutil
from types import SimpleNamespace

import pytest
from card_rules import card_errors
from commands import error_of, succeeds
from mock_hub import Repository
from PIL import Image

from imagination_captioning import preset
from imagination_captioning.hub import METRICS
from imagination_captioning.publishing import spaces

MODEL = "--model", "zero-shot"


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    """huggingface_hub waits for 23 s in all between its tries."""
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: None))


@pytest.fixture
def small_wheel(monkeypatch):
    monkeypatch.setattr(spaces, "write_wheel", lambda folder: (folder / spaces.WHEEL_NAME).write_text("zip"))


@pytest.fixture
def flickr(tmp_path):
    folder = tmp_path / "data" / "flickr8k"
    folder.mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(folder / "1_a.jpg")
    (folder / "Flickr8k.token.txt").write_text("1_a.jpg#0\tThe sky looks like ink .\n")
    return folder


def test_a_push_is_private_and_holds_the_export_and_nothing_else(mock_hub, tmp_path):
    (tmp_path / "secret.env").write_text("mine")
    result = succeeds("export", "model", tmp_path, *MODEL, "--push", "ada/similes")
    repository = mock_hub.repositories["models/ada/similes"]
    assert result.stdout.splitlines()[-1] == f"{mock_hub.address}/ada/similes"
    assert (repository.private, repository.commits) == (True, 1)
    assert b'model="ada/similes"' in repository.files.pop("README.md")
    kept_back = {"secret.env", "README.md"}
    exported = {file.name: file.read_bytes() for file in tmp_path.iterdir() if file.name not in kept_back}
    assert repository.files == exported | {".gitattributes": b""}


def test_a_space_can_be_public(mock_hub, small_wheel, tmp_path):
    succeeds("export", "space", tmp_path, "--push", "ada/demo", "--public")
    repository = mock_hub.repositories["spaces/ada/demo"]
    assert (repository.private, repository.sdk) == (False, "gradio")
    assert {"app.py", spaces.WHEEL_NAME} <= repository.files.keys()


@pytest.mark.parametrize(("target", "pushed"), [("ada/diversity", ["diversity"]), ("ada", METRICS)])
def test_a_metric_goes_to_the_space_of_its_name(mock_hub, small_wheel, tmp_path, target, pushed):
    succeeds("export", "metric", tmp_path, "--push", target)
    assert list(mock_hub.repositories) == [f"spaces/ada/{name}" for name in pushed]
    assert all(f"{name}.py" in mock_hub.repositories[f"spaces/ada/{name}"].files for name in pushed)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["model", "--push", "similes"], "takes OWNER/NAME"),
        (["model", "--push", ""], "takes OWNER/NAME"),
        (["space", "--push", "ada/my demo"], "ada/my demo"),
        (["metric", "--push", "ada/metrics"], "only in a Space of its name"),
        (["metric", "--public"], "--public goes with --push"),
    ],
)
def test_a_slip_is_named_before_any_work(mock_hub, tmp_path, arguments, cause):
    assert cause in error_of("export", *arguments, tmp_path / "out")
    assert not mock_hub.requests and not list(tmp_path.iterdir())


def test_a_refused_token_is_named_and_not_shown(mock_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    line = error_of("export", "model", tmp_path, *MODEL, "--push", "ada/similes")
    assert "ada/similes: the Hub refused the token (401)" in line and "hf_expired" not in line
    assert not mock_hub.repositories and (tmp_path / "model.safetensors").exists()


@pytest.mark.parametrize("kind", ["model", "space"])
@pytest.mark.parametrize("cut", ["/objects/new", "/commit/"])
def test_a_cut_upload_commits_nothing_and_the_same_command_finishes_it(
    mock_hub, small_wheel, tmp_path, kind, cut
):
    command = "export", kind, tmp_path, *MODEL, "--push", "ada/similes"
    mock_hub.cuts = cut
    assert "the upload was cut off" in error_of(*command)
    repository = mock_hub.repositories[f"{kind}s/ada/similes"]
    assert repository.commits == 0
    mock_hub.cuts = None
    succeeds(*command)
    assert repository.commits == 1 and "requirements.txt" in repository.files


@pytest.mark.parametrize(
    ("existing", "flag"),
    [
        (Repository(private=False), "--public"),
        (Repository(private=True, files={"README.md": b"mine"}), "--overwrite"),
    ],
)
def test_a_public_or_filled_repository_is_written_to_only_when_asked(mock_hub, tmp_path, existing, flag):
    mock_hub.repositories["models/ada/similes"] = existing
    command = "export", "model", tmp_path, *MODEL, "--push", "ada/similes"
    assert flag in error_of(*command)
    assert existing.commits == 0
    succeeds(*command, flag)
    assert existing.commits == 1


def test_a_private_repository_is_not_made_public(mock_hub, tmp_path):
    mock_hub.repositories["models/ada/similes"] = Repository(private=True)
    result = succeeds("export", "model", tmp_path, *MODEL, "--push", "ada/similes", "--public")
    assert "stays private" in result.stderr


def test_a_replaced_dataset_leaves_no_old_shards_here_or_there(mock_hub, tmp_path):
    command = "export", "dataset", tmp_path, "--push", "ada/idc-ii"
    succeeds(*command)
    files = mock_hub.repositories["datasets/ada/idc-ii"].files
    old = {name for name in files if name.endswith(".parquet")}
    succeeds(*command, "--fakes", "hard", "--overwrite")
    new = {name for name in files if name.endswith(".parquet")}
    assert len(new) == 3 and new.isdisjoint(old)
    assert new == {f"sample/{file.name}" for file in tmp_path.glob("sample/*")}


@pytest.mark.parametrize("config", ["flickr8k", "all"])
def test_flickr_is_pushed_only_by_one_who_has_the_right(mock_hub, flickr, tmp_path, config):
    data = f"{config}:{flickr if config == 'flickr8k' else flickr.parent}"
    command = "export", "dataset", tmp_path / "out", "--dataset", "idc-i", "--data", data
    line = error_of(*command, "--push", "ada/idc-i")
    assert "Flickr8k" in line and "--have-rights" in line and not mock_hub.requests
    succeeds(*command)
    succeeds(*command, "--push", "ada/idc-i", "--have-rights")
    assert mock_hub.repositories["datasets/ada/idc-i"].commits == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("dataset", "--dataset", "idc-i"),
        ("dataset", "--dataset", "idc-ii"),
        *(("model", "--model", name) for name in ("default", "artemis", "cscorer")),
    ],
    ids=lambda arguments: arguments[-1],
)
def test_the_hub_accepts_each_card(mock_hub, tmp_path, arguments):
    succeeds("export", *arguments, tmp_path, "--push", "ada/work")
    assert "/api/validate-yaml" in mock_hub.requests
    assert mock_hub.repositories[f"{arguments[0]}s/ada/work"].commits == 1


@pytest.mark.parametrize("model", ["tiny_scorer", "tiny_judge", "tiny_captioner"])
def test_a_trained_models_card_is_valid(request, model):
    assert card_errors((request.getfixturevalue(model) / "README.md").read_text(), "model") == []


def test_a_card_that_the_hub_refuses_is_named_with_its_field(mock_hub, tmp_path):
    mine = shutil.copytree(preset("zero-shot"), tmp_path / "mine")
    (mine / "README.md").write_text("---\nlicense: other\nlicense_link: README.md\n---\n# Mine\n")
    line = error_of("export", "model", tmp_path / "out", "--model", mine, "--push", "ada/similes")
    assert "README.md" in line and '"license_link"' in line
    assert mock_hub.repositories["models/ada/similes"].commits == 0


@pytest.mark.parametrize("kind", ["space", "metric"])
def test_a_free_account_is_told_why_it_gets_no_space(mock_hub, small_wheel, tmp_path, kind):
    mock_hub.has_paid_plan = False
    command = "export", kind, tmp_path, "--push", "ada/diversity"
    assert "a Gradio Space only on a paid plan (402)" in error_of(*command)
    existing = mock_hub.repositories["spaces/ada/diversity"] = Repository(private=True, sdk="gradio")
    succeeds(*command)
    assert existing.commits == 1
