"""The time that the pipeline's default settings take, over that of one candidate, in one run.

python benchmarks/candidate_cost.py [MODEL]
"""

import sys
import time
from collections import Counter

from transformers import pipeline

from imagination_captioning import sample_pictures
from imagination_captioning.presets import find_model

SETTINGS = {"one candidate": {"num_candidates": 1}, "default settings": {}}


def main(model="default"):
    captioner = pipeline("imagination-captioning", model=find_model(model))
    pictures = sample_pictures()
    captioner(pictures[0])  # warm up
    for name, calls in (("one at a time", pictures[:4]), ("a batch of 8", [pictures[:8]])):
        seconds = Counter()
        for call in calls:  # in turns, so that a busy moment costs both alike
            for setting, parameters in SETTINGS.items():
                start = time.perf_counter()
                captioner(call, **parameters)
                seconds[setting] += time.perf_counter() - start
        one, default = seconds.values()
        print(f"{name}: {default:.1f} s over {one:.1f} s = {default / one:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
