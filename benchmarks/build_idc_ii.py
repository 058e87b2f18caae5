"""Measure how the time and memory of `load_dataset("idc-ii")` grow with the number of tuples.

    python benchmarks/build_idc_ii.py [SIZE ...]

Each build runs in a fresh process on synthetic similes, from the CSV to the Arrow cache. The baseline is a
plain Python loop over all pairs of captions, which is how the paper's authors find predicate failures.
"""

import argparse
import csv
import itertools
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

KEYWORDS = ("looks like", "look like", "reminds me of", "seems to be", "as if it were", "is shaped like")
SMALL_WORDS = ("the", "a", "of", "in", "and", "with")
NOUNS = [f"thing{rank}" for rank in range(20_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(NOUNS) + 1)))
PEER_SIZE = 3_000


def phrase(rng: random.Random) -> str:
    """Return 2 to 12 words, whose nouns follow a Zipf distribution as in natural text."""
    nouns = rng.choices(NOUNS, cum_weights=ZIPF, k=rng.randint(1, 6))
    return " ".join(f"{rng.choice(SMALL_WORDS)} {noun}" for noun in nouns)


def build(size: int, fakes: str) -> tuple[float, float]:
    """Return the build's time in seconds, and the process's peak memory in GB, imports included."""
    import datasets

    import imagination_captioning  # noqa: F401

    datasets.disable_progress_bars()
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        with Path(folder, "captions.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["image", "caption"])
            for index in range(size):
                writer.writerow([f"{index // 2}.jpg", f"{phrase(rng)} {rng.choice(KEYWORDS)} {phrase(rng)}."])
        start = time.perf_counter()
        splits = datasets.load_dataset(
            "idc-ii", "custom", data_dir=folder, cache_dir=cache, missing_images="keep", fakes=fakes
        )
        seconds = time.perf_counter() - start
        assert sum(splits.num_rows.values()) == size
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB


def pairwise_search(size: int) -> float:
    rng = random.Random(0)
    subjects = [set(phrase(rng).split()) for _ in range(size)]
    start = time.perf_counter()
    for index, subject in enumerate(subjects):
        max(len(subject & other) for other_index, other in enumerate(subjects) if other_index != index)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    sizes = parser.parse_args().sizes
    peer = pairwise_search(PEER_SIZE)
    print(f"all pairs of {PEER_SIZE:,} subjects: {peer:.1f} s")
    for fakes, size in itertools.product(("paper", "hard"), sizes):
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            seconds, gigabytes = pool.submit(build, size, fakes).result()
        projected = peer * (0.8 * size / PEER_SIZE) ** 2  # the train split alone
        print(
            f"{fakes:5} {size:9,} tuples: {seconds:6.1f} s, {gigabytes:.2f} GB, {1e6 * seconds / size:.0f} "
            f"microseconds each, {projected / seconds:,.0f} times as fast as all pairs (projected)"
        )


if __name__ == "__main__":
    main()
