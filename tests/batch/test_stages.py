import io
import json
import pickle
import re
import shutil

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from datasets.fingerprint import Hasher
from PIL import Image

from imagination_captioning import BatchCaptioner, BatchScorer
from imagination_captioning.batch import captioner as captioner_module
from imagination_captioning.batch.stage import once_per_process
from imagination_captioning.metrics.cscorer import cscorer
from imagination_captioning.metrics.simile_aptness import simile_aptness
from imagination_captioning.selector import Caption

KEYS = list(Caption.__annotations__)


def rows_of(batch):
    table = pa.Table.from_pandas(batch) if isinstance(batch, pd.DataFrame) else pa.table(batch)
    return table.to_pylist()


def captions_in(rows):
    return [{key: row[key] for key in KEYS} for row in rows]


def test_it_takes_every_form_of_image(captioner, images, expected, tmp_path):
    (path := tmp_path / "a.png").write_bytes(images[0])
    opened = Image.open(io.BytesIO(images[0]))
    forms = [images[0], path, str(path), opened, np.asarray(opened), pa.scalar(images[0])]
    forms += [{"bytes": images[0], "path": None}, pa.scalar({"bytes": None, "path": str(path)})]
    result = captioner({"image": forms})
    assert result.pop("image") is forms
    assert captions_in(rows_of(result)) == [expected[0]] * len(forms)


def test_a_bad_image_is_a_row_with_its_cause(captioner, images, expected):
    result = captioner({"image": [b"no picture", images[1], None, "gone.png", {"bytes": None}, 7]})
    assert [error is None for error in result["error"]] == [False, True, False, False, False, False]
    assert result["error"][3] == "gone.png: No such file or directory"
    assert result["generated_text"] == [None, expected[1]["generated_text"], None, None, None, None]
    assert len(set(result["model"])) == 1
    assert re.fullmatch(r"[\w-]+@[0-9a-f]{12}", result["model"][0])


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pa.table, pa.record_batch])
def test_every_kind_of_batch_comes_back_as_that_kind_with_the_same_schema(form, captioner, images, expected):
    assert captioner.schema.names == [*KEYS, "error", "model"]
    for cells in ([], [b"bad"], images[:2]):
        batch = form({"number": list(range(len(cells))), "image": cells})
        result = captioner(batch)
        assert type(result) is type(batch)
        schema = (pa.Table.from_pandas(result) if form is pd.DataFrame else pa.table(result)).schema
        assert list(schema)[2:] == list(captioner.schema)
    assert captions_in(rows_of(result)) == expected[:2]
    assert list(rows_of(batch)[0]) == ["number", "image"]


def test_an_iterator_of_frames_as_spark_passes_is_read_lazily(captioner, images, expected):
    frames = (pd.DataFrame({"image": [image]}, index=[7]) for image in images)
    assert captions_in(rows_of(next(captioner(frames)))) == expected[:1]
    assert len(list(frames)) == 3
    (failed,) = captioner(iter([pd.DataFrame({"image": [b"bad"]})]))
    assert failed["simile"][0] is None


def test_it_pickles_small_with_one_hash_and_loads_once_on_its_first_call(captioner, images, monkeypatch):
    once_per_process.cache_clear()
    loads, load = [], captioner_module.load_captioner
    monkeypatch.setattr(captioner_module, "load_captioner", lambda *given: loads.append(1) or load(*given))
    before = pickle.dumps(captioner), Hasher.hash(captioner)
    copy = pickle.loads(before[0])
    assert not loads
    for each in (captioner, copy):
        each({"image": images[:1]})
    assert (pickle.dumps(captioner), Hasher.hash(captioner), loads) == (*before, [1])
    assert len(before[0]) < 2000


def test_the_hash_changes_with_the_parameters_and_the_weights(tiny_checkpoint, tmp_path, images):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "mine")
    first = BatchCaptioner(folder)
    assert (
        Hasher.hash(first)
        == Hasher.hash(BatchCaptioner(folder))
        != Hasher.hash(BatchCaptioner(folder, seed=1))
    )
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"score_slope": 1.0}))
    assert Hasher.hash(first) != Hasher.hash(BatchCaptioner(folder))
    with pytest.raises(ValueError, match="are not those of the job"):
        first({"image": images})


@pytest.mark.slow
def test_datasets_maps_it_in_two_processes_and_then_from_its_cache(captioner, images, expected, tmp_path):
    captioner({"image": images})  # a fork after torch has started its threads must not hang
    cells = [{"bytes": data} for data in (*images[:3], b"bad", b"bad", images[3])]
    dataset = datasets.Dataset.from_dict({"image": cells}).cast_column("image", datasets.Image())
    dataset.save_to_disk(tmp_path / "data")

    def mapped():
        return datasets.load_from_disk(tmp_path / "data").map(
            captioner, batched=True, batch_size=1, num_proc=2
        )

    first = mapped()
    rows = first.remove_columns("image").to_list()
    assert captions_in(row for row in rows if not row["error"]) == expected
    assert first.features["image"] == datasets.Image()
    written = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("cache-*")}
    assert mapped().cache_files == first.cache_files
    assert written and {file: file.stat().st_mtime_ns for file in tmp_path.rglob("cache-*")} == written


def test_datasets_can_remove_the_images_or_stream_them(captioner, images, expected):
    dataset = datasets.Dataset.from_dict({"image": images})
    for each in (dataset, dataset.to_iterable_dataset()):
        assert captions_in(each.map(captioner, batched=True, remove_columns="image")) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stlye": "literal"}, "Unknown parameter 'stlye'"),
        ({"num_return_sequences": 2}, "each image has one row"),
        ({"dtype": "float7"}, "dtype must be"),
    ],
)
def test_a_bad_option_is_refused_before_any_worker_starts(options, cause, tiny_checkpoint):
    with pytest.raises(ValueError, match=cause):
        BatchCaptioner(tiny_checkpoint, **options)


def test_a_missing_column_or_a_single_row_is_explained(captioner, images):
    with pytest.raises(ValueError, match=r"no column 'image'\. Set image_column to one of: jpg"):
        captioner({"jpg": images})
    with pytest.raises(TypeError, match="batched=True"):
        captioner({"image": images[0]})


@pytest.mark.parametrize(("model", "metric"), [("tiny_scorer", cscorer), ("tiny_judge", simile_aptness)])
def test_the_scorer_gives_the_metrics_scores_and_a_row_for_each_failure(model, metric, images, request):
    folder, captions = (
        request.getfixturevalue(model),
        ["The cat looks like a cloud.", "The sky looks like a cat."],
    )
    scorer = pickle.loads(pickle.dumps(BatchScorer(folder, caption_column="text", batch_size=3)))
    result = scorer(
        {"image": [images[0], b"bad", images[1], images[1]], "text": [captions[0], "A", None, captions[1]]}
    )
    first, last = metric(captions, images[:2], model=folder)["scores"]
    assert result["score"] == [pytest.approx(first, abs=1e-5), None, None, pytest.approx(last, abs=1e-5)]
    assert "should be text" in result["error"][2]
    assert len(pickle.dumps(scorer)) < 2000


def test_a_prefix_keeps_the_captioners_columns_beside_the_scorers(captioner, tiny_scorer, images):
    captioned = captioner({"image": images})
    scored = BatchScorer(tiny_scorer, caption_column="literal", prefix="literal_")(captioned)
    assert scored["score"] == captioned["score"] != scored["literal_score"]
    with pytest.warns(UserWarning, match="score, error, model are replaced"):
        BatchScorer(tiny_scorer, caption_column="literal")(captioned)
