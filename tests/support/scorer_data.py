"""A dataset that a tiny scorer can learn: plain squares of colour, each with similes of its own."""

import csv

import numpy as np
from PIL import Image

THINGS = ["cat", "dog", "sky", "cloud", "sheep", "flower", "river", "mirror", "sink", "painting"]


def save_image(path, number):
    Image.new("RGB", (16, 16), tuple(np.random.default_rng(number).integers(256, size=3))).save(path)
    return str(path)


def save_custom_dataset(folder):
    """Each split has the same ten colours, with two similes and a literal caption for each."""
    rows = [("image", "caption", "split")]
    for split in ("train", "validation", "test"):
        for number, thing in enumerate(THINGS):
            name = f"{split}-{thing}.png"
            save_image(folder / name, number)
            other = THINGS[(number + 3) % len(THINGS)]
            rows += [
                (name, f"The large red {thing} looks like a {other} in the river.", split),
                (name, f"A large {thing} with flowers looks like the {other} on a cloud.", split),
                (name, f"A {thing} is in the red sky.", split),
            ]
    with (folder / "captions.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder
