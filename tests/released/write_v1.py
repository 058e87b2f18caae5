"""Write v1/: a small file of each stored format, and the results that the first release gave for it.

It runs only in a checkout of c4b10ff, with this folder copied in. It is kept to show where v1/ came from.
Never write v1/ again with a later version: the tests would then compare that version with itself.

    OMP_NUM_THREADS=1 PYTHONPATH=src:tests/support python tests/released/write_v1.py
"""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import commands
import datasets
import test_formats as formats
import tiny_backbones
import torch
import transformers
from huggingface_hub import constants
from imagination_captioning.caption_features import plain_caption
from imagination_captioning.dual_encoder import DualEncoder
from imagination_captioning.trunk import Trunk
from PIL import Image, ImageDraw
from test_formats import imagine, portable, printed_by

from imagination_captioning import ImaginationConfig, ImaginationModel
from imagination_captioning.backbones import Backbone
from imagination_captioning.training.run_folder import RunFolder

V1 = Path(__file__).resolve().with_name("v1")
ARCHIVED = (
    "circles",
    "hub",
    "models",
    "interrupted",
    "features",
    "imagefolder",
    "exported-dataset",
    "exported-model",
)
PLAIN = ("captions", "pairs", "expected")

# Each colour's RGB, where it lies, and what it looks like: usually, sometimes, and to the bare trunk.
COLOURS = {
    "blue": ((30, 60, 220), "table", "lake", "whale", "planet"),
    "green": ((40, 170, 60), "wall", "lime", "frog", "meadow"),
    "red": ((220, 30, 40), "plate", "cherry", "tomato", "sunset"),
    "yellow": ((240, 210, 30), "carpet", "lemon", "coin", "moon"),
}
SHADES = {"train": (240, 230, 220), "validation": (235,), "test": (225,)}  # of the background
PROMPTS = {"literal": "Describe it.", "imaginative": "Give a simile."}
FLAWED = ["A blue circle.", "A green circle and a green circle.", "A red circle on a", "A yellow circle."]


def human_captions(colour):
    _, place, usual, rare, _ = COLOURS[colour]
    return [
        f"The {colour} circle looks like a {usual}.",
        f"A {colour} circle is on a {place}.",
        f"This {colour} spot looks like a small {rare}.",
    ]


def trunk_captions(colour):
    """Unlike people's, so that a captioner that loses its adapters is noticed."""
    return {
        "literal": f"A {colour} disc hangs in a room.",
        "imaginative": f"The {colour} disc looks like a {COLOURS[colour][-1]}.",
    }


def draw(colour, shade):
    image = Image.new("RGB", (24, 20), (shade,) * 3)
    ImageDraw.Draw(image).ellipse((3, 2, 19, 18), COLOURS[colour][0])
    return image


def write_table(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def write_circles():
    rows = [("image", "caption", "split")]
    for split, shades in SHADES.items():
        Path("circles", split).mkdir(parents=True)
        for colour in COLOURS:
            for number, shade in enumerate(shades):
                name = f"test/{colour}.png" if split == "test" else f"{split}/{colour}-{shade}.png"
                draw(colour, shade).save(f"circles/{name}")
                # They occur three times, twice and once in training, so that no two are equally probable.
                rows += [(name, text, split) for text in human_captions(colour)[: 3 - number]]
    write_table("circles/captions.csv", rows)

    # For the audit. With one reference for each image, its sample of people's captions is no matter of luck.
    for name, texts in (("references", [human_captions(each)[0] for each in COLOURS]), ("flawed", FLAWED)):
        write_table(f"captions/{name}.csv", [("image", "caption"), *zip(formats.IMAGES, texts, strict=True)])


def fit(model, loss, learning_rate):
    optimizer = torch.optim.AdamW(model.parameters(), learning_rate)
    for _ in range(400):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    return model


def trained_trunk(folder):
    """It answers both prompts, as the prompted decoders need."""
    ours = Trunk.load(Backbone(folder))
    model = transformers.Idefics3ForConditionalGeneration.from_pretrained(folder)
    markup = "<|im_start|>User:<fake_token_around_image><global-img>" + "<image>" * 4
    prefix = ours.tokenize(f"{markup}<fake_token_around_image>", as_text=False)
    pixels, questions, answers = [], [], []
    for colour in COLOURS:
        for style, caption in trunk_captions(colour).items():
            for shade in (220, 240):
                pixels.append(ours.prepare(draw(colour, shade))[None])
                questions.append(prefix + ours.instruction(PROMPTS[style]))
                answers.append([*ours.tokenize(f" {caption}"), ours.end_token])
    pairs = list(zip(questions, answers, strict=True))

    def padded(rows, filler):
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, filler)

    tokens = padded([question + answer for question, answer in pairs], 0)
    labels = padded([[-100] * len(question) + answer for question, answer in pairs], -100)
    return fit(model, lambda: model(tokens, pixel_values=torch.stack(pixels), labels=labels).loss, 0.003)


def trained_siglip(folder):
    """It matches each colour with its captions, so that scores are far apart."""
    ours = DualEncoder.load(Backbone(folder))
    model = transformers.AutoModel.from_pretrained(folder)
    texts = [[*human_captions(colour), *trunk_captions(colour).values()] for colour in COLOURS]
    plain = [plain_caption(text) for own in texts for text in own]
    tokens = ours.tokenizer(plain, padding="max_length", max_length=ours.max_tokens, return_tensors="pt")
    pixels = torch.stack([ours.prepare(draw(colour, 230)) for colour in COLOURS])
    owners = torch.arange(len(COLOURS)).repeat_interleave(len(texts[0]))

    def loss():
        output = model(tokens["input_ids"], pixels)
        return torch.nn.functional.cross_entropy(5 * output.text_embeds @ output.image_embeds.T, owners)

    return fit(model, loss, 0.0003)


def save_dual_encoder(folder, kind, **sizes):
    """Smaller still than the other tests' own."""
    tiny_backbones.save_tiny_dual_encoder(folder, kind)
    config = transformers.AutoConfig.from_pretrained(folder, **sizes)
    config.text_config.max_position_embeddings = 32
    transformers.AutoModel.from_config(config).save_pretrained(folder)


def write_backbones():
    """Under made-up Hub ids and commits, so that no checkpoint names a folder."""
    folders = []
    for digit, name in enumerate(("smolvlm", "siglip", "clip"), 1):
        repository, commit = Path(f"hub/models--tiny-v1--{name}"), str(digit) * 40
        (repository / "refs").mkdir(parents=True)
        (repository / "refs" / "main").write_text(commit)
        folders.append(str(repository / "snapshots" / commit))
    trunk, siglip, clip = folders

    texts = [text for each in COLOURS for text in (*human_captions(each), *trunk_captions(each).values())]
    tiny_backbones.WORDS = " ".join([*texts, *map(str.lower, texts), *PROMPTS.values(), "photo depicts"])
    tiny_backbones.save_tiny_trunk(trunk)
    save_dual_encoder(siglip, "siglip")
    save_dual_encoder(clip, "clip", projection_dim=32)
    models = trained_trunk(trunk), trained_siglip(siglip), transformers.AutoModel.from_pretrained(clip)
    for model, folder in zip(models, folders, strict=True):
        model.to(torch.bfloat16).save_pretrained(folder)  # for half the size


def write_prompted():
    config = ImaginationConfig(
        trunk="tiny-v1/smolvlm",
        dual_encoder="tiny-v1/siglip",
        literal_prompt=PROMPTS["literal"],
        imaginative_prompt=PROMPTS["imaginative"],
        picture_tokens=4,
        hidden_size=32,
        score_midpoint=0.5,
        score_slope=2.0,
        threshold=0.8,  # above its scores, so that it chooses the literal captions
    )
    model = ImaginationModel(config)
    pixels = torch.stack([model.prepare(image).trunk for image in formats.IMAGES])
    model.average_picture.data.copy_(model.decoders.trunk.encode(pixels).mean(0))
    model.save_pretrained("models/prompted")


def interrupt(command):
    """As Ctrl-C would, just after the run has saved its state."""
    save_state = RunFolder.save_state

    def save_and_stop(*arguments):
        save_state(*arguments)
        raise KeyboardInterrupt

    with mock.patch.object(RunFolder, "save_state", save_and_stop):
        commands.imagine(*command.split())


def expect(name, result):
    Path("expected").mkdir(exist_ok=True)
    Path(f"expected/{name}.json").write_text(json.dumps(result, indent=1) + "\n")


def write_models():
    for features, backbone in formats.BACKBONES.items():
        imagine(f"{formats.ENCODE} --only {features} {backbone}")
    write_prompted()
    runs = formats.FINISHED_RUNS
    expect("finished-runs", {folder: printed_by(f"{runs[folder]} --output {folder}") for folder in runs})

    losses = {}
    for folder, command in formats.INTERRUPTED_RUNS.items():
        interrupt(f"{command} --output {folder}")
        assert Path(folder, "resume.safetensors").is_file()
        imagine(f"{command} --output un{folder}")  # a resumed run ends as one that was never stopped
        losses[folder] = formats.losses_of(f"un{folder}")
    expect("resumed-runs", losses)

    captioners = formats.CAPTIONERS
    expect(
        "captions", {name: formats.captions_by(f"models/{name}", **captioners[name]) for name in captioners}
    )
    expect("logits", {name: formats.logits_of(f"models/{name}") for name in captioners})
    expect(
        "scores", {name: formats.scores_by(f"models/{name}") for name in ("scorer", "adapted", "prompted")}
    )


def write_captions_and_reports():
    files, caption = formats.CAPTION_FILES, "caption --model models/adapted --device cpu --dtype float32"
    for kind in ("jsonl", "csv", "html", "coco"):
        imagine(f"{caption} circles/test --output {files[kind]}")
    imagine(f"{caption} {shutil.copytree('circles/test', 'imagefolder')} --format imagefolder")
    Path(files["score"]).write_text(imagine(f"{formats.COMMANDS['score']} --json").stdout)
    formats.write_training_captions()
    for name, command in formats.COMMANDS.items():
        expect(name, printed_by(command))
    Path("training.csv").unlink()
    shutil.copy("caption-report/captions/adapted.jsonl", files["report"])
    shutil.rmtree("features/v1/written")  # or `evaluate captions` would only repeat these captions
    for name in ("pairs.jsonl", "pairs.csv"):
        imagine(f"{formats.METRICS} --export pairs/{name}")

    # These three name each image by its absolute path. Making it relative is the only edit to any file.
    for file in map(Path, (files["report"], "pairs/pairs.jsonl", "pairs/pairs.csv")):
        file.write_bytes(portable(file.read_bytes().decode()).encode())
    expect("caption-files", {kind: formats.read_back(file) for kind, file in files.items()})
    expect("outside-metric", formats.row_of_an_outside_metric(formats.pairs_in("pairs/pairs.jsonl")))


def write_exports():
    imagine("export model exported-model --model models/adapted")
    imagine(formats.EXPORT_DATASET)
    expect("exported-dataset", formats.rows_of_the_exported_dataset())


def pack():
    shutil.rmtree(V1, ignore_errors=True)
    for folder in PLAIN:
        shutil.copytree(folder, V1 / folder)
    for folder in ARCHIVED:
        with zipfile.ZipFile(V1 / f"{folder}.zip", "w") as archive:
            for file, content in sorted(formats.files_in(folder).items()):
                entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())  # with no date
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 9)


def main():
    if subprocess.run(["git", "diff", "--quiet", "c4b10ff", "--", "src"], cwd=V1.parents[2]).returncode:
        raise SystemExit("src/ is not that of c4b10ff.")
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("torch.cpu.get_capabilities", dict),  # no bfloat16, so all is computed in float32
    ):
        os.chdir(folder)
        constants.HF_HUB_CACHE, datasets.config.HF_DATASETS_CACHE = f"{folder}/hub", f"{folder}/datasets"
        constants.HF_HUB_OFFLINE = datasets.config.HF_HUB_OFFLINE = True
        write_circles()
        write_backbones()
        write_models()
        write_captions_and_reports()
        write_exports()
        pack()


if __name__ == "__main__":
    main()
