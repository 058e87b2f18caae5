from random import Random
from types import SimpleNamespace

import pytest
import torch
from caption_rules import assert_sound, assert_sound_result
from hypothesis import given
from hypothesis import strategies as st
from tiny_backbones import UNUSED_PIECES, WORDS
from transformers import pipeline

from imagination_captioning import sample_pictures
from imagination_captioning.decoders.packed_cache import PackedCache
from imagination_captioning.decoding.probabilities import fetch_next_tokens
from imagination_captioning.decoding.rules.drafts import GRACE_TOKENS, STOP, LiteralDraft
from imagination_captioning.decoding.rules.zero_shot import ZeroShotSimileDraft
from imagination_captioning.decoding.search import Beam, decode

IMAGES = sample_pictures()[:3]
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


def dictate(draft, text, probability=0.0):
    """Write `text` a word at a time, as a model would that has this `probability` of doing anything else."""
    for word in text.split():
        draft.steer(lambda _: probability)
        if draft.done:
            break
        assert draft.allows(f" {word}"), (draft.text, word)
        draft.write(f" {word}")
    return draft


def test_captions_packed_behind_one_prefix_get_the_logits_that_each_gets_alone(tiny_pipeline):
    model = tiny_pipeline.model
    decoders, trunk, styles = model.decoders, model.decoders.language_model, ["literal", "imaginative"]
    features = model.image_encoder.encode(torch.stack([model.prepare(image).trunk for image in IMAGES]))
    tags = torch.tensor([[0, 0], [1, 1], [1, 2]])  # decoder and caption
    tokens = torch.randint(5, 300, (len(IMAGES), 3, 6), generator=torch.Generator().manual_seed(0))

    cache = PackedCache(trunk)
    cache.start(features, [decoders.prompt(style) for style in styles])
    steps = [cache.extend(step, tags.expand(len(IMAGES), -1, -1)) for step in tokens.unbind(-1)]
    packed = trunk.head(torch.stack(steps, dim=2))

    for decoder, caption in tags:
        alone = decoders(features, tokens[:, caption], styles[decoder])
        torch.testing.assert_close(packed[:, caption], alone, atol=1e-4, rtol=1e-4)


def test_an_image_is_encoded_and_read_once_for_all_its_captions(tiny_pipeline):
    model, tiles, steps = tiny_pipeline.model, [], []
    with (
        model.image_encoder.vision.register_forward_pre_hook(lambda _, args: tiles.append(len(args[0]))),
        model.decoders.language_model.llama.register_forward_pre_hook(
            lambda _, args: steps.append(len(args[0]))
        ),
    ):
        tiny_pipeline(IMAGES, num_candidates=4, guidance=0)
    assert sum(tiles) == len(IMAGES)
    prefix, _, *written = steps
    assert prefix == len(IMAGES) * model.decoders.language_model.prefix(torch.zeros(1, 4, 32), []).shape[1]
    # Then one token for each caption that is not finished, and no padding.
    assert written[0] == 5 * len(IMAGES) > written[-1]
    assert written == sorted(written, reverse=True)


def test_the_average_image_is_read_once_and_again_when_it_changes(tiny_checkpoint):
    captioner = pipeline("imagination-captioning", model=tiny_checkpoint, dtype="float32", device="cpu")
    passes = []
    captioner.model.decoders.language_model.llama.register_forward_hook(lambda *_: passes.append(1))
    first, passes_at_first = captioner(IMAGES[0]), len(passes)
    assert captioner(IMAGES[0]) == first
    assert len(passes) == 2 * passes_at_first - 1
    captioner.model.average_picture.data.neg_()
    assert captioner(IMAGES[0]) != first


class Refusing:
    """A draft of one token, which may be any but the `refused` ones."""

    IS_GUIDED = is_varied = True
    done, written = False, None

    def __init__(self, refused):
        self.allows = lambda piece: piece not in refused

    def steer(self, probability):
        return ""

    def choices(self):
        return ()

    def write(self, piece):
        self.done, self.written = True, piece


@given(st.integers(0, 2**32), st.floats(0, 10), st.integers(0, 90), st.booleans())
def test_asking_the_rules_lazily_chooses_what_asking_about_every_token_would(
    seed, guidance, refusals, samples
):
    table = (4 * torch.randn(2, 100, generator=torch.Generator().manual_seed(seed))).log_softmax(-1)
    own, unconditional = table.double()
    refused = set(own.argsort(descending=True)[:refusals].tolist() + Random(seed).sample(range(100), 9))
    allowed = [token for token in own.argsort(descending=True).tolist() if token not in refused]
    plausible = [token for token in allowed if own[token].exp() > own[allowed[0]].exp() / 10]
    scores = (own + guidance * (own - unconditional))[plausible]
    drawn = Random(seed).choices(plausible, scores.softmax(-1).tolist())[0]

    # The model's states are the log-probabilities themselves: given the image, then given the average one.
    cache = SimpleNamespace(
        start=lambda *_: table[:, None], select=lambda _: None, logits=lambda states: states
    )
    vocabulary = SimpleNamespace(pieces=range(100), find=list, log_probabilities=lambda logits: logits)
    draft = Refusing(refused)
    decode(
        cache, vocabulary, None, None, [[0]], [[Beam(0, draft, Random(seed) if samples else None)]], guidance
    )
    assert draft.written == (drawn if samples else plausible[scores.argmax()])


def test_a_token_that_the_rules_asked_about_comes_with_the_next_step_unasked():
    table, watched = torch.arange(200.0).view(2, 100).log_softmax(-1), set()
    expected = table[0, [3, 5]].double().exp().sum().item()
    assert fetch_next_tokens(table, [1], watched)[0].of_any([3, 5]) == pytest.approx(
        expected, rel=1e-6, abs=0
    )
    (next_token,) = fetch_next_tokens(table, [1], watched)
    table.zero_()  # a second fetch would now give 2
    assert next_token.of_any([3, 5]) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("max_new_tokens", [1, 3, 8, 30])
def test_a_random_model_breaks_no_rule(tiny_pipeline, max_new_tokens):
    for results in tiny_pipeline(IMAGES, num_return_sequences=8, max_new_tokens=max_new_tokens):
        assert len(results) == 8
        for result in results:
            assert_sound_result(result)


@given(st.integers(), st.integers(1, 40), st.sampled_from([None, "The", "The sky", "It is", "He sits as if"]))
def test_whatever_a_model_prefers_a_draft_ends_sound_and_in_time(seed, limit, subject):
    random = Random(seed)
    draft = ZeroShotSimileDraft(subject, limit) if subject else LiteralDraft(["A", "Two"], limit)
    favourites = random.sample(PIECES, 5)  # a model that is fond of a few words, and so loops
    for _ in range(limit + GRACE_TOKENS + 2):
        if not draft.steer(lambda _: random.random() ** 4) and not draft.done:
            wishes = draft.choices() or [
                *random.sample(favourites, 5),
                *random.sample(PIECES, len(PIECES)),
                STOP,
            ]
            draft.write(next(filter(draft.allows, [*wishes, *UNUSED_PIECES])))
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
    draft = dictate(ZeroShotSimileDraft(opening, 30), written)
    assert draft.allows(" red")
    assert not draft.allows(refused)


def test_at_the_limit_a_caption_is_cut_back_to_a_whole_phrase():
    draft = dictate(LiteralDraft(["A"], 8), "A dog on a mat with a large bone", probability=1.0)
    assert draft.text == "A dog on a mat."
