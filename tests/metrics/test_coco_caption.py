import math
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagination_captioning.metrics.coco_caption import BLEU_KEYS, coco_caption
from imagination_captioning.metrics.meteor import Meteor, meteor
from imagination_captioning.metrics.treebank import treebank_tokens

needs_java = pytest.mark.skipif(shutil.which("java") is None, reason="needs Java on the PATH")

KEYS = [*BLEU_KEYS, "rouge_l", "cider"]
PREDICTIONS = ["A dog runs on the beach.", "a cat on a mat", "two birds fly over water"]
REFERENCES = [
    ["A dog runs on the sand.", "a brown dog at the beach"],
    ["The cat sits on a mat."],
    ["birds over a lake", "two gulls fly", "Water and sky."],
]
TOKENS = {
    "A man's dog isn't here; they're gone.": "a man 's dog is n't here they 're gone",
    'The dogs\' "bowls" cannot wait': "the dogs bowls can not wait",
    "It\u2019s \u201cten\u201d o'clock \u2014 the '90s\u2026": "it 's ten o'clock the '90s",
    "a (red) bus, [big]": "a -lrb- red -rrb- bus -lsb- big -rsb-",
    "black-and-white and/or b&w, AT&T &amp; more": "black-and-white and/or b & w at&t & more",
    "St. Louis Ave. in the U.S. at 3:30 p.m. etc.": "st. louis ave. in the u.s. at 3:30 p.m. etc.",
    "$5.00, 50%, 1,000 and a 1.5-inch #1": "$ 5.00 50 % 1,000 and a 1.5-inch # 1",
    "a dog.the end,then... what?! ok!": "a dog.the end then what ?! ok",
    "plan B. The car wash. :) Café": "plan b the car wash :-rrb- café",
}


def peer_scores(predictions, references):
    """pycocoevalcap's scores of tokenised captions: for each key, the corpus's and each caption's."""
    pytest.importorskip("pycocoevalcap")
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    pair = dict(enumerate(references)), {place: [caption] for place, caption in enumerate(predictions)}
    bleus = zip(*Bleu(4).compute_score(*pair), strict=True)
    return dict(zip(KEYS, [*bleus, Rouge().compute_score(*pair), Cider().compute_score(*pair)], strict=True))


def peer_tokens(groups):
    tokenizer = pytest.importorskip("pycocoevalcap.tokenizer.ptbtokenizer").PTBTokenizer()
    captions = {place: [{"caption": text} for text in group] for place, group in enumerate(groups)}
    return list(tokenizer.tokenize(captions).values())


@pytest.mark.parametrize(("caption", "tokens"), TOKENS.items())
def test_tokens(caption, tokens):
    assert treebank_tokens(caption) == tokens.split()


@needs_java
def test_those_are_the_tokens_of_pycocoevalcap():
    assert peer_tokens([list(TOKENS)]) == [list(TOKENS.values())]


@given(st.text(max_size=40) | st.text("aAn't.-/,(1 ", max_size=20))
def test_any_text_gives_tokens_without_spaces(caption):
    tokens = treebank_tokens(caption)
    assert " ".join(tokens).split() == tokens


def test_scores_worked_by_hand():
    result = coco_caption(["a a b", "x y"], [["a b c d"], ["x y"]])
    first = {key: scores[0] for key, scores in result["per_caption"].items()}
    assert first["bleu_1"] == pytest.approx(2 / 3 * math.exp(1 - 4 / 3))
    assert first["rouge_l"] == pytest.approx(2.44 * (2 / 3) * (1 / 2) / (1 / 2 + 1.44 * 2 / 3))
    cosines = 2 / math.sqrt(5 * 4) + 1 / math.sqrt(2 * 3)
    assert first["cider"] == pytest.approx(10 * cosines / 4 * math.exp(-1 / 72))
    assert result["bleu_2"] == pytest.approx(math.sqrt(4 / 5 * 2 / 3) * math.exp(1 - 6 / 5))


sentences = st.lists(st.sampled_from(["a", "dog", "cat", "on", "mat"]), min_size=1, max_size=8).map(" ".join)


@given(st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3)), min_size=1, max_size=5))
def test_the_arithmetic_is_that_of_pycocoevalcap(images):
    predictions, references = zip(*images, ("an owl", ["the owl"]), strict=True)
    result = coco_caption(predictions, references)
    for key, (score, each) in peer_scores(predictions, references).items():
        assert result[key] == pytest.approx(score, abs=1e-5)
        assert result["per_caption"][key] == pytest.approx(list(each), abs=1e-5)


@needs_java
@pytest.mark.parametrize("system", ["vinyals2017", "dai2017", "liu2017"])
def test_real_captioners_score_as_in_pycocoevalcap(system, on_coco):
    predictions, references = on_coco(system, 1000)
    result = coco_caption(predictions, references)
    for key, (score, _) in peer_scores(peer_tokens([predictions])[0], peer_tokens(references)).items():
        assert result[key] == pytest.approx(score, abs=1e-4)


@pytest.mark.parametrize(
    ("prediction", "references"),
    [("", ["a dog"]), ("a dog", [" "]), ("a dog", []), ("", [""]), ("...", ["."])],
)
def test_a_blank_scores_zero_and_leaves_the_others_alone(prediction, references):
    each = coco_caption([prediction, *PREDICTIONS], [references, *REFERENCES])["per_caption"]
    assert [each[key][0] for key in KEYS] == [0] * 6
    assert each["bleu_2"][1:] == coco_caption(PREDICTIONS, REFERENCES)["per_caption"]["bleu_2"]


@pytest.mark.parametrize("images", [1, 3])
def test_cider_without_a_corpus_says_so(images):
    with pytest.warns(UserWarning, match="CIDEr needs a corpus.*cider_corpus="):
        result = coco_caption(PREDICTIONS[:1] * images, REFERENCES[:1] * images)
    assert (result["cider"], result["per_caption"]["cider"]) == (None, [None] * images)
    assert result["bleu_1"] == pytest.approx(1)


def test_given_a_corpus_a_caption_scores_the_same_alone_and_in_a_batch():
    batch = coco_caption(PREDICTIONS, REFERENCES)["per_caption"]
    for place in range(3):
        alone = coco_caption([PREDICTIONS[place]], [REFERENCES[place]], cider_corpus=REFERENCES)
        assert [alone[key] for key in KEYS] == pytest.approx([batch[key][place] for key in KEYS], abs=1e-9)
        assert "idf:corpus(3)" in alone["signature"]


def test_a_corpus_of_one_is_refused():
    with pytest.raises(ValueError, match="at least two pictures"):
        coco_caption(PREDICTIONS, REFERENCES, cider_corpus=REFERENCES[:1])


@pytest.mark.slow
@needs_java
@pytest.mark.lengthy
def test_meteor_keeps_each_row_its_own_score():
    pytest.importorskip("pycocoevalcap")
    predictions = ["a dog|||runs\r", "", "a cat", "the man is running", "two birds fly"]
    references = [["A dog\nruns."], ["a dog"], [""], ["the man runs", ""], ["two ||| birds fly"]]
    result = coco_caption(predictions, references, meteor=True)
    each = result["per_caption"]["meteor"]
    assert [*each[:3], each[4]] == [1, 0, 0, 1]
    assert 0.2 < each[3] < 1
    assert 0 < result["meteor"] < 1


def test_meteor_without_java_says_what_to_install(monkeypatch, tmp_path):
    pytest.importorskip("pycocoevalcap")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert coco_caption(PREDICTIONS, REFERENCES)["cider"] > 0
    with pytest.raises(OSError, match=r"METEOR needs Java.*install"):
        coco_caption(PREDICTIONS, REFERENCES, meteor=True)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # the peer's own finaliser
def test_a_java_that_fails_is_an_error_and_not_a_hang(monkeypatch, tmp_path):
    pytest.importorskip("pycocoevalcap")
    (tmp_path / "java").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OSError, match="Java process stopped"):
        coco_caption(PREDICTIONS, REFERENCES, meteor=True)


def test_meteor_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap.meteor.meteor", None)
    with pytest.raises(ImportError, match=r"\[meteor\]"):
        coco_caption(PREDICTIONS, REFERENCES, meteor=True)


@pytest.mark.slow
@needs_java
@pytest.mark.lengthy
def test_meteor_from_summed_counts_is_that_of_the_java_program():
    pytest.importorskip("pycocoevalcap")
    # With a perfect match, no match, a blank, and matches by stem and by synonym.
    texts = [*PREDICTIONS, "the cat sits", "zebra", "", "cars running quickly"]
    references = [*REFERENCES, ["the cat sits"], ["a boat"], ["a boat"], ["an automobile runs fast"]]
    own, theirs = [*map(treebank_tokens, texts)], [[*map(treebank_tokens, group)] for group in references]
    java = Meteor()
    counts = java.counts(own, theirs)
    assert meteor(counts).tolist() == pytest.approx(java.scores(own, theirs)[1])
    for draw in np.random.default_rng(0).integers(len(own), size=(5, len(own))):
        expected, _ = java.scores([own[place] for place in draw], [theirs[place] for place in draw])
        assert meteor(counts[draw].sum(axis=0)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("prediction", "reference", "warning"),
    [
        ("a dog", "['a dog', 'a pup']", "references include lists that were saved as text"),
        ("<start> a dog <end>", "a dog", "predictions have markers such as <start>"),
        ("一只狗在雪地里奔跑", "a dog", "predictions do not look like English"),
    ],
)
def test_captions_that_were_misread_are_scored_with_a_warning(prediction, reference, warning):
    with pytest.warns(UserWarning, match=warning):
        result = coco_caption([prediction, "a cat"], [reference, "a cat"])
    assert result["per_caption"]["rouge_l"][0] < 1
