import json
import shutil
import weakref

import evaluate
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from transformers import AutoModel, PreTrainedTokenizerFast
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from imagination_captioning.backbones.caption_features import (
    END,
    PREDICATE,
    SUBJECT,
    plain_caption,
    token_roles,
)
from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.metrics.clipscore import clipscore
from imagination_captioning.metrics.cscorer import Scorer, cscorer
from imagination_captioning.pictures.images import ImageError

SIMILE = "The large red cat looks like a cloud in the river."
CAPTIONS = [SIMILE, "A dog", "The large red sky looks like a"]


@pytest.fixture(scope="module")
def scorer(tiny_scorer):
    return Scorer(tiny_scorer)


@pytest.fixture
def images(colours):
    return [str(colours / f"test-{thing}.png") for thing in ("cat", "dog", "sky")]


def test_the_score_is_the_papers_formula_through_the_stored_map(tiny_scorer, images, tmp_path):
    folder = shutil.copytree(tiny_scorer, tmp_path / "scorer")
    config = json.loads((folder / "config.json").read_text()) | {"gamma": 0.05}  # the fitted one may be 0
    (folder / "config.json").write_text(json.dumps(config))
    result = evaluate.load("cscorer").compute(predictions=CAPTIONS, images=images, model=folder)
    subject, predicate, penalty = (np.array(result[part]) for part in ("subject", "predicate", "penalty"))
    raw = (subject + predicate) / 2 - config["gamma"] * penalty
    scores = 1 / (1 + np.exp(-config["score_slope"] * (raw - config["score_midpoint"])))
    assert result["raw"] == pytest.approx(raw)
    assert result["scores"] == pytest.approx(scores)
    assert result["cscorer"] == pytest.approx(scores.mean())
    assert penalty.min() > 0


def test_case_spacing_and_the_final_stop_move_nothing(scorer, images):
    spellings = [SIMILE, SIMILE.upper(), SIMILE.lower()[:-1], f"  {SIMILE[:-1]} .\n"]
    assert len({scorer([caption], images[:1])["cscorer"] for caption in spellings}) == 1


@given(st.text())
def test_a_final_stop_and_ascii_case_never_reach_the_encoder(caption):
    shouted = "".join(char.upper() if char.isascii() else char for char in caption)
    assert plain_caption(shouted + ".") == plain_caption(caption)


def test_the_keyword_opens_the_predicate_and_a_literal_caption_is_both_halves():
    offsets = [(0, 1), (1, 5), (5, 11), (11, 16), (16, 21), (0, 0)]
    assert token_roles("a cat looks like snow", offsets).tolist() == [*[SUBJECT] * 2, *[PREDICATE] * 3, END]
    assert token_roles("a cat walks over snow", offsets).tolist() == [*[SUBJECT | PREDICATE] * 5, END]


def test_a_score_does_not_depend_on_its_batch(scorer, images):
    alone = [scorer([caption], [image])["raw"][0] for caption, image in zip(CAPTIONS, images, strict=True)]
    assert scorer(CAPTIONS, images)["raw"] == pytest.approx(alone, abs=1e-5)


def test_each_distinct_caption_and_image_is_encoded_once(scorer, images, monkeypatch):
    counts = {"read_texts": 0, "embed_images": 0}
    for name in counts:

        def counted(self, batch, name=name, encode=getattr(DualEncoder, name)):  # noqa: B008
            counts[name] += len(batch)
            return encode(self, batch)

        monkeypatch.setattr(DualEncoder, name, counted)
    copies = [*images, *map(Image.open, images), *(np.array(Image.open(path)) for path in images)]
    result = scorer([*CAPTIONS, *CAPTIONS, *map(str.upper, CAPTIONS)], copies)
    assert counts == {"read_texts": 3, "embed_images": 3}
    assert result["scores"] == result["scores"][:3] * 3


@pytest.mark.parametrize("name", ["cscorer", "clipscore"])
def test_images_are_let_go_as_they_are_read(name, tiny_scorer, tiny_siglip):
    alive, most = weakref.WeakValueDictionary(), []

    def stream():
        for shade in range(60):
            alive[shade] = image = Image.new("RGB", (20, 20), (shade, 0, 0))
            most.append(len(alive))
            yield image

    model = tiny_scorer if name == "cscorer" else tiny_siglip.name
    result = evaluate.load(name).compute(predictions=["A cat"] * 60, images=stream(), model=model)
    assert len(result["scores"]) == 60
    assert max(most) <= 3


def test_add_add_batch_and_combine_agree_with_one_call(scorer, tiny_scorer, tiny_siglip, images):
    metric = evaluate.load("cscorer", model=tiny_scorer)
    metric.add(prediction=CAPTIONS[0], image=images[0])
    metric.add_batch(predictions=CAPTIONS[1:], images=images[1:])
    expected = scorer(CAPTIONS, images)
    assert metric.compute()["scores"] == pytest.approx(expected["scores"], abs=1e-4)

    both = evaluate.combine([metric, evaluate.load("clipscore", tiny_siglip.name), "caption_anomalies"])
    result = both.compute(predictions=CAPTIONS, images=images)
    assert result["cscorer"] == pytest.approx(expected["cscorer"])
    assert result["clipscore"] == clipscore(CAPTIONS, images, model=tiny_siglip.name)["clipscore"]


def test_a_caption_with_no_words_scores_nothing(scorer, images):
    assert scorer(["", " ...", "?"], images)["scores"] == [0, 0, 0]


def test_a_long_caption_is_cut_with_a_warning(scorer, images):
    with pytest.warns(UserWarning, match="1 of 2 captions were cut"):
        assert 0 <= scorer(["cat " * 400, "A cat"], images[:2])["cscorer"] <= 1


def test_a_bad_image_raises_or_on_request_is_left_out(scorer, tiny_scorer, images, tmp_path):
    (tmp_path / "bad.png").write_text("no picture")
    images = [images[0], tmp_path / "bad.png"]
    with pytest.raises(ImageError, match=r"bad\.png"):
        scorer(CAPTIONS[:2], images)
    with pytest.warns(UserWarning, match=r"bad\.png"):
        result = cscorer(CAPTIONS[:2], images, model=tiny_scorer, on_error="warn")
    assert result["scores"] == [result["cscorer"], None]


@pytest.mark.parametrize(
    ("predictions", "images", "message"),
    [
        (["A cat"], [], "1 predictions but 0 images"),
        (["A cat"], "cat.png", "images should be a list"),
        (["A cat"], None, "images should be a list"),
        ([], [], "predictions is empty"),
    ],
)
def test_inputs_that_do_not_pair_up_are_refused(scorer, predictions, images, message):
    with pytest.raises(ValueError, match=message):
        scorer(predictions, images)


def test_a_damaged_or_later_scorer_is_refused(tiny_scorer, tmp_path):
    shutil.copytree(tiny_scorer, tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(ValueError, match=r"model\.safetensors: damaged"):
        Scorer(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(ValueError, match="needs a newer"):
        Scorer(tmp_path)


def test_a_captioner_scores_as_its_selector_does(tiny_checkpoint, tiny_pipeline, images):
    (caption,) = tiny_pipeline(images[0])
    result = cscorer([caption["imaginative"]], images[:1], model=tiny_checkpoint)
    assert result["cscorer"] == pytest.approx(caption["score"], abs=1e-4)


@pytest.mark.parametrize("kind", ["tiny_siglip", "tiny_clip"])
def test_clipscore_is_the_published_formula_on_stock_transformers(kind, request, images, tmp_path):
    folder = shutil.copytree(request.getfixturevalue(kind).name, tmp_path / kind)
    model, tokenizer = AutoModel.from_pretrained(folder), PreTrainedTokenizerFast.from_pretrained(folder)
    texts = [f"a photo depicts {thing}" for thing in ("a cat", "sheep", "the red river", "two flowers")]
    pixels = AutoImageProcessor.from_pretrained(folder)(
        [Image.open(path) for path in images], return_tensors="pt"
    )
    ids = tokenizer(texts, padding="max_length", max_length=256, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        output = model(input_ids=ids, **pixels)
        if (output.image_embeds @ output.text_embeds[0]).max() <= 0:  # random weights: every score would be 0
            for weight in (
                model.text_projection if kind == "tiny_clip" else model.text_model.head
            ).parameters():
                weight.neg_()
            model.save_pretrained(folder)
            output = model(input_ids=ids, **pixels)
    own = (2.5 * output.image_embeds @ output.text_embeds[0]).clamp(min=0)
    nearest = (output.text_embeds[1:] @ output.text_embeds[0]).max()

    references = [["Sheep.", "The red river", "Two flowers"]] * 3
    result = clipscore(["A cat"] * 3, images, references, model=folder)
    assert own.max() > 0
    assert result["scores"] == pytest.approx(own.tolist(), abs=1e-5)
    assert result["refclipscores"] == pytest.approx((2 * own * nearest / (own + nearest)).tolist(), abs=1e-5)
    assert clipscore(["A cat"], images[:1], model=folder)["refclipscore"] is None
