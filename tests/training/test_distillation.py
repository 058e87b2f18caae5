import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.backbones.projector import Projector
from imagination_captioning.training.distillation import fit, teacher_views

PATCHES, PATCH_WIDTH, TOKENS, WIDTH = 16, 6, 4, 5


def fitted(patches, tokens, batch_size=64):
    projector = Projector(PATCH_WIDTH, TOKENS, WIDTH)
    fit(projector, lambda: zip(patches.split(batch_size), tokens.split(batch_size), strict=True))
    return projector.requires_grad_(False)


@pytest.fixture
def teacher():
    torch.manual_seed(0)
    teacher = Projector(PATCH_WIDTH, TOKENS, WIDTH).requires_grad_(False)
    teacher.weight.normal_()
    teacher.places.normal_(std=10)
    return teacher


def test_a_linear_teacher_is_matched_on_new_images(teacher):
    seen, new = (20 * torch.randn(count, PATCHES, PATCH_WIDTH) + 3 for count in (2000, 50))
    errors = fitted(seen, teacher(seen))(new) - teacher(new)
    assert errors.std() < 0.01 * teacher(new).std()


def test_a_noisy_teacher_is_matched_in_mean_and_spread(teacher):
    patches = torch.randn(200, PATCHES, PATCH_WIDTH)
    tokens = teacher(patches) + 5 * torch.randn(200, TOKENS, WIDTH)
    ours = fitted(patches, tokens)(patches)
    torch.testing.assert_close(ours.mean(0), tokens.mean(0), atol=1e-3, rtol=0)
    torch.testing.assert_close(ours.var(0).sum(), tokens.var(0).sum(), atol=0, rtol=1e-3)


def test_the_batch_size_changes_nothing(teacher):
    patches = torch.randn(30, PATCHES, PATCH_WIDTH)
    whole, split = (fitted(patches, teacher(patches), size) for size in (30, 7))
    torch.testing.assert_close(whole.state_dict(), split.state_dict(), atol=1e-4, rtol=0)


def test_one_image_gives_a_projector_that_returns_its_tokens(teacher):
    patches = torch.randn(1, PATCHES, PATCH_WIDTH)
    torch.testing.assert_close(fitted(patches, teacher(patches))(2 * patches), teacher(patches))


@given(st.integers(1, 60), st.integers(1, 300))
def test_the_teacher_sees_as_many_views_as_asked_for_or_four_of_each_image(images, count):
    views = list(teacher_views([f"{number}.jpg" for number in range(images)], count))
    assert sum(map(len, views)) == min(count, 4 * images)
    assert all(crops and crops == views[0][: len(crops)] for crops in views)


def test_a_fifth_of_the_views_are_crops():
    assert [len(each) for each in teacher_views(["a.jpg"] * 1000, 100)] == [80, 20]
