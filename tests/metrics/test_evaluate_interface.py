import os
import socket
import subprocess
import sys

import datasets
import evaluate
import numpy as np
import pytest

import imagination_captioning
from imagination_captioning.hub import METRICS
from imagination_captioning.metrics.caption_anomalies import caption_anomalies

NAMES = ["diversity", "caption_anomalies", "syntactic_variation", "coco_caption"]
PREDICTIONS = ["a dog and a dog", "a cat sits on the mat", "the dog looks like a"]
REFERENCES = [["a dog runs", "the dog sits"], ["the cat sits on a mat"], ["a dog", "a cat runs"]]


@pytest.fixture
def load(tmp_path):
    return lambda name, **options: evaluate.load(name, cache_dir=str(tmp_path), **options)


@pytest.fixture
def parsing(tiny_parser):
    return {"spacy_model": tiny_parser, "min_count": 1, "rounds": 100}


@pytest.fixture
def options(name, parsing):
    return parsing if name == "syntactic_variation" else {}


@pytest.mark.parametrize("name", NAMES)
def test_batches_and_single_items_add_up_to_one_call(name, load, options):
    metric = load(name)
    whole = metric.compute(predictions=PREDICTIONS, references=REFERENCES, **options)
    metric.add_batch(predictions=PREDICTIONS[:1], references=REFERENCES[:1])
    metric.add_batch(predictions=[], references=[])
    metric.add(prediction=PREDICTIONS[1], reference=REFERENCES[1][0])
    assert metric.compute(predictions=PREDICTIONS[2:], references=REFERENCES[2:], **options) == whole
    assert metric.name == name
    assert whole["signature"].startswith(name)
    assert whole["signature"].endswith(f"version:{imagination_captioning.__version__}")


def test_all_four_combine_without_a_network(load, parsing, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a connection"))
    combined = evaluate.combine([load(name) for name in NAMES])
    combined.add_batch(predictions=PREDICTIONS[:2], references=REFERENCES[:2])
    combined.add(prediction=PREDICTIONS[2], reference=REFERENCES[2])
    result = combined.compute(training_captions=["A dog and a dog."], **parsing)
    assert result["flags"] == [["stutter"], [], ["unfinished"]]
    assert result["copied_rate"] == 1 / 3
    assert (
        result["cider"]
        == load("coco_caption").compute(predictions=PREDICTIONS, references=REFERENCES)["cider"]
    )
    assert result["pos"]["counts"]["DT"] == {"machine": 6, "human": 4}
    assert {f"{name}_signature" for name in NAMES} <= set(result)


@pytest.mark.parametrize("name", METRICS)
def test_an_unknown_option_is_refused_wherever_it_is_given(name, load):
    with pytest.raises(ValueError, match=f"Unknown option 'metor' for {name}"):
        load(name, metor=True)
    with pytest.raises(ValueError, match=f"Unknown option 'metor' for {name}"):
        load(name).compute(predictions=PREDICTIONS, references=REFERENCES, metor=True)


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("coco_caption", "cider_corpus, meteor"),
        ("diversity", "training_captions, top, seed"),
        ("clipscore", "model, prefix, device"),
        ("caption_anomalies", "It takes none"),
    ],
)
def test_the_refusal_names_the_options_and_keeps_none_of_the_captions(name, choices, load):
    metric = load(name)
    with pytest.raises(ValueError, match=choices):
        metric.compute(predictions=PREDICTIONS, references=REFERENCES, training=["a dog"])
    with pytest.raises(ValueError, match="predictions is None"):
        metric.compute()


def test_an_option_given_at_loading_is_the_default(load):
    metric = load("diversity", top=1)
    assert len(metric.compute(predictions=PREDICTIONS, top=2)["top_captions"]) == 2
    assert len(metric.compute(predictions=PREDICTIONS)["top_captions"]) == 1


def test_a_combination_of_our_metrics_refuses_what_none_of_them_takes(load):
    combined = evaluate.combine([load("diversity"), load("coco_caption")])
    with pytest.raises(ValueError, match=r"'metor' for diversity or coco_caption.* top, .* meteor"):
        combined.compute(PREDICTIONS, REFERENCES, top=1, metor=True)


class Outsider(evaluate.Metric):
    def _info(self):
        return evaluate.MetricInfo("", "", datasets.Features(predictions=datasets.Value("string")))

    def _compute(self, predictions, **options):
        return {"handed": options}


def test_options_pass_to_and_from_other_peoples_metrics(load):
    combined = evaluate.combine([load("diversity"), Outsider(keep_in_memory=True)])
    result = combined.compute(PREDICTIONS, top=1, max_order=2)
    assert (len(result["top_captions"]), result["handed"]) == (1, {"top": 1, "max_order": 2})


def test_references_are_optional_where_they_can_be(load):
    combined = evaluate.combine([load("diversity"), load("caption_anomalies")])
    combined.add_batch(predictions=PREDICTIONS)
    result = combined.compute()
    assert (result["human"], result["stutter_rate"]) == (None, 1 / 3)


@pytest.mark.parametrize(
    "convert", [tuple, iter, np.array, lambda texts: datasets.Dataset.from_dict({"text": texts})["text"]]
)
def test_any_ordered_collection_serves_as_a_list(load, convert):
    assert load("caption_anomalies").compute(predictions=convert(PREDICTIONS)) == caption_anomalies(
        PREDICTIONS
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ("abc", [["a"], ["b"], ["c"]], "predictions should be a list, not one string"),
        (["a", "b", "c"], "abc", "references should be a list, not one string"),
        (["a", "b"], [["a"]], "2 predictions but 1 references"),
        (["a", None], [["a"], ["b"]], r"predictions\[1\] should be a string, not None"),
        (["a", 3], [["a"], ["b"]], r"predictions\[1\] should be a string, not 3"),
        (["a", "b"], [["a"], None], r"references\[1\] should be a list, not None"),
        (["a", "b"], [["a"], ["b", None]], r"references\[1\]\[1\] should be a string"),
        ({"1": "a"}, [["a"]], "predictions should be a list, not dict"),
        (["a" * 100_001], [["a"]], "a caption may have 100,000"),
        (None, [["a"]], "predictions should be a list, not None"),
        (None, None, "predictions is None"),
        ([], [], "predictions is empty"),
    ],
    ids=lambda value: f"{value!r:.20}",
)
def test_bad_input_is_named(name, predictions, references, message, load):
    with pytest.raises(ValueError, match=message):
        load(name).compute(predictions=predictions, references=references)


@pytest.mark.parametrize("name", ["syntactic_variation", "coco_caption"])
def test_missing_references_are_named(name, load):
    with pytest.raises(ValueError, match="references should be a list, not None"):
        load(name).compute(predictions=PREDICTIONS)


def test_a_refused_batch_loses_no_other(load):
    metric = load("caption_anomalies")
    metric.add_batch(predictions=PREDICTIONS)
    with pytest.raises(ValueError, match="not None"):
        metric.add_batch(predictions=["a", None])
    assert metric.compute() == caption_anomalies(PREDICTIONS)


def test_a_metric_can_be_used_again_after_an_error(load):
    metric = load("diversity")
    with pytest.raises(ValueError, match="training_captions should be a list"):
        metric.compute(predictions=PREDICTIONS, training_captions="a dog")
    assert metric.compute(predictions=PREDICTIONS[:1])["captions"] == 1


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("gap", ["\n", "\r", "\r\n", "|||", " ||| ", "\u2028"])
def test_line_breaks_and_bars_count_as_a_space(name, gap, load, options):
    broken = load(name).compute(
        predictions=[PREDICTIONS[0].replace(" ", gap), *PREDICTIONS[1:]],
        references=[[reference.replace(" ", gap) for reference in group] for group in REFERENCES],
        **options,
    )
    assert broken == load(name).compute(predictions=PREDICTIONS, references=REFERENCES, **options)


@pytest.mark.slow
def test_nothing_is_loaded_that_is_not_needed(tmp_path):
    script = f"""
import sys, evaluate, imagination_captioning
evaluate.load("syntactic_variation")
evaluate.combine(["diversity", "caption_anomalies", "coco_caption"]).compute({PREDICTIONS}, {REFERENCES})
print(sorted({{"spacy", "pycocoevalcap", "matplotlib"}} & set(sys.modules)))
"""
    without_java = {**os.environ, "PATH": "", "HF_HOME": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", script], env=without_java, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "[]\n"), run.stderr
