import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from imagination_captioning.pictures.views import view_of


@given(st.integers(1, 80), st.integers(1, 80), st.integers(0, 3), st.text(max_size=4))
def test_a_view_is_most_of_the_image_and_nothing_outside_it(width, height, number, seed):
    view = view_of(Image.new("L", (width, height), 255), number, seed)
    assert round(0.6 * width) <= view.width <= width
    assert round(0.6 * height) <= view.height <= height
    assert view.getextrema() == (255, 255)


@pytest.mark.parametrize(("number", "is_mirrored"), [(0, False), (1, True), (2, False)])
def test_odd_views_are_mirrored_and_each_is_the_same_every_time(number, is_mirrored):
    image = Image.fromarray(np.tile(np.arange(100, dtype=np.uint8), (50, 1)))
    view = np.asarray(view_of(image, number, "key"))
    assert (view[0, 0] > view[0, -1]) == is_mirrored
    assert np.array_equal(view, view_of(image, number, "key"))
