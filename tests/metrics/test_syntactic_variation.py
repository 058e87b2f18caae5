import sys
from collections import Counter
from itertools import combinations
from statistics import mean

import pytest

from imagination_captioning.metrics.syntactic_variation import compare_syntax, syntactic_variation


def test_ratios_are_the_machines_share_commonest_first(tiny_parser):
    predictions = ["a dog and a dog"] * 12 + ["a picture with no reference"]
    result = syntactic_variation(predictions, [["dog runs"]] * 12 + [[""]], spacy_model=tiny_parser)
    assert list(result["pos"]["ratios"].items()) == [("NN", 2 / 3), ("DT", 1), ("CC", 1), ("VBZ", 0)]
    assert result["pos"]["statistic"] == pytest.approx((2 / 3 + 1) / 2 - 1 / 2)
    assert result["dependencies"]["counts"]["ROOT"] == {"machine": 0, "human": 12}
    assert "rounds:100000" in result["signature"]


def test_the_p_value_is_that_of_the_exact_test():
    machine = Counter(dict(zip("abcdefg", [700, 300, 320, 100, 150, 20, 30], strict=True)))
    human = Counter(dict(zip("abcdefg", [300, 500, 280, 300, 50, 80, 20], strict=True)))
    result = compare_syntax({"pos": machine}, {"pos": human}, "none", seed=0)["pos"]
    ratios = list(result["ratios"].values())
    gaps = [mean(half) - (sum(ratios) - sum(half)) / 4 for half in combinations(ratios, 3)]
    assert result["statistic"] == pytest.approx(gaps[0])
    assert result["p_value"] == pytest.approx(mean(gap >= gaps[0] - 1e-9 for gap in gaps), abs=0.005)
    assert compare_syntax({"pos": machine}, {"pos": human}, "none", seed=0)["pos"] == result
    assert compare_syntax({"pos": machine}, {"pos": human}, "none", seed=1)["pos"] != result


def test_the_same_captions_do_not_differ(tiny_parser):
    captions = ["a dog runs and a cat sits"] * 11
    result = syntactic_variation(captions, captions, spacy_model=tiny_parser)["pos"]
    assert (set(result["ratios"].values()), result["statistic"], result["p_value"]) == ({0.5}, 0, 1)


def test_too_few_captions_get_a_warning_and_no_p_value(tiny_parser):
    with pytest.warns(UserWarning, match="Too few captions"):
        assert syntactic_variation(["a dog"], ["a cat"], spacy_model=tiny_parser)["pos"]["p_value"] is None


@pytest.mark.parametrize(
    ("model", "download"), [("en_core_web_xl",) * 2, ("no/such/folder", "en_core_web_sm")]
)
def test_a_missing_model_comes_with_its_install_command(model, download):
    with pytest.raises((OSError, ImportError), match=f"python -m spacy download {download}$"):
        syntactic_variation(["a dog"], ["a cat"], spacy_model=model)


def test_missing_spacy_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ImportError, match=r"\[syntax\].*spacy download en_core_web_sm"):
        syntactic_variation(["a dog"], ["a cat"])


def test_a_model_that_cannot_parse_is_refused(tmp_path):
    pytest.importorskip("spacy").blank("en").to_disk(tmp_path)
    with pytest.raises(ValueError, match="needs both a tagger and a parser"):
        syntactic_variation(["a dog"], ["a cat"], spacy_model=tmp_path)


def test_a_real_captioner_keeps_to_common_grammar_and_people_do_not(on_coco):
    pytest.importorskip(
        "en_core_web_sm", reason="needs a spaCy model: python -m spacy download en_core_web_sm"
    )
    predictions, references = on_coco("liu2017", 1000)
    machine = syntactic_variation(predictions, references)
    people = syntactic_variation([group[0] for group in references], [group[1:] for group in references])
    for kind in ("pos", "dependencies"):
        assert machine[kind]["p_value"] < 0.01
        assert abs(people[kind]["statistic"]) < machine[kind]["statistic"] / 2
