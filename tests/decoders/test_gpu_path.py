"""What a GPU runs, tried on the CPU. Where there is a GPU, the last tests run it there."""

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from transformers import pipeline

from imagination_captioning import modeling, sample_pictures
from imagination_captioning.backbones import linears
from imagination_captioning.decoders import graphed_cache
from imagination_captioning.decoders.graphed_cache import Graphs
from imagination_captioning.metrics.cscorer import cscorer

IMAGES = sample_pictures()[:5]
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(params=["prompted", "adapted"])
def checkpoint(request):
    return str(
        request.getfixturevalue("tiny_checkpoint" if request.param == "prompted" else "tiny_captioner")
    )


@pytest.fixture
def recorded(monkeypatch):
    """A trace stands in for a graph: it runs no Python again, and refuses a step that reads a value back."""
    traces = []

    def record(step, device):
        output = step()
        traces.append(trace := make_fx(step)())
        return lambda: output.copy_(trace())

    monkeypatch.setattr(graphed_cache, "record", record)
    monkeypatch.setattr(linears, "can_pack", lambda dtype: False)  # as on a GPU
    return traces


def load(checkpoint, **options):
    return pipeline(
        "imagination-captioning", model=checkpoint, dtype="float32", **{"device": "cpu"} | options
    )


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == [each | {"score": pytest.approx(each["score"], abs=1e-4)} for each in theirs]


@pytest.mark.parametrize(
    "parameters", [{"num_candidates": 1, "guidance": 0}, {"num_return_sequences": 8, "max_new_tokens": 40}]
)
def test_replayed_steps_write_what_plain_ones_do_batch_after_batch(checkpoint, recorded, parameters):
    captioner = load(checkpoint, batch_size=2, **parameters)
    expected = captioner(IMAGES)
    captioner.model.decoders.graphs = Graphs()
    assert_same(captioner(IMAGES), expected)
    count = len(recorded)
    assert_same(captioner(IMAGES[:4]), expected[:4])
    assert 0 < count == len(recorded)


def test_a_cache_that_outgrows_its_room_is_recorded_again_and_few_recordings_are_kept(
    tiny_checkpoint, recorded, monkeypatch
):
    monkeypatch.setattr(graphed_cache, "_SHAPES_KEPT", 1)
    captioner = load(tiny_checkpoint, num_return_sequences=24)
    expected = captioner(IMAGES[:1])
    graphs = captioner.model.decoders.graphs = Graphs()
    assert_same(captioner(IMAGES[:1]), expected)
    assert len(recorded) > len(graphs.recordings) == 1


def test_encoding_and_scoring_many_images_at_once_changes_nothing(checkpoint, monkeypatch):
    captioner = load(checkpoint, num_return_sequences=3)
    expected = captioner(IMAGES)
    monkeypatch.setattr(modeling, "_ON_CPU_IN_FLOAT32", modeling._ON_GPU)
    assert_same(captioner(IMAGES), expected)


def test_a_graph_is_refused_where_it_cannot_run(tiny_checkpoint, tiny_paper):
    with pytest.raises(ValueError, match="needs a CUDA device"):
        load(tiny_checkpoint, cuda_graph=True)
    with pytest.raises(ValueError, match="the paper's decoders"):
        load(str(tiny_paper), cuda_graph=True)


@needs_a_gpu
def test_a_real_graph_writes_what_the_gpu_writes_without_one(checkpoint):
    plain, graphed = (
        load(checkpoint, device="cuda", cuda_graph=each, batch_size=2) for each in (False, True)
    )
    assert_same(graphed(IMAGES, num_return_sequences=4), plain(IMAGES, num_return_sequences=4))


@needs_a_gpu
def test_a_gpu_scores_as_a_cpu_does(tiny_scorer):
    cpu, gpu = (
        cscorer(["A red cat"], IMAGES[:1], model=tiny_scorer, device=each) for each in ("cpu", "cuda")
    )
    assert gpu["scores"] == pytest.approx(cpu["scores"], abs=1e-2)
