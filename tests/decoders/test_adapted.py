from random import Random

import pytest
import torch
from caption_rules import assert_sound, assert_sound_result, compares_a_thing_to_itself
from hypothesis import given
from hypothesis import strategies as st
from tiny_backbones import UNUSED_PIECES, WORDS
from transformers import AutoModel, DynamicCache, Idefics3ForConditionalGeneration, pipeline

from imagination_captioning import sample_pictures
from imagination_captioning.decoding.rules.drafts import GRACE_TOKENS, STOP
from imagination_captioning.decoding.rules.guarded import GuardedLiteralDraft, GuardedSimileDraft

IMAGES = sample_pictures()[:3]
PIECES = [f" {word}" for word in WORDS.split() if word.isalpha()] + [",", "-", "'s", "s", "ly", " resemble"]


@pytest.fixture(scope="module")
def captioner(tiny_captioner):
    return pipeline("imagination-captioning", model=str(tiny_captioner), dtype="float32", device="cpu")


def features_of(model):
    return model.image_encoder.encode(torch.stack([model.prepare(image).trunk for image in IMAGES]))


def write(draft, text):
    for word in text.split():
        assert draft.allows(f" {word}"), (draft.text, word)
        draft.write(f" {word}")
    return draft


def test_packed_captions_get_the_logits_that_each_gets_alone(captioner):
    decoders, features = captioner.model.decoders, features_of(captioner.model)
    captions = [
        [(0, [40, 41, 42]), (1, [50, 51]), (1, [60, 61, 62, 63])],
        [(1, [70, 71])],
        [(0, [80, 81, 82])],
    ]
    alone = [
        decoders.read(features[[image]], [[caption]]) for image, own in enumerate(captions) for caption in own
    ]
    torch.testing.assert_close(decoders.read(features, captions), torch.cat(alone), atol=1e-4, rtol=1e-4)
    written = decoders(features[:1], torch.tensor([[60, 61, 62]]), "imaginative")[0]
    torch.testing.assert_close(alone[2][1:], written, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("decoder", "style"), [(0, "literal"), (1, "imaginative")])
def test_logits_are_the_stock_trunks_with_one_adapter_merged_in_after_the_prefix(
    captioner, tiny_trunk, decoder, style
):
    model, stock = captioner.model, Idefics3ForConditionalGeneration.from_pretrained(tiny_trunk.name)
    trunk, features, tokens = model.decoders.language_model, features_of(model)[:1], [40, 300, 280]
    *instruction, cue = trunk.instruction(model.config.literal_prompt)
    language, own = (
        stock.model.text_model,
        slice(decoder * model.adapters.rank, (decoder + 1) * model.adapters.rank),
    )
    with torch.no_grad():
        cache = DynamicCache(config=language.config)
        # The cache is passed by position, since its name differs between versions of transformers.
        language(None, None, None, cache, trunk.prefix(features, instruction), use_cache=True)
        for layer, adapters in zip(language.layers, model.adapters.layers, strict=True):
            for name, adapter in adapters.items():
                projection = getattr(layer.self_attn, name, None) or getattr(layer.mlp, name)
                projection.weight += 2 * adapter.up[:, own] @ adapter.down[own]
        expected = stock.lm_head(
            language(torch.tensor([[cue, *tokens]]), None, None, cache).last_hidden_state
        )
    found = model.decoders(features, torch.tensor([tokens]), style)
    torch.testing.assert_close(found, expected[:, 1:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("mixed", [False, True])
def test_the_adapters_get_gradients_after_captioning_and_in_mixed_precision(tiny_captioner, mixed):
    model = AutoModel.from_pretrained(tiny_captioner, dtype="float32")
    pixels = model.prepare(IMAGES[0])
    model.caption([pixels])
    with torch.autocast("cpu", enabled=mixed):
        model(pixels.trunk[None], torch.tensor([[40, 300, 280]])).logits.float().square().mean().backward()
    assert all(weight.grad.any() for weight in model.adapters.parameters())


def test_a_saved_pipeline_gives_the_same_captions_alone_and_in_a_batch(captioner, tmp_path):
    captioner.save_pretrained(tmp_path)
    model, report = AutoModel.from_pretrained(tmp_path, dtype="float32", output_loading_info=True)
    assert not any(report.values())
    assert [model.caption([model.prepare(image)])[0] for image in IMAGES] == captioner(IMAGES)


@pytest.mark.parametrize(
    "parameters",
    [{"max_new_tokens": 1}, {"subject": "The sky"}, {"subject": "He sits as if"}, {"guidance": 5}],
)
def test_every_candidate_is_sound(captioner, parameters):
    for results in captioner(IMAGES, num_return_sequences=5, **parameters):
        assert len(results) == 5
        for result in results:
            assert_sound_result(result)
            assert result["imaginative"].startswith(parameters.get("subject", ""))


def test_a_forced_style_skips_the_other_decoder_in_bfloat16_too(tiny_captioner):
    captioner = pipeline("imagination-captioning", model=str(tiny_captioner), dtype="bfloat16")
    for style, other in (("literal", "imaginative"), ("imaginative", "literal")):
        (result,) = captioner(IMAGES[0], style=style)
        assert_sound(result[style], imaginative=style == "imaginative")
        assert result[other] is None


@given(
    st.integers(), st.integers(1, 40), st.sampled_from(["", "", "The sky looks", "It is", "He sits as if"])
)
def test_whatever_a_model_prefers_a_simile_ends_sound_and_in_time(seed, limit, subject):
    random = Random(seed)
    draft, favourites = GuardedSimileDraft(subject, limit), random.sample(PIECES, 5)
    for _ in range(limit + GRACE_TOKENS + 2):
        if not draft.steer(lambda _: random.random() ** 8) and not draft.done:
            wishes = [*random.sample(favourites, 5), *random.sample(PIECES, len(PIECES)), STOP]
            draft.write(next(filter(draft.allows, [*wishes, *UNUSED_PIECES])))
        if draft.done:
            break
    assert_sound(draft.text, imaginative=True)
    assert not compares_a_thing_to_itself(draft.text)


@pytest.mark.parametrize(
    ("written", "refused"),
    [
        ("The black dog", STOP),
        ("The tower stands", " like"),
        ("The black flowers look like a black bunch of", " flowers"),
        ("The sky looks like", " it"),
        ("The sky looks like a", " painting"),
        ("The laughing boy looks like a", " monkey"),
        ("The woman with pale", " skin"),
        ("The clouds resemble", "s"),
        ("The dog looks like a", " flying"),
    ],
)
def test_a_learnt_draft_refuses(written, refused):
    draft = write(GuardedSimileDraft("", 30, fillers={"flying"}), written)
    assert draft.allows(" red")
    assert not draft.allows(refused)


@pytest.mark.parametrize(
    ("probability", "limit", "may_end"), [(0.6, 30, True), (0.05, 30, False), (0.05, 3, True)]
)
def test_a_literal_caption_ends_when_that_is_likelier_than_going_on_or_is_due(probability, limit, may_end):
    draft = write(GuardedLiteralDraft([], limit), "A dog runs")
    draft.steer(lambda _: probability)
    assert draft.allows(STOP) == may_end


def test_a_literal_draft_weighs_its_words_and_offers_its_first_possible_ending_too():
    draft = GuardedLiteralDraft([], 30)
    for piece, stop in [
        (" A", 0),
        (" dog", 0.9),
        (" runs", 0.01),
        (" fast", 0.1),
        (" today", 0.2),
        (STOP, 0.9),
    ]:
        draft.steer(lambda pieces, stop=stop: stop if pieces == [STOP] else 0.5)
        draft.write(piece)
    assert draft.endings() == {"A dog runs.": 1 / 8, "A dog runs fast today.": 1 / 32}


@pytest.fixture
def ranking(captioner, monkeypatch):
    """The captioner, sampling freely. It knows its few captions by heart, so its samples would all agree."""
    monkeypatch.setattr(captioner.model.config, "rank_literals", True)
    monkeypatch.setattr("imagination_captioning.decoding.search._LOG_MIN_RATIO", -20)
    monkeypatch.setattr("imagination_captioning.decoders.literal_ranking._TEMPERATURE", 3)
    return captioner


@pytest.mark.parametrize("image", IMAGES, ids=lambda image: image.name)
def test_ranked_literal_captions_come_best_first_and_the_same_one_wins_in_either_style(
    ranking, image, monkeypatch
):
    monkeypatch.setattr("imagination_captioning.decoders.literal_ranking._PROBABILITY_WEIGHT", 0)
    literals = [
        each["literal"] for each in ranking(image, style="literal", num_return_sequences=3, num_candidates=3)
    ]
    scores = ranking.model.scorer(ranking.model.prepare(image).scorer, literals)
    assert len(set(literals)) > 1
    assert scores == sorted(scores, reverse=True)
    (alone,) = ranking(image, style="literal", num_candidates=3)
    assert alone["literal"] == ranking(image, num_candidates=3)[0]["literal"] == literals[0]
    assert alone["score"] is None


def test_ranking_the_literal_captions_leaves_each_simile_with_its_own_score(ranking):
    results = ranking(IMAGES[0], num_return_sequences=4)
    similes, pixels = [each["imaginative"] for each in results], ranking.model.prepare(IMAGES[0]).scorer
    assert [each["score"] for each in results] == pytest.approx(
        ranking.model.scorer(pixels, similes), abs=1e-5
    )


def test_one_candidate_is_the_greedy_literal_caption_that_a_model_without_ranking_always_writes(ranking):
    (greedy,) = ranking(IMAGES[0], num_candidates=1)
    ranking.model.config.rank_literals = False
    assert ranking(IMAGES[0], num_candidates=8)[0]["literal"] == greedy["literal"]


def test_guidance_moves_the_similes_and_not_the_literal_caption(captioner):
    plain, guided = ([best for best, *_ in captioner(IMAGES, guidance=each)] for each in (0, 10))
    assert [each["literal"] for each in plain] == [each["literal"] for each in guided]
    assert [each["imaginative"] for each in plain] != [each["imaginative"] for each in guided]


def test_a_forced_keyword_never_makes_a_stutter():
    draft = write(GuardedSimileDraft("The sky looks", 1), "sky")
    assert draft.steer(lambda _: 0.0) == " resembling"
    assert draft.allows(" red")


def test_an_action_may_be_compared_to_a_clause():
    assert write(GuardedSimileDraft("", 30), "The boy holds the racket as if it were a guitar").allows(STOP)


@pytest.mark.parametrize("subject", ["", "The sky"])
def test_a_draft_weighs_only_its_comparison_and_varies_it_only_if_the_subject_is_the_users(subject):
    draft = GuardedSimileDraft(subject, 30)
    for piece in [*([] if subject else [" The", " sky"]), " looks", " like"]:
        assert draft.is_varied
        draft.steer(lambda _: 0.1)
        draft.write(piece)
    assert draft.is_varied == bool(subject)
    for piece, probability in ((" milk", 0.2), (STOP, 0.5)):
        draft.steer(lambda _, probability=probability: probability)
        draft.write(piece)
    assert draft.confidence == pytest.approx(0.1)
