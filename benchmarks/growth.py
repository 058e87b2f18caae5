"""Measure `imagine caption`'s time to first caption, total time and peak memory as the image count grows.

python benchmarks/growth.py FOLDER 8 80 [options of imagine caption]
"""

import os
import subprocess
import sys
import time
from itertools import takewhile
from pathlib import Path


def measure(images, options):
    command = [sys.executable, "-m", "imagination_captioning_cli", "caption", "--json", *options, *images]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        times = [time.perf_counter() - start for _ in run.stdout]
        _, status, usage = os.wait4(run.pid, 0)
    if status or len(times) < 2:
        sys.exit(f"`imagine caption` failed after {len(times)} captions.")
    each = (times[-1] - times[0]) / (len(images) - 1)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"{len(images)} pictures: the first after {times[0]:.1f} s, then {each:.2f} s each, "
        f"{times[-1]:.0f} s in all, {peak:.2f} GB at the peak",
        flush=True,
    )


def main(folder, *arguments):
    counts = [int(each) for each in takewhile(str.isdigit, arguments)]
    images = sorted(Path(folder).rglob("*.jpg"))
    for count in counts:
        measure(images[:count], arguments[len(counts) :])


if __name__ == "__main__":
    main(*sys.argv[1:])
