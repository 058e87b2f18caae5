import json
import shutil
import subprocess

import pytest
import torch
import yaml
from caption_rules import assert_sound_result
from huggingface_hub import ModelCard
from interruptions import Steps, Stopped
from launchers import TWO_RANKS
from safetensors.torch import load_file, save_file
from scorer_data import THINGS
from transformers import pipeline
from typer.testing import CliRunner

from imagination_captioning.backbones.patches import PatchEncoder
from imagination_captioning.backbones.progress import untracked
from imagination_captioning.backbones.trunk import TrunkEncoder
from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning.scoring.configuration import ScorerConfig
from imagination_captioning.training.train_captioner import CaptionerSettings, train_captioner
from imagination_captioning_cli.main import app


@pytest.fixture
def train(captioner_settings, tmp_path):
    def run(name="out", track=untracked, **changes):
        settings = CaptionerSettings.resolve(output=tmp_path / name, **captioner_settings | changes)
        return train_captioner(settings, track=track)

    return run


@pytest.fixture
def config_file(captioner_settings, tmp_path):
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(captioner_settings))
    return str(tmp_path / "run.yaml")


@pytest.fixture(scope="module")
def twice_validated(colours, tmp_path_factory):
    """`colours` with a copy of each validation image, since a threshold is fitted only on 20 or more."""
    folder = shutil.copytree(colours, tmp_path_factory.mktemp("data") / "colours")
    for file in list(folder.glob("validation-*.png")):
        shutil.copy(file, folder / f"second-{file.name}")
    rows = (folder / "captions.csv").read_text().splitlines(keepends=True)
    copies = [f"second-{row}" for row in rows if row.startswith("validation-")]
    (folder / "captions.csv").write_text("".join(rows + copies))
    return f"custom:{folder}"


def load(folder):
    return pipeline("imagination-captioning", model=str(folder), dtype="float32", device="cpu")


def weights(folder):
    return load_file(folder / "model.safetensors")


def only_captions_with(word, colours, folder):
    shutil.copytree(colours, folder)
    header, *rows = (folder / "captions.csv").read_text().splitlines()
    (folder / "captions.csv").write_text("\n".join([header, *(row for row in rows if word in row)]))
    return [f"custom:{folder}"]


def test_it_learns_both_styles_and_which_image_gets_which(tiny_captioner, colours):
    results = load(tiny_captioner)([colours / f"test-{thing}.png" for thing in THINGS], guidance=0)
    pairs = list(zip(THINGS, results, strict=True))
    for (result,) in results:
        assert_sound_result(result)
    assert sum(result["literal"] == f"A {thing} is in the red sky." for thing, (result,) in pairs) >= 6
    assert sum(thing in result["simile"]["subject"] for thing, (result,) in pairs) >= 6


def test_a_new_projector_is_tuned_and_an_inherited_one_only_on_request(train, tmp_path):
    def projector(name, **changes):
        train(name, max_steps=2, **changes)
        return weights(tmp_path / name)["projector.weight"]

    with pytest.warns(UserWarning, match="fitted on 10 images"):
        fitted, tuned = projector("fitted", projector_learning_rate=0), projector("tuned")
    assert not torch.equal(fitted, tuned)
    further = {"start_from": str(tmp_path / "fitted"), "trunk": None}
    assert torch.equal(projector("kept", **further), fitted)
    assert not torch.equal(projector("changed", **further, projector_learning_rate=0.01), fitted)


def test_the_average_image_is_that_of_the_tuned_projector(train, colours, tmp_path):
    train(projector_learning_rate=0.05)
    model = load(tmp_path / "out").model
    pixels = torch.stack([model.prepare(path).trunk for path in colours.glob("train-*.png")])
    average = model.image_encoder.encode(pixels).mean(0)
    torch.testing.assert_close(model.average_picture.data, average, atol=0.01, rtol=0.01)


def test_two_encoders_can_still_be_trained_and_stay_in_format_1(train, tiny_captioner, colours, tmp_path):
    train("two", encoders=2, max_steps=1)
    train(start_from=str(tmp_path / "two"), trunk=None, max_steps=1)
    captioner = load(tmp_path / "out")
    assert isinstance(captioner.model.image_encoder, TrunkEncoder)
    assert_sound_result(captioner(colours / "test-cat.png")[0])
    assert [each.model.config.format_version for each in (captioner, load(tiny_captioner))] == [1, 2]


def test_a_scorer_on_another_backbone_leaves_the_projector_its_own(
    train, tiny_captioner, tiny_clip, colours, tmp_path
):
    ScorerConfig(dual_encoder=tiny_clip.name, heads=0).save_pretrained(tmp_path / "clip")
    save_file({}, tmp_path / "clip/model.safetensors")
    scorer, image = str(tmp_path / "clip"), colours / "test-cat.png"
    train(start_from=str(tiny_captioner), trunk=None, scorer=scorer, learning_rate=0, max_steps=1)
    (before,), (after,) = (load(each)(image, num_candidates=1) for each in (tiny_captioner, tmp_path / "out"))
    assert (after["literal"], after["imaginative"]) == (before["literal"], before["imaginative"])
    scored = cscorer([after["imaginative"]], [image], model=scorer)
    assert scored["cscorer"] == pytest.approx(after["score"], abs=1e-4)


def test_a_caption_trains_only_its_own_decoder(train, tiny_captioner, colours, tmp_path):
    data = only_captions_with("looks like", colours, tmp_path / "similes")
    with pytest.warns(UserWarning, match="the literal decoder stays as it was"):
        train(data=data, start_from=str(tiny_captioner), trunk=None, scorer=None)
    before, after = (load(folder).model for folder in (tiny_captioner, tmp_path / "out"))
    inputs = before.prepare(colours / "test-cat.png").trunk[None], torch.tensor([[40, 300, 280]])
    assert torch.equal(before(*inputs, "literal").logits, after(*inputs, "literal").logits)
    assert not torch.allclose(before(*inputs, "imaginative").logits, after(*inputs, "imaginative").logits)


def test_the_checkpoint_holds_its_scorer(tiny_captioner, tiny_scorer, colours):
    image = colours / "test-cat.png"
    (result,) = load(tiny_captioner)(image)
    for model in (tiny_scorer, tiny_captioner):
        scored = cscorer([result["imaginative"]], [image], model=model)
        assert scored["cscorer"] == pytest.approx(result["score"], abs=1e-4)


def test_another_scorer_can_replace_it(train, tiny_captioner, tiny_checkpoint, colours, tmp_path):
    train(start_from=str(tiny_captioner), trunk=None, scorer=tiny_checkpoint, learning_rate=0, max_steps=1)
    decoders = {name: each for name, each in weights(tiny_captioner).items() if not name.startswith("heads")}
    torch.testing.assert_close(weights(tmp_path / "out"), decoders, rtol=0, atol=0)
    (result,) = load(tmp_path / "out")(colours / "test-cat.png")
    scored = cscorer([result["imaginative"]], [colours / "test-cat.png"], model=tiny_checkpoint)
    assert scored["cscorer"] == pytest.approx(result["score"], abs=1e-4)


@pytest.mark.usefixtures("cpu_with_bfloat16")
def test_the_threshold_gives_the_simile_to_the_share_asked_for(train, twice_validated, colours, tmp_path):
    train(data=[twice_validated], simile_share=0.3, cache=tmp_path / "cache")
    results = load(tmp_path / "out")(sorted(colours.glob("validation-*.png")))
    assert 2 <= sum(result["style"] == "imaginative" for (result,) in results) <= 4


def test_a_run_is_not_replaced_by_one_that_lacks_its_optional_setting(train):
    train(generators=1, max_steps=1)
    with pytest.raises(FileExistsError, match="differs in generators"):
        train(max_steps=1)


def test_a_checkpoint_avoids_its_own_words_and_a_fine_tune_does_not_inherit_them(
    tiny_captioner, captioner_settings, colours, tmp_path
):
    def comparison(model):
        (result,) = load(model)(colours / "test-cat.png", num_candidates=1, guidance=0)
        return result["simile"]["comparison"].split()

    word = comparison(tiny_captioner)[1]
    config = shutil.copytree(tiny_captioner, tmp_path / "start") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"avoided_words": {"fillers": [word]}}))
    assert word not in comparison(config.parent)

    settings = {name: value for name, value in captioner_settings.items() if name != "trunk"}
    own = {"start_from": config.parent, "output": tmp_path / "tuned", "max_steps": 1, "learning_rate": 0}
    train_captioner(CaptionerSettings.resolve(**settings | own))
    assert word in comparison(tmp_path / "tuned")


def test_too_few_images_leave_the_threshold_alone(tiny_captioner):
    assert json.loads((tiny_captioner / "config.json").read_text())["threshold"] == 0.5


def test_the_card_counts_the_captions_and_names_no_folder(tiny_captioner, colours):
    card = ModelCard.load(tiny_captioner / "README.md")
    assert "| literal | 10 |" in card.text
    assert "| imaginative | 20 |" in card.text
    assert str(colours.parent) not in card.content


def test_a_stopped_run_resumes_to_the_same_weights_and_encodes_nothing(train, tmp_path, monkeypatch):
    whole, resumed = train("whole"), Steps()
    for encoder in (TrunkEncoder, PatchEncoder):
        monkeypatch.delattr(encoder, "encode")
    with pytest.raises(Stopped):
        train(track=Steps(stop_at=5), save_every=4)
    assert train(track=resumed) == whole
    assert resumed.begun == [4, 5]
    torch.testing.assert_close(weights(tmp_path / "out"), weights(tmp_path / "whole"), rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.lengthy
def test_two_ranks_learn_what_one_does(train, config_file, twice_validated, tmp_path):
    launch = [*TWO_RANKS, "-m", "imagination_captioning_cli"]
    flags = [
        "--config",
        config_file,
        "--data",
        twice_validated,
        "--learning-rate",
        "0.001",
        "--json",
        "-o",
        tmp_path / "two",
    ]
    run = subprocess.run([*launch, "train", "captioner", *flags], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr

    alone, two = train("one", data=[twice_validated], learning_rate=0.001)[-1], json.loads(run.stdout)
    for name in ("loss", "merit"):
        assert two[name] == pytest.approx(alone[name], rel=1e-2)
    assert two["similes/custom"] == pytest.approx(0.6, abs=0.11)
    assert json.loads((tmp_path / "two/config.json").read_text())["threshold"] == two["threshold"]


def test_a_bad_image_is_skipped(train, colours, tmp_path):
    shutil.copytree(colours, tmp_path / "data")
    (tmp_path / "data/train-cat.png").write_bytes(b"not a picture")
    with pytest.warns(UserWarning, match=r"skipped .*train-cat\.png"):
        train(data=[f"custom:{tmp_path / 'data'}"], max_steps=1)
    assert "On 9 images" in (tmp_path / "out/README.md").read_text()


def test_a_run_needs_adapters_to_go_on_from_and_a_folder_of_its_own(train, tiny_checkpoint, tiny_captioner):
    with pytest.raises(ValueError, match="no adapters to go on from"):
        train(start_from=tiny_checkpoint, trunk=None)
    settings = CaptionerSettings.resolve(start_from=str(tiny_captioner), output=tiny_captioner)
    with pytest.raises(ValueError, match="cannot write over"):
        train_captioner(settings, overwrite=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--preset", "zero-shot"], "nothing to train"),
        (["--preset", "best"], "preset must be one of"),
        (["--preset", "artemis"], "give --from artemis"),
        (["--encoders", "3"], "encoders must be"),
        (["--simile-share", "60"], "simile_share must be"),
        (["--from", "default"], "trunk cannot be set"),
        (["--data", "vivid"], "vivid: no pictures found"),
    ],
)
def test_bad_settings_get_one_line(config_file, tmp_path, flags, message):
    result = CliRunner().invoke(app, ["train", "captioner", "--config", config_file, "-o", tmp_path, *flags])
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
