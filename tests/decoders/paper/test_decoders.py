from itertools import pairwise

import numpy as np
import pytest
import torch
from caption_rules import has_simile
from PIL import Image
from torch import nn
from transformers import AutoModel, pipeline

from imagination_captioning import ImaginationConfig, ImaginationModel
from imagination_captioning.decoders.paper.word_vocabulary import END, PAUSE, START, UNKNOWN
from imagination_captioning.text.words import split_words

IMAGES = [
    Image.fromarray(np.random.default_rng(seed).integers(256, size=(16, 16, 3), dtype="uint8"))
    for seed in range(4)
]
WORDS = "the a sky cat dog river red large in on looks like reminds me look remind"


def random_captioner(tower, scorer, **fields):
    shape = {"picture_tokens": 5, "hidden_size": 32, "generator_width": 32, "generator_layers": 2}
    own = {"decoder_kind": "paper", "decoding": "plain", "imaginative_opening": "", "guidance": 0.0}
    config = ImaginationConfig(
        trunk=tower.name, dual_encoder=scorer.name, vocabulary=WORDS, dtype="float32", **shape | own | fields
    )
    model, generator = ImaginationModel(config), torch.Generator().manual_seed(0)
    for name, weight in model.generators.named_parameters():  # large, so that attention matters
        weight.data.normal_(0, 0.3, generator=generator).add_(name.endswith("norm.weight"))
    return pipeline("imagination-captioning", model=model, device="cpu")


@pytest.fixture(scope="module")
def captioner(tiny_clip, tiny_siglip):
    return random_captioner(tiny_clip, tiny_siglip)


def features_of(model):
    return model.image_encoder.encode(torch.stack([model.prepare(image).trunk for image in IMAGES]))


@torch.no_grad()
def uncached_logits(generator, features, tokens):
    """The same weights in torch's own decoder layers, which read the whole caption again at every step."""
    states = generator.words(torch.tensor(tokens)) + generator.positions.weight[: len(tokens)]
    for ours in generator.layers:
        stock = nn.TransformerDecoderLayer(32, 8, 128, 0.0, "gelu", norm_first=True)
        for theirs, own in ((stock.self_attn, ours.to_text), (stock.multihead_attn, ours.to_picture)):
            theirs.in_proj_weight.copy_(torch.cat([own.query.weight, own.key_value.weight]))
            theirs.in_proj_bias.copy_(torch.cat([own.query.bias, own.key_value.bias]))
            theirs.out_proj = own.output
        stock.norm1, stock.norm2 = ours.text_norm, ours.picture_norm
        stock.norm3, stock.linear1, _, stock.linear2 = ours.feed_forward
        mask = nn.Transformer.generate_square_subsequent_mask(len(tokens))
        states = stock(states, generator.projection(features), tgt_mask=mask)
    return generator.head(generator.norm(states))


def test_the_cache_gives_the_logits_of_decoding_without_one(captioner):
    model, features = captioner.model, features_of(captioner.model)
    tags = torch.tensor([[0, 0], [1, 1], [1, 2]])  # decoder and caption
    tokens = torch.randint(4, 20, (len(IMAGES), 3, 6), generator=torch.Generator().manual_seed(0))
    cache = model.decoders.new_cache()
    steps = [cache.start(features, [[START], [START]])[:, tags[:, 0]]]
    steps += [cache.extend(step, tags.expand(len(IMAGES), -1, -1)) for step in tokens.unbind(-1)]
    cached = torch.stack(steps, dim=2)
    for image in range(len(IMAGES)):
        for decoder, caption in tags.tolist():
            own = [START, *tokens[image, caption].tolist()]
            expected = uncached_logits(model.generators[decoder], features[image], own)
            torch.testing.assert_close(cached[image, caption], expected, atol=1e-4, rtol=1e-4)


def greedy_without_cache(model, features, decoder, opening, length):
    vocabulary = model.decoders.vocabulary
    tokens = [START, *vocabulary.tokenize(opening)]
    while len(tokens) <= length and tokens[-1] != END:
        logits = uncached_logits(model.generators[decoder], features, tokens)[-1]
        repeats = [second for first, second in pairwise(tokens) if first == tokens[-1]]
        logits[[START, UNKNOWN, *repeats]] = -torch.inf
        tokens.append(int(logits.argmax()))
    return split_words("".join(vocabulary.pieces[token] for token in tokens[1:]))


def test_captions_are_those_of_greedy_decoding_without_a_cache(tiny_clip, tiny_siglip):
    captioner = random_captioner(tiny_clip, tiny_siglip)
    model, features = captioner.model, features_of(captioner.model)
    # With these out of reach, no rule acts but the paper's own, and each simile has to begin again.
    for generator in model.generators:
        generator.head.bias.data[[END, PAUSE, *model.decoders.vocabulary.find([" like", " me"])]] = -30
    results = [result for (result,) in captioner(IMAGES, max_new_tokens=10)]
    assert len({result["literal"] for result in results}) > 1
    for own, result in zip(features, results, strict=True):
        assert split_words(result["literal"]) == greedy_without_cache(model, own, 0, "", 10)
        opening = f"{result['simile']['subject']} {result['simile']['keyword']}"
        words = split_words(result["imaginative"])
        assert words == greedy_without_cache(model, own, 1, opening, len(words))


def test_teacher_forcing_gives_each_caption_what_it_gets_alone(captioner):
    model, features = captioner.model, features_of(captioner.model)[:3]
    captions = [[(1, [5, 6, 7]), (0, [8, 9]), (1, [4])], [(0, [10, 11, 12, 13])], [(1, [7, 7])]]
    alone = [
        uncached_logits(model.generators[decoder], features[image], [START, *tokens[:-1]])
        for image, own in enumerate(captions)
        for decoder, tokens in own
    ]
    torch.testing.assert_close(
        model.decoders.read(features, captions), torch.cat(alone), atol=1e-4, rtol=1e-4
    )


def test_forward_gives_the_logits_of_one_decoder(captioner):
    model, tokens = captioner.model, [5, 6, 7]
    logits = model(model.prepare(IMAGES[0]).trunk[None], torch.tensor([tokens]), "imaginative").logits
    expected = uncached_logits(model.generators[1], features_of(model)[0], [START, *tokens])
    torch.testing.assert_close(logits[0], expected[1:], atol=1e-4, rtol=1e-4)


def test_each_token_is_read_once(captioner):
    lengths = []
    layer = captioner.model.generators[0].layers[0]
    with layer.register_forward_pre_hook(lambda _, inputs: lengths.append(len(inputs[0]))):
        captioner(IMAGES[0], style="literal")
    assert len(lengths) > 2
    assert set(lengths) == {1}


def test_the_decoders_read_all_of_either_towers_tokens(captioner, tiny_siglip):
    assert features_of(captioner.model).shape == (4, 5, 32)  # CLIP has a class token
    model = random_captioner(tiny_siglip, tiny_siglip, picture_tokens=4).model
    assert features_of(model).shape == (4, 4, 32)
    assert model.image_encoder.vision is model.dual_encoder.model.vision_model


@pytest.mark.parametrize(
    "parameters",
    [{}, {"max_new_tokens": 1}, {"max_new_tokens": 200}, {"num_return_sequences": 3}, {"guidance": 2}],
)
def test_each_style_is_kept_whatever_the_batch(captioner, parameters):
    together = captioner(IMAGES, **parameters)
    assert together == [captioner(image, **parameters) for image in IMAGES]
    for result in (result for results in together for result in results):
        assert (has_simile(result["literal"]), has_simile(result["imaginative"])) == (False, True)


def test_a_subject_may_have_words_that_the_vocabulary_lacks(captioner):
    (result,) = captioner(IMAGES[0], subject="The 2 zebras")
    assert result["imaginative"].startswith("The 2 zebras")


def test_a_saved_model_has_its_vocabulary_and_no_tower(captioner, tmp_path):
    captioner.save_pretrained(tmp_path)
    model = AutoModel.from_pretrained(tmp_path, dtype="float32")
    assert {name.split(".")[0] for name in model.own_weights()} == {"average_picture", "generators"}
    assert pipeline("imagination-captioning", model=model, device="cpu")(IMAGES) == captioner(IMAGES)


def test_1gen_writes_one_caption_unless_its_style_is_forced(tiny_clip, tiny_siglip):
    captioner = random_captioner(tiny_clip, tiny_siglip, generators=1)
    assert len(captioner.model.generators) == 1
    for image in IMAGES:
        free, literal, simile = (
            captioner(image, style=style)[0] for style in ("auto", "literal", "imaginative")
        )
        assert free == (simile if has_simile(free["generated_text"]) else literal)
        assert has_simile(simile["generated_text"])
    with pytest.raises(ValueError, match="1GEN writes one caption"):
        captioner(IMAGES[0], num_candidates=2)
    assert len(captioner(IMAGES[0], style="imaginative", num_return_sequences=2)) == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"generators": 3}, "generators must be 1 or 2"),
        ({"generators": 1}, "Prompted decoders are untrained"),
        ({"decoder_kind": "paper"}, "decoding must be 'plain'"),
        ({"decoder_kind": "adapted", "generators": 1}, "decoding must be 'plain'"),
    ],
)
def test_a_config_that_cannot_work_is_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        ImaginationConfig(**fields)
