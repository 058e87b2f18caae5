import copy

import pytest
import torch
from caption_rules import assert_sound_result
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from transformers import pipeline

from imagination_captioning import sample_pictures
from imagination_captioning.backbones.int8 import Int8Linear, check_device
from imagination_captioning.backbones.linears import FrozenLinear, can_pack
from imagination_captioning.files.caption_journal import run_id
from imagination_captioning.settings import Settings

pytestmark = pytest.mark.skipif(not can_pack(torch.float32), reason="needs an x86 CPU")

IMAGES = sample_pictures()[:3]
KINDS = pytest.mark.parametrize("kind", [FrozenLinear, Int8Linear])


def packed(kind, inputs=96, outputs=96, bias=True):
    """A stock linear map, and ours after its first use."""
    torch.manual_seed(0)
    stock = nn.Linear(inputs, outputs, bias)
    ours = kind(copy.deepcopy(stock))
    infer(ours, torch.zeros(1, inputs))
    assert ours.weight.is_mkldnn
    return stock, ours


@torch.inference_mode()
def infer(linear, inputs):
    return linear(inputs)


def error(found, expected):
    """Of the worst token, as a share of its size."""
    return ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max().item()


@pytest.mark.parametrize(("kind", "tolerance"), [(FrozenLinear, 1e-5), (Int8Linear, 0.03)])
@given(st.integers(1, 300), st.integers(16, 200), st.integers(32, 200), st.booleans())
def test_it_gives_the_stock_product_for_tokens_of_any_size(kind, tolerance, tokens, inputs, outputs, bias):
    stock, ours = packed(kind, inputs, outputs, bias)
    batch = torch.randn(2, tokens, inputs) * torch.logspace(-3, 3, tokens)[:, None]
    assert error(infer(ours, batch), stock(batch)) < tolerance


@KINDS
def test_bfloat16_stays_bfloat16(kind):
    stock, inputs = packed(kind)[0], torch.randn(5, 96)
    found = infer(kind(copy.deepcopy(stock).bfloat16()), inputs.bfloat16())
    assert found.dtype == torch.bfloat16
    assert error(found.float(), stock(inputs)) < 0.03


def test_the_largest_weights_and_inputs_do_not_overflow_int8():
    stock = nn.Linear(3072, 32, bias=False)
    nn.init.ones_(stock.weight)
    inputs = torch.tensor([[1.0], [-1.0], [0.0]]).expand(-1, 3072)
    torch.testing.assert_close(infer(Int8Linear(stock), inputs), stock(inputs))


def test_several_maps_give_their_outputs_side_by_side():
    parts, inputs = [nn.Linear(8, 3), nn.Linear(8, 5)], torch.randn(4, 8)
    torch.testing.assert_close(
        infer(FrozenLinear(*parts), inputs), torch.cat([each(inputs) for each in parts], 1)
    )


def test_outside_inference_it_gives_the_same_bits_whether_or_not_it_was_packed():
    (stock, ours), inputs = packed(FrozenLinear, 768, 768), torch.randn(4, 768)
    assert torch.equal(ours(inputs), stock(inputs))


@KINDS
def test_a_gradient_passes_through_a_packed_map(kind):
    stock, ours = packed(kind)
    inputs = torch.randn(4, 96, requires_grad=True)
    found, expected = (torch.autograd.grad(each(inputs).square().sum(), inputs)[0] for each in (ours, stock))
    assert error(found, expected) < 0.03


@KINDS
def test_a_packed_map_can_be_copied_saved_loaded_and_moved(kind):
    (_, ours), inputs = packed(kind, 96, 64), torch.randn(4, 96)
    expected, other = infer(ours, inputs), kind(nn.Linear(96, 64))
    infer(other, inputs)
    other.load_state_dict(ours.state_dict())
    assert torch.equal(infer(other, inputs), expected)
    assert torch.equal(infer(copy.deepcopy(ours), inputs), expected)
    assert ours.weight.is_mkldnn
    assert infer(ours.to("meta"), inputs.to("meta")).shape == expected.shape


@pytest.fixture(scope="module")
def in_int8(tiny_checkpoint):
    return pipeline("imagination-captioning", model=tiny_checkpoint, dtype="int8", device="cpu")


def test_int8_reaches_the_encoders_and_gives_sound_captions(in_int8):
    model = in_int8.model
    for part in (model.image_encoder.vision, model.dual_encoder):
        kinds = {type(each) for each in part.modules() if isinstance(each, FrozenLinear)}
        assert kinds == {Int8Linear}
    for (result,) in in_int8(IMAGES):
        assert_sound_result(result)


def test_int8_is_neither_saved_nor_taken_for_another_dtype(in_int8, tiny_pipeline, tiny_checkpoint, tmp_path):
    in_int8.save_pretrained(tmp_path)
    reloaded = pipeline("imagination-captioning", model=str(tmp_path), dtype="float32", device="cpu")
    assert reloaded(IMAGES) == tiny_pipeline(IMAGES)
    automatic = pipeline("imagination-captioning", model=tiny_checkpoint, device="cpu").model
    settings = Settings.resolve(automatic.config)
    assert run_id(in_int8.model, settings) != run_id(automatic, settings)


def test_int8_is_refused_on_a_gpu():
    with pytest.raises(ValueError, match="int8 is for CPUs"):
        check_device(torch.device("cuda"))
