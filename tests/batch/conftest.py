import io

import pytest
from PIL import Image

from imagination_captioning import BatchCaptioner, sample_pictures

SHORT = {"max_new_tokens": 6}


@pytest.fixture(scope="session")
def images():
    """Four small encoded images that differ."""
    encoded = []
    for path in sample_pictures()[:4]:
        with Image.open(path) as image:
            image.convert("RGB").resize((40, 32)).save(file := io.BytesIO(), "PNG")
        encoded.append(file.getvalue())
    return encoded


@pytest.fixture(scope="session")
def expected(images, tiny_pipeline):
    """The pipeline's result for each of `images`."""
    results = [best for (best,) in tiny_pipeline(images, **SHORT)]
    assert len({result["score"] for result in results}) == len(images)
    return [result | {"score": pytest.approx(result["score"], abs=1e-5)} for result in results]


@pytest.fixture
def captioner(tiny_checkpoint):
    return BatchCaptioner(tiny_checkpoint, dtype="float32", device="cpu", **SHORT)


@pytest.fixture
def flags(tiny_checkpoint):
    """Those of `imagine caption` that give the `expected` captions."""
    return ["--model", str(tiny_checkpoint), "--dtype", "float32", "--device", "cpu", "--max-new-tokens", "6"]
