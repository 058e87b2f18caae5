import pytest
import torch

from imagination_captioning import sample_pictures
from imagination_captioning.backbones.dual_encoder import DualEncoder
from imagination_captioning.backbones.progress import untracked
from imagination_captioning.features.scorer_features import ScorerFeatures
from imagination_captioning.loading import load_scorer_heads
from imagination_captioning.pictures.images import load_image
from imagination_captioning.scoring.cosine import CosineJudge
from imagination_captioning.scoring.cscorer import CScorerJudge

IMAGES = list(map(str, sample_pictures()[:3]))
CAPTIONS = [["A red cat.", "...", "a red cat", "The sky looks like a river."], [], ["A red cat."]]


@pytest.fixture(scope="module")
def encoder(tiny_siglip):
    return DualEncoder.load(tiny_siglip)


@pytest.fixture(scope="module")
def pixels(encoder):
    return torch.stack([encoder.prepare(load_image(image)) for image in IMAGES])


def test_each_caption_is_scored_against_its_own_image_and_one_with_no_words_gets_0(encoder, pixels):
    judge = CosineJudge(encoder, midpoint=0.1, slope=3)
    images = encoder.embed_images(pixels)
    cat, sky = (each.embedding for each in encoder.read_texts(["a red cat", "the sky looks like a river"]))

    def expected(image, caption):
        return pytest.approx(float(torch.sigmoid(3 * (images[image] @ caption - 0.1))), abs=1e-5)

    assert judge.score(judge.prepare(pixels), CAPTIONS) == [
        [expected(0, cat), 0, expected(0, cat), expected(0, sky)],
        [],
        [expected(2, cat)],
    ]


def test_a_judge_scores_from_the_cache_as_from_the_encoder(
    encoder, pixels, tiny_siglip, tiny_scorer, tmp_path
):
    heads, features = (
        load_scorer_heads(str(tiny_scorer)),
        ScorerFeatures(tiny_siglip, tmp_path, "cpu", untracked),
    )
    features.encode_images(IMAGES)
    live, cached = CScorerJudge(encoder, heads), CScorerJudge(features, heads)
    expected = live.score(live.prepare(pixels), CAPTIONS)
    assert cached.score(cached.prepare(IMAGES), CAPTIONS) == [
        pytest.approx(own, abs=1e-3) for own in expected
    ]


def test_one_caption_can_meet_thousands_of_images(encoder):
    (caption,) = encoder.read_texts(["a cat"])
    cosines = torch.linspace(-1, 1, 2500)
    details = CosineJudge(encoder, 0, 1).details(
        ["a cat"] * 2500, lambda pair: cosines[pair] * caption.embedding, 8
    )
    torch.testing.assert_close(details["score"].float(), cosines.sigmoid())
