import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from imagination_captioning.scoring.heads import Parts, Readings
from imagination_captioning.training.calibration import blame_accuracy, calibrate, fit_logistic, wins
from imagination_captioning.training.scorer_loss import Batch, blame_loss, scorer_losses


def random_batch(seed, examples):
    generator = torch.Generator().manual_seed(seed)
    images, subject, predicate = (
        torch.nn.functional.normalize(torch.randn(*shape, 5, generator=generator), dim=-1)
        for shape in [(examples,), (examples, 4), (examples, 4)]
    )
    present = torch.rand(examples, 4, generator=generator) < torch.tensor([1, 0.7, 0.7, 0.7])
    negatives = torch.rand(examples, examples, generator=generator) < 0.7
    return Batch(
        images,
        Readings(subject, predicate, torch.randn(examples, 4, generator=generator)),
        present,
        negatives,
    )


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(1, 4), st.floats(0.5, 30), st.floats(0, 1))
def test_the_loss_is_the_papers_written_out(seed, examples, scale, gamma):
    images, readings, present, negatives = batch = random_batch(seed, examples)
    everyone = range(examples)

    def half(name):
        return lambda p, e, kind: (float(images[p] @ getattr(readings, name)[e, kind]) + 1) / 2

    def combined(p, e, kind):
        penalty = float(readings.penalty_logit[e, kind].sigmoid())
        return (half("subject")(p, e, kind) + half("predicate")(p, e, kind)) / 2 - gamma * penalty

    def surprise(right, everything):
        return math.log(sum(math.exp(scale * score) for score in everything)) - scale * right

    def caption_loss(score, kinds):
        def entrants(p):
            return [
                score(p, e, k)
                for e in everyone
                for k in kinds
                if present[e, k] and (e == p or negatives[p, e])
            ]

        return sum(surprise(score(p, p, 0), entrants(p)) for p in everyone) / examples

    subject = half("subject")
    penalties = [
        (float(readings.penalty_logit[e, k].sigmoid()), k) for e in everyone for k in (0, 3) if present[e, k]
    ]
    expected = {
        "subject": caption_loss(subject, [0, 1]),
        "predicate": caption_loss(half("predicate"), [0, 2]),
        "combined": caption_loss(combined, [0, 1, 2, 3]),
        "picture": sum(
            surprise(subject(e, e, 0), [subject(p, e, 0) for p in everyone if p == e or negatives[p, e]])
            for e in everyone
        )
        / examples,
        "penalty": -sum(math.log(probability if kind else 1 - probability) for probability, kind in penalties)
        / len(penalties),
    }
    losses = scorer_losses(batch, scale=scale, gamma=gamma, has_penalty=True)
    assert {name: float(loss) for name, loss in losses.items()} == pytest.approx(expected, abs=1e-4)


def test_blame_falls_on_the_half_that_was_swapped():
    right, wrong = torch.eye(2)
    subject, predicate = torch.stack([right, wrong, right, right]), torch.stack([right, right, wrong, right])
    for halves, loss, accuracy in [((subject, predicate), 0, 1), ((predicate, subject), 50, 0)]:
        readings = Readings(*(half[None] for half in halves), torch.zeros(1, 4))
        batch = Batch(right[None], readings, torch.ones(1, 4, dtype=torch.bool), torch.zeros(1, 1))
        assert float(blame_loss(batch, scale=100)) == pytest.approx(loss, abs=1e-6)
        assert blame_accuracy(readings.against(right)) == accuracy
    assert blame_loss(batch._replace(present=torch.tensor([[True, False, False, True]])), scale=100) == 0


def test_a_tie_is_wrong():
    assert wins(torch.tensor([[0.5, 0.4, 0.5, 0.6]])).tolist() == [[True, False, False]]


@settings(max_examples=25)
@given(st.floats(-1, 1), st.floats(0.001, 1), st.integers(1, 3))
def test_the_map_of_two_normal_curves_is_the_known_one_however_many_the_fakes(centre, spread, copies):
    normal = torch.special.ndtri(torch.linspace(0.0005, 0.9995, 1000, dtype=torch.float64))
    real, fake = centre + spread * (normal + 0.5), centre + spread * (normal - 0.5)
    midpoint, slope = fit_logistic(real, fake.repeat(copies))
    assert midpoint == pytest.approx(centre, abs=0.01 * spread)
    assert slope == pytest.approx(1 / spread, rel=0.05)


@pytest.mark.parametrize(("real", "fake"), [([1.0], [0.0]), ([0.0], [1.0]), ([0.5], [0.5])])
def test_a_map_always_rises_and_is_finite(real, fake):
    midpoint, slope = fit_logistic(torch.tensor(real), torch.tensor(fake))
    assert midpoint == pytest.approx(0.5, abs=0.01)
    assert 0 < slope < 100


def test_gamma_is_enough_to_sink_a_mistake_and_no_more():
    alignment = torch.tensor([[0.6, 0.5, 0.5, 0.61]])
    fitted = calibrate(Parts(alignment, alignment, torch.tensor([[0.1, 0.0, 0.0, 0.6]])))
    assert 0.02 <= fitted.gamma < 0.026


@pytest.mark.parametrize(("stubborn", "least"), [(1, 0.02), (40, 0.2)])
def test_gamma_is_not_raised_for_a_gain_within_the_noise(stubborn, least):
    alignment = torch.tensor([0.6, 0.5, 0.5, 0.61]).repeat(100, 1)
    alignment[:stubborn, 3] = 0.7
    alignment[50:, 1] = 0.9  # lost at any gamma
    penalty = torch.tensor([0.1, 0.1, 0.1, 0.6]).repeat(100, 1)
    assert least <= calibrate(Parts(alignment, alignment, penalty)).gamma < 1.3 * least


@pytest.mark.parametrize(("highest", "limit"), [(1.0, 0.98), (0.2, 0.5)])
def test_few_real_captions_are_over_the_penalty_limit(highest, limit):
    alignment = torch.tensor([0.6, 0.5, 0.5, 0.5]).repeat(101, 1)
    penalty = torch.ones(101, 4)
    penalty[:, 0] = torch.linspace(0, highest, 101)
    assert calibrate(Parts(alignment, alignment, penalty)).penalty_limit == pytest.approx(limit)
