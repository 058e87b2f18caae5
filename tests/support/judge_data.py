"""A bank and grades that a tiny judge can learn, for the squares of colour in `scorer_data`."""

import csv

from scorer_data import THINGS

# Each thing has one likeness that is always graded good, and one that never is.
APT = ["wool", "a kite", "honey", "a drum", "lace", "a comet", "rope", "a shell", "velvet", "an anchor"]
INAPT = ["a toaster", "glue", "a tax form", "soup", "a brick", "fog", "a wheel", "chalk", "a sock", "jam"]


def save_tables(folder):
    pairs = list(zip(THINGS, APT, INAPT, strict=True))
    likenesses = [(f"red {thing}", f"{inapt}; {apt} (soft and bright)") for thing, apt, inapt in pairs]
    grades = [
        (f"{split}-{shown}.png", f"The red {thing} looks like {comparison}.", grade)
        for split in ("train", "validation")
        for shown in THINGS
        for thing, apt, inapt in pairs
        for comparison, grade in [(apt, 2), (inapt, 0)]
    ]
    for name, rows in {
        "likenesses.csv": [("subject", "comparisons"), *likenesses],
        "grades.csv": [("image", "simile", "grade"), *grades],
    }.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
