import shutil
import threading
import warnings

import pytest
import torch

from imagination_captioning import ImageError, sample_pictures
from imagination_captioning.backbones.batches import batched
from imagination_captioning.pictures.images import load_image
from imagination_captioning.pictures.prefetch import around_errors, prefetched

IMAGES = sample_pictures()[:3]
CPU, GPU = torch.device("cpu"), torch.device("cuda")


def test_the_next_image_is_opened_while_the_first_is_worked_on():
    second_is_open = threading.Event()

    def prepare(name):
        if name == "second":
            second_is_open.set()
        return name

    with prefetched(["first", "second"], prepare, CPU) as opened:
        assert next(opened) == "first"
        assert second_is_open.wait(60)


def test_many_threads_keep_the_order_and_the_warning_filters():
    filters = list(warnings.filters)
    with prefetched(IMAGES * 8, load_image, GPU) as opened:
        assert list(opened) == [load_image(path) for path in IMAGES] * 8
    assert warnings.filters == filters


def test_an_error_keeps_its_place_among_the_results():
    error = ImageError("b.jpg: damaged")
    assert around_errors(lambda names: map(str.upper, names), ["a", error, "c", error]) == [
        "A",
        error,
        "C",
        error,
    ]


def test_a_generator_may_reuse_its_file(tiny_pipeline, tmp_path):
    frames = (shutil.copyfile(path, tmp_path / "frame") for path in IMAGES)
    assert list(tiny_pipeline(frames)) == tiny_pipeline(IMAGES)


@pytest.mark.parametrize(("first", "expected"), [(None, ["abc", "de"]), (1, ["a", "bcd", "e"])])
def test_batches(first, expected):
    assert ["".join(batch) for batch in batched("abcde", 3, first)] == expected
