from random import Random

import pytest
import torch
from caption_rules import assert_sound, assert_sound_result
from hypothesis import given
from hypothesis import strategies as st
from tiny_backbones import WORDS

from imagination_captioning import sample_pictures
from imagination_captioning.drafts import GRACE_TOKENS, STOP, LiteralDraft
from imagination_captioning.packed_cache import PackedCache
from imagination_captioning.simile_drafts import SimileDraft

PICTURES = sample_pictures()[:3]
PIECES = [f" {word}" for word in WORDS.split() if word.isalpha()] + [
    ",",
    "-",
    "'s",
    "s",
    "ish",
    "y",
    "like",
    "top",
]


def dictate(draft, text, chance=0.0):
    """Write `text` a word at a time, as a model would that has this `chance` of doing anything else."""
    for word in text.split():
        draft.steer(lambda _: chance)
        if draft.done:
            break
        assert draft.allows(f" {word}"), (draft.text, word)
        draft.write(f" {word}")
    return draft


def test_captions_packed_behind_one_prefix_get_the_logits_that_each_gets_alone(tiny_pipeline):
    model = tiny_pipeline.model
    decoders, trunk, styles = model.decoders, model.decoders.trunk, ["literal", "imaginative"]
    features = trunk.encode(torch.stack([model.prepare(picture).trunk for picture in PICTURES]))
    tags = torch.tensor([[0, 0], [1, 1], [1, 2]])  # decoder and caption
    tokens = torch.randint(5, 300, (len(PICTURES), 3, 6), generator=torch.Generator().manual_seed(0))

    cache = PackedCache(trunk)
    cache.start(features, [decoders._prompt(style) for style in styles])
    steps = [cache.extend(step, tags.expand(len(PICTURES), -1, -1)) for step in tokens.unbind(-1)]
    packed = trunk.head(torch.stack(steps, dim=2))

    for decoder, caption in tags:
        alone = decoders(features, tokens[:, caption], styles[decoder])
        torch.testing.assert_close(packed[:, caption], alone, atol=1e-4, rtol=1e-4)


def test_a_picture_is_encoded_and_read_once_for_all_its_captions(tiny_pipeline):
    trunk, tiles, steps = tiny_pipeline.model.decoders.trunk, [], []
    with (
        trunk.vision.register_forward_pre_hook(lambda _, args: tiles.append(len(args[0]))),
        trunk.language.register_forward_hook(
            lambda *call: steps.append(call[-1].last_hidden_state.shape[:2])
        ),
    ):
        tiny_pipeline(PICTURES, num_candidates=4, guidance=0)
    assert sum(tiles) == len(PICTURES)
    assert steps[0][0] == len(PICTURES)
    assert steps[1] == (len(PICTURES), 5)  # then one token for each caption, and never the prefix again
    assert all(tokens <= 5 for _, tokens in steps[1:])


@pytest.mark.parametrize("max_new_tokens", [1, 3, 8, 30])
def test_a_random_model_breaks_no_rule(tiny_pipeline, max_new_tokens):
    for results in tiny_pipeline(PICTURES, num_return_sequences=8, max_new_tokens=max_new_tokens):
        assert len(results) == 8
        for result in results:
            assert_sound_result(result)


@given(st.integers(), st.integers(1, 40), st.sampled_from([None, "The", "The sky", "It is", "He sits as if"]))
def test_whatever_a_model_prefers_a_draft_ends_sound_and_in_time(seed, limit, subject):
    random = Random(seed)
    draft = SimileDraft(subject, limit) if subject else LiteralDraft(["A", "Two"], limit)
    favourites = random.sample(PIECES, 5)  # a model that is fond of a few words, and so loops
    for _ in range(limit + GRACE_TOKENS + 2):
        if not draft.steer(lambda _: random.random() ** 4) and not draft.done:
            wishes = draft.choices() or [
                *random.sample(favourites, 5),
                *random.sample(PIECES, len(PIECES)),
                STOP,
            ]
            draft.write(next(filter(draft.allows, wishes)))
        if draft.done:
            break
    assert_sound(draft.text, imaginative=bool(subject))


@pytest.mark.parametrize(
    ("written", "refused"),
    [
        ("A sink with a mirror and a", " mirror"),
        ("A plate of food with a fork and a plate of", " food"),
        ("A dog next to a bowl and", STOP),
        ("A dog that looks", " like"),
        ("A rocket is seen in this", " picture"),
    ],
)
def test_a_literal_draft_refuses(written, refused):
    draft = dictate(LiteralDraft(["A"], 30), written)
    assert draft.allows(" red")
    assert not draft.allows(refused)


@pytest.mark.parametrize(
    ("opening", "written", "refused"),
    [
        ("The sky looks like", "a", STOP),
        ("The flowers look like", "a bunch of", " flowers"),
        ("The sky looks like", "a", " painting"),
        ("The girl looks like", "a", " boy"),
        ("The", "cartoon", " depicts"),
        ("The", "", " simile"),
    ],
)
def test_a_simile_draft_refuses(opening, written, refused):
    draft = dictate(SimileDraft(opening, 30), written)
    assert draft.allows(" red")
    assert not draft.allows(refused)


def test_at_the_limit_a_caption_is_cut_back_to_a_whole_phrase():
    draft = dictate(LiteralDraft(["A"], 8), "A dog on a mat with a large bone", chance=1.0)
    assert draft.text == "A dog on a mat."
