import base64
import io
import shutil
import socket

import datasets
import numpy as np
import pyarrow as pa
import pytest
from caption_rules import assert_sound, assert_sound_result
from loopback import serve
from PIL import Image
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from imagination_captioning import ImageError, sample_pictures

pytestmark = pytest.mark.filterwarnings("error")

IMAGES = sample_pictures()[:5]
IMAGE = IMAGES[0]


def texts(results):
    return [(result["literal"], result["imaginative"]) for result in results]


@pytest.fixture(scope="module")
def one_by_one(tiny_pipeline):
    found = [texts(tiny_pipeline(image)) for image in IMAGES]
    assert len(set(map(tuple, found))) == len(IMAGES)  # or a mix-up could not show
    return found


def test_an_image_gives_one_dict_with_the_documented_keys(tiny_pipeline):
    (result,) = tiny_pipeline(IMAGE)
    assert list(result) == ["generated_text", "style", "literal", "imaginative", "score", "simile", "reason"]
    assert_sound_result(result)


def test_only_the_pixels_matter(tiny_pipeline, tmp_path):
    with Image.open(IMAGE) as image, serve(tmp_path) as (site, _):
        image.save(tmp_path / "other.png")
        sources = [str(IMAGE), IMAGE.read_bytes(), image, np.asarray(image), f"{site}/other.png"]
        expected = tiny_pipeline(IMAGE, num_candidates=3)
        assert [tiny_pipeline(source, num_candidates=3) for source in sources] == [expected] * len(sources)


@pytest.mark.parametrize(
    "wrap",
    [
        io.BytesIO,
        pa.scalar,
        lambda data: pa.scalar({"bytes": data, "path": "elsewhere.jpg"}),
        lambda data: base64.b64encode(data).decode(),
        lambda data: "data:image/jpeg;base64," + base64.b64encode(data).decode(),
    ],
    ids=["BytesIO", "binary scalar", "struct scalar", "base64", "data URL"],
)
def test_encoded_bytes_are_one_image_in_any_wrapping(tiny_pipeline, one_by_one, wrap):
    image = wrap(IMAGE.read_bytes())
    assert texts(tiny_pipeline(image)) == one_by_one[0]
    assert list(map(texts, tiny_pipeline([image, image]))) == [one_by_one[0]] * 2


def test_an_open_file_is_one_image_and_stays_open(tiny_pipeline, one_by_one):
    with IMAGE.open("rb") as file:
        assert texts(tiny_pipeline(file)) == one_by_one[0]
        assert not file.closed


def test_the_images_may_be_given_by_name(tiny_pipeline, one_by_one):
    assert list(map(texts, tiny_pipeline(images=IMAGES, timeout=5))) == one_by_one
    assert texts(tiny_pipeline(images=IMAGE, timeout=None)) == one_by_one[0]
    with pytest.raises(TypeError, match="once"):
        tiny_pipeline(IMAGE, images=IMAGES)


def test_a_silent_server_is_given_up_on_after_the_timeout(tiny_pipeline):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ImageError, match="Timeout"):
        tiny_pipeline(f"http://127.0.0.1:{silent.getsockname()[1]}/a.jpg", timeout=0.05)


def rows(decode=True):
    table = datasets.Dataset.from_dict({"image": list(map(str, IMAGES))})
    return table.cast_column("image", datasets.Image(decode=decode))


@pytest.mark.parametrize(
    "many",
    [
        lambda: IMAGES,
        lambda: tuple(IMAGES),
        lambda: iter(IMAGES),
        lambda: (image for image in IMAGES),
        lambda: rows()["image"],
        lambda: rows(decode=False)["image"],
        lambda: KeyDataset(rows(), "image"),
        lambda: pa.array([image.read_bytes() for image in IMAGES]),
    ],
    ids=["list", "tuple", "iterator", "generator", "column", "undecoded column", "KeyDataset", "arrow"],
)
def test_many_images_give_a_list_each(tiny_pipeline, one_by_one, many):
    assert list(map(texts, tiny_pipeline(many(), batch_size=2))) == one_by_one


def test_no_images_give_an_empty_list(tiny_pipeline):
    assert tiny_pipeline([]) == []


def test_a_generator_is_read_a_batch_at_a_time(tiny_pipeline):
    images = iter(IMAGES)
    next(tiny_pipeline(images, batch_size=2))
    assert list(images) == IMAGES[2:]


@pytest.mark.parametrize("batch_size", [2, 5])
def test_samples_do_not_depend_on_the_batch(tiny_pipeline, batch_size):
    alone = [tiny_pipeline(image, num_return_sequences=3) for image in IMAGES]
    assert tiny_pipeline(IMAGES[::-1], num_return_sequences=3, batch_size=batch_size) == alone[::-1]


def test_the_simile_is_chosen_only_above_the_threshold(tiny_pipeline):
    score = tiny_pipeline(IMAGE)[0]["score"]
    assert tiny_pipeline(IMAGE, threshold=score)[0]["style"] == "literal"
    assert tiny_pipeline(IMAGE, threshold=score - 1e-6)[0]["style"] == "imaginative"


def test_a_forced_style_skips_the_other_decoder(tiny_pipeline):
    (both,) = tiny_pipeline(IMAGE)
    skipped = dict.fromkeys(["imaginative", "score", "simile"])
    assert tiny_pipeline(IMAGE, style="literal") == [
        both | {"generated_text": both["literal"], "style": "literal"} | skipped
    ]
    assert tiny_pipeline(IMAGE, style="imaginative", threshold=1) == [
        both | {"generated_text": both["imaginative"], "style": "imaginative", "literal": None}
    ]


def test_the_best_scored_candidate_is_kept(tiny_pipeline):
    ranked = tiny_pipeline(IMAGE, num_candidates=6, num_return_sequences=6)
    scores = [result["score"] for result in ranked]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > scores[-1]
    assert tiny_pipeline(IMAGE, num_candidates=6) == ranked[:1]


@pytest.mark.parametrize("change", [{"seed": 1}, {"guidance": 0}, {"max_new_tokens": 4}])
def test_each_parameter_has_an_effect(tiny_pipeline, change):
    usual = tiny_pipeline(IMAGE, num_return_sequences=3)
    assert texts(tiny_pipeline(IMAGE, num_return_sequences=3, **change)) != texts(usual)


@pytest.mark.parametrize(
    "subject", ["The clouds", "Her café <image>", "The sky looks like", "He stands as if"]
)
def test_a_simile_starts_from_the_subject(tiny_pipeline, subject):
    (result,) = tiny_pipeline(IMAGE, subject=subject)
    assert result["imaginative"].startswith(subject + " ")
    assert_sound(
        result["imaginative"].replace("café <image>", "cup"), imaginative=True
    )  # the user's own marks


def test_parameters_given_to_the_pipeline_are_its_defaults(tiny_checkpoint):
    captioner = pipeline("imagination-captioning", model=tiny_checkpoint, style="literal", batch_size=2)
    assert captioner(IMAGE)[0]["imaginative"] is None
    assert captioner(IMAGE, style="auto")[0]["imaginative"]


@pytest.mark.parametrize(
    ("parameters", "allowed"),
    [
        ({"style": "poetic"}, "'auto', 'literal', 'imaginative'"),
        ({"threshold": 1.5}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"num_candidates": 0}, "from 1 to 64"),
        ({"num_candidates": 2, "num_return_sequences": 3}, r"num_candidates \(2\)"),
        ({"seed": "7"}, "whole number"),
        ({"guidance": -1}, "from 0 to 10"),
        ({"max_new_tokens": 2.5}, "whole number from 1 to 512"),
        ({"batch_size": 0}, "from 1 to 4096"),
        ({"subject": "x" * 201}, "at most 200"),
        ({"subject": "The sea", "style": "literal"}, "'auto' or 'imaginative'"),
        ({"timeout": -1}, "timeout must be a number"),
        ({"on_error": "ignore"}, "'raise', 'warn'"),
        ({"temperature": 2}, "Choose from: style, threshold"),
    ],
)
def test_a_wrong_parameter_names_what_is_allowed(tiny_pipeline, parameters, allowed):
    with pytest.raises(ValueError, match=allowed):
        tiny_pipeline([], **parameters)


def test_a_bad_image_is_named_and_need_not_end_a_batch(tiny_pipeline, one_by_one, tmp_path):
    broken = shutil.copy(__file__, tmp_path / "broken.jpg")
    batch = [IMAGES[0], broken, IMAGES[1]]
    with pytest.raises(ImageError, match=r"broken\.jpg"):
        tiny_pipeline(batch)
    with pytest.warns(UserWarning, match=r"broken\.jpg"):
        results = tiny_pipeline(batch, on_error="warn")
    assert list(map(texts, results)) == [one_by_one[0], [], one_by_one[1]]
