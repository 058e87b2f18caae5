"""Files that the first release wrote still open, and mean what they meant.

write_v1.py had that release write everything in v1/, and record its own results in v1/expected/. The images
are of four coloured circles, and the models are tiny ones that know their captions by heart.
"""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import datasets
import huggingface_hub
import pytest
import torch
import transformers
from commands import succeeds
from packaging.version import Version
from transformers import AutoModel, pipeline

from imagination_captioning.metrics.cscorer import cscorer

pytestmark = pytest.mark.usefixtures("v1")

EXPECTED = Path(__file__).with_name("v1") / "expected"
IMAGES = [f"circles/test/{colour}.png" for colour in ("blue", "green", "red", "yellow")]
DATA = "--data custom:circles"
ON_CPU = {"dtype": "float32", "device": "cpu"}
TOLERANCE = 1e-3  # far above the differences between CPUs, and far below what a misread weight does


def expected(name):
    return json.loads((EXPECTED / f"{name}.json").read_text(encoding="utf-8"))


def imagine(command):
    return succeeds(*command.split())


def portable(text):
    """Without the two things that differ from run to run: the working folder and the package's version."""
    text = text.replace(f"{Path.cwd()}/", "")
    return re.sub(r'(\|version:|"version": ")[^|"]+', r"\1VERSION", text)


def json_lines(text):
    return [json.loads(line) for line in portable(text).splitlines()]


def printed_by(command):
    return json_lines(imagine(f"{command} --json").stdout)


def files_in(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


def differences(stored, current, tolerance=TOLERANCE, path=""):
    """Each place where `current` lacks a key or a value of `stored`. It is free to have more keys."""
    if isinstance(stored, dict) and isinstance(current, dict):
        found = [f"{path}/{key} is gone" for key in stored if key not in current]
        shared = [key for key in stored if key in current]
    elif isinstance(stored, list) and isinstance(current, list):
        found = [] if len(stored) == len(current) else [f"{path} had {len(stored)} items, not {len(current)}"]
        shared = range(min(len(stored), len(current)))
    elif isinstance(stored, str) and "|" in stored:  # a signature, whose parts count as keys
        return [f"{path} lost {part}" for part in stored.split("|") if part not in str(current).split("|")]
    else:
        wanted = pytest.approx(stored, abs=tolerance) if isinstance(stored, float) else stored
        return [] if current == wanted else [f"{path} was {stored!r}, not {current!r}"]
    for key in shared:
        found += differences(stored[key], current[key], tolerance, f"{path}/{key}")
    return found


@pytest.mark.parametrize(
    ("stored", "current", "found"),
    [
        ({"score": 0.5}, {"score": 0.5001, "new": 1}, []),
        ({"score": 0.5}, {"score": 0.51}, ["/score was 0.5, not 0.51"]),
        ({"style": "literal"}, {"style": None}, ["/style was 'literal', not None"]),
        ({"rows": [{"score": 0.5}]}, {"rows": [{"mean": 0.5}]}, ["/rows/0/score is gone"]),
        ({"rows": [1, 2]}, {"rows": [1]}, ["/rows had 2 items, not 1"]),
        ({"signature": "cscorer|heads:3"}, {"signature": "cscorer|new:1|heads:3"}, []),
        ({"signature": "cscorer|heads:3"}, {"signature": "cscorer|heads:2"}, ["/signature lost heads:3"]),
    ],
)
def test_the_comparison_allows_only_new_keys_and_rounding(stored, current, found):
    assert differences(stored, current) == found


# Checkpoints

CAPTIONERS = {
    "prompted": {},
    "adapted": {"num_candidates": 8},  # with guarded decoding
    "paper": {},
    "paper-trained-tower": {},
    "1gen": {},
}


def captions_by(model, **parameters):
    return pipeline("imagination-captioning", model=model, **ON_CPU)(IMAGES, **parameters)


@torch.inference_mode()
def logits_of(model):
    """A few of each decoder's, for an image and tokens that it has never seen."""
    captioner = AutoModel.from_pretrained(model, dtype="float32")
    size = 16 if captioner.config.decoder_kind == "paper" else 32
    pixels = torch.arange(3.0 * size * size).sin().view(1, 3, size, size)
    return {
        style: captioner(pixels, torch.tensor([[5, 6, 7]]), style).logits[0, -1, 4:10].tolist()
        for style in ("literal", "imaginative")
    }


def scores_by(model):
    captions = [
        "The blue circle looks like a lake.",
        "The red circle looks like a lime.",  # the wrong subject
        "The red circle looks like a lake.",  # the wrong predicate
        "The yellow circle looks like a",  # a grammar mistake
    ]
    return json.loads(portable(json.dumps(cscorer(captions, IMAGES, model=model, **ON_CPU))))


@pytest.mark.parametrize("name", CAPTIONERS)
def test_a_captioner_writes_the_same_captions(name):
    captions = captions_by(f"models/{name}", **CAPTIONERS[name])
    assert differences(expected("captions")[name], captions) == []


@pytest.mark.parametrize("name", CAPTIONERS)
def test_a_captioner_gives_the_same_logits(name):
    """Captions that are known by heart could survive a weight that is not loaded. Logits cannot."""
    assert differences(expected("logits")[name], logits_of(f"models/{name}")) == []


@pytest.mark.parametrize("name", ["scorer", "adapted", "prompted"])
def test_a_scorer_gives_the_same_scores_alone_or_inside_a_captioner(name):
    assert differences(expected("scores")[name], scores_by(f"models/{name}")) == []


# Training runs

RUN = f"{DATA} --cache features --cpu"
# No dropout, since its random numbers depend on the build of torch.
SCORER = (
    f"train scorer {RUN} --dual-encoder tiny-v1/siglip --hidden-size 16 --dropout 0 --logit-scale 20 "
    "--gamma 0.1 --batch-size 16 --learning-rate 0.005"
)
CAPTIONER = f"train captioner {RUN} --scorer models/scorer --batch-size 12"
ADAPTED = f"{CAPTIONER} --trunk tiny-v1/smolvlm --rank 4 --learning-rate 0.01"
PAPER = f"{CAPTIONER} --preset paper --width 16 --layers 1 --learning-rate 0.005"
TO_THE_END = "--max-steps 400 --validate-every 400"

FINISHED_RUNS = {
    "models/scorer": f"{SCORER} {TO_THE_END}",
    "models/adapted": f"{ADAPTED} {TO_THE_END}",
    "models/paper": f"{PAPER} {TO_THE_END} --tower tiny-v1/clip",
    "models/paper-trained-tower": (
        f"{PAPER} {TO_THE_END} --tower tiny-v1/siglip --train-tower --tower-learning-rate 0.0005"
    ),
    "models/1gen": f"{PAPER} {TO_THE_END} --tower tiny-v1/clip --generators 1",
}
# Each was stopped after it had saved its state at step 20.
BRIEFLY = "--max-steps 24 --validate-every 8 --save-every 20 --schedule constant"
INTERRUPTED_RUNS = {
    "interrupted/scorer": f"{SCORER} {BRIEFLY}",
    "interrupted/captioner": f"{ADAPTED} {BRIEFLY}",
}


def validated_steps(result):
    return [int(step) for step in re.findall(r"^step (\d+):", result.stderr, re.MULTILINE)]


def losses_of(folder):
    """The mean training loss before each validation."""
    history = json.loads(Path(folder, "training.json").read_text(encoding="utf-8"))["history"]
    return [{"step": figures["step"], "loss": figures["loss"]} for figures in history]


@pytest.mark.parametrize("folder", FINISHED_RUNS)
def test_the_command_of_a_finished_run_trains_nothing(folder):
    before = files_in(folder)
    result = imagine(f"{FINISHED_RUNS[folder]} --output {folder} --json")
    assert validated_steps(result) == []
    assert files_in(folder) == before
    assert differences(expected("finished-runs")[folder], json_lines(result.stdout)) == []


@pytest.mark.parametrize(
    ("folder", "tolerance"),
    [
        ("interrupted/scorer", TOLERANCE),
        ("interrupted/captioner", 0.02),  # it trains in bfloat16 where the CPU has that
    ],
)
def test_an_interrupted_run_goes_on_from_its_step_with_its_weights(folder, tolerance):
    result = imagine(f"{INTERRUPTED_RUNS[folder]} --output {folder}")
    assert validated_steps(result) == [24]  # from step 0, it would be 8, 16 and 24
    assert differences(expected("resumed-runs")[folder], losses_of(folder), tolerance) == []


# The feature cache

ENCODE = f"data encode {DATA} --cache features --device cpu"
BACKBONES = {
    "trunk": "--trunk tiny-v1/smolvlm",
    "dual-encoder": "--dual-encoder tiny-v1/siglip",
    "tower": "--dual-encoder tiny-v1/clip",
}


@pytest.mark.parametrize("features", BACKBONES)
def test_no_cached_image_is_encoded_again(features):
    (report,) = printed_by(f"{ENCODE} --only {features} {BACKBONES[features]}")
    assert report["features"] == features
    assert (report["cached"], report["encoded"], report["failed"]) == (20, 0, 0)


def test_no_cached_caption_is_encoded_again():
    def when_written():
        return {file: file.stat().st_mtime_ns for file in Path("features").rglob("*.safetensors")}

    before = when_written()
    imagine(f"{SCORER} --max-steps 1 --output new-scorer")
    assert when_written() == before


# Caption files

CAPTION_FILES = {
    "jsonl": "captions/captions.jsonl",
    "csv": "captions/captions.csv",
    "html": "captions/captions.html",
    "coco": "captions/captions.json",
    "imagefolder": "imagefolder/metadata.jsonl",
    "score": "captions/scores.jsonl",  # what `imagine score --json` printed
    "report": "captions/report.jsonl",  # from the folder of `imagine evaluate captions`
}
AUDIT = "--references captions/references.csv --no-syntax"


def read_back(file):
    (result,) = printed_by(f"audit {file} {AUDIT}")
    (system,) = result["systems"]
    return {
        "captions": sorted(each["caption"] for each in system["diversity"]["top_captions"]),
        "matched": system["matched"],
        "cider": system["compared"]["coco_caption"]["cider"],  # it falls if a caption meets the wrong image
    }


@pytest.mark.parametrize("kind", CAPTION_FILES)
def test_a_caption_file_reads_back_with_its_captions_and_their_images(kind):
    assert differences(expected("caption-files")[kind], read_back(CAPTION_FILES[kind])) == []


# The commands' JSON

METRICS = f"evaluate metrics {DATA} --model models/scorer --cache features --device cpu"
COMMANDS = {
    "score": "score captions/captions.jsonl . --model models/scorer --device cpu",
    "audit": f"audit captions/captions.jsonl captions/flawed.csv --training training.csv {AUDIT}",
    "data-stats": f"data stats {DATA}",
    "evaluate-metrics": f"{METRICS} --metric cscorer --metric clipscore --metric coco_caption",
    "evaluate-captions": (
        f"evaluate captions {DATA} --model models/adapted --baseline models/prompted --scorer models/scorer "
        "--training-data custom:circles --min-references 1 --no-meteor "
        "--cache features --device cpu --dtype float32"
    ),
}


def write_training_captions():
    """Without the split column, since the first release wrongly counted held-out captions as training."""
    lines = Path("circles/captions.csv").read_text(encoding="utf-8").splitlines()
    Path("training.csv").write_text("".join(line.rpartition(",")[0] + "\n" for line in lines))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_json_keeps_every_key_and_value(name):
    write_training_captions()
    assert differences(expected(name), printed_by(COMMANDS[name])) == []


# Exported pairs


def pairs_in(file):
    text = Path(file).read_text(encoding="utf-8-sig")
    return list(csv.DictReader(portable(text).splitlines())) if file.endswith(".csv") else json_lines(text)


def row_of_an_outside_metric(pairs):
    """It gives the longer caption the higher score, and hands the scores back by each pair's id."""
    lines = ["id,score", *(f"{pair['id']},{len(pair['caption'])}" for pair in pairs)]
    Path("characters.csv").write_text("\n".join(lines))
    (result,) = printed_by(f"{METRICS} --metric coco_caption --scores characters.csv")
    return next(row for row in result["tables"][0]["rows"] if row["group"] == "outside")


def test_scores_of_exported_pairs_still_find_their_pairs():
    row = row_of_an_outside_metric(pairs_in("pairs/pairs.jsonl"))
    assert differences(expected("outside-metric"), row) == []


@pytest.mark.parametrize("file", ["pairs.jsonl", "pairs.csv"])
def test_the_same_pairs_are_exported(file):
    imagine(f"{METRICS} --export {file}")
    assert differences(pairs_in(f"pairs/{file}"), pairs_in(file)) == []


# An exported dataset

EXPORT_DATASET = f"export dataset exported-dataset {DATA}"


def rows_of_the_exported_dataset():
    """Those of the test split, with the colour of each image's centre in place of the image."""
    rows = datasets.load_dataset("exported-dataset", split="test")
    return [row | {"image": list(row["image"].getpixel((12, 10)))} for row in rows]


def test_an_exported_dataset_loads():
    assert rows_of_the_exported_dataset() == expected("exported-dataset")


def test_an_exported_dataset_can_be_replaced_by_a_new_export():
    imagine(f"{EXPORT_DATASET} --overwrite")
    assert differences(expected("exported-dataset"), rows_of_the_exported_dataset()) == []
    assert len(list(Path("exported-dataset").rglob("*.parquet"))) == 3  # no old shard is left


# An exported model, of `models/adapted`

WITHOUT_THE_PACKAGE = f"""
import json, sys
sys.modules["imagination_captioning"] = None  # so that it cannot be imported
from transformers import pipeline
captioner = pipeline("imagination-captioning", "exported-model", trust_remote_code=True, **{ON_CPU})
print(json.dumps(captioner({IMAGES}, **{CAPTIONERS["adapted"]})))
"""


def test_an_exported_model_writes_the_same_captions_with_the_package():
    captions = captions_by("exported-model", **CAPTIONERS["adapted"])
    assert differences(expected("captions")["adapted"], captions) == []


@pytest.mark.slow
@pytest.mark.skipif(
    Version(transformers.__version__) < Version("5.27")
    or Version(huggingface_hub.__version__) < Version("2.8"),
    reason="the first release's code needs transformers 5.27 and huggingface_hub 2.8",
)
def test_an_exported_model_writes_the_same_captions_without_the_package(v1):
    caches = {"HF_HUB_CACHE": str(v1 / "hub"), "HF_MODULES_CACHE": str(v1 / "modules"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE]
    run = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert differences(expected("captions")["adapted"], json.loads(run.stdout)) == []


def test_an_exported_model_can_be_replaced_by_a_new_export():
    imagine("export model exported-model --model models/paper --overwrite")
    assert differences(expected("captions")["paper"], captions_by("exported-model")) == []
