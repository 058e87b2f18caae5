"""Time `coco_caption` and `imagine audit` against pycocoevalcap, and check that the scores agree. Needs Java.

python benchmarks/audit_speed.py captions_val2017.json RESULTS.json [RESULTS.json ...]
"""

import argparse
import contextlib
import io
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from imagination_captioning.metrics import treebank
from imagination_captioning.metrics.coco_caption import BLEU_KEYS, coco_caption

Scores = dict[str, tuple[float, list[float]]]  # each metric's corpus score and per-caption scores


def peer_scores(predictions: list[str], references: list[list[str]]) -> Scores:
    def tokenize(groups: list[list[str]]) -> dict[int, list[str]]:
        return PTBTokenizer().tokenize(
            {n: [{"caption": text} for text in group] for n, group in enumerate(groups)}
        )

    theirs, own = tokenize(references), tokenize([[caption] for caption in predictions])
    with contextlib.redirect_stdout(io.StringIO()):
        bleus = dict(zip(BLEU_KEYS, zip(*Bleu(4).compute_score(theirs, own), strict=True), strict=True))
    return {
        **bleus,
        "rouge_l": Rouge().compute_score(theirs, own),
        "cider": Cider().compute_score(theirs, own),
    }


def compare(name: str, predictions: list[str], references: list[list[str]]) -> float:
    """Print how closely the two implementations agree and how long each takes. Return the peer's time."""
    treebank._split_chunk.cache_clear()
    start = time.perf_counter()
    ours = coco_caption(predictions, references)
    middle = time.perf_counter()
    peer = peer_scores(predictions, references)
    our_seconds, peer_seconds = middle - start, time.perf_counter() - middle
    corpus_gap = max(abs(ours[key] - score) for key, (score, _) in peer.items())
    gaps = np.max(
        [np.abs(np.subtract(ours["per_caption"][key], each)) for key, (_, each) in peer.items()], axis=0
    )
    print(
        f"{name}, {len(predictions):,} pictures: {our_seconds:.2f} s against {peer_seconds:.1f} s, "
        f"{peer_seconds / our_seconds:.1f} times as fast. Largest corpus difference {corpus_gap:.1e}; "
        f"{(gaps > 0.001).sum()} captions differ by over 0.001."
    )
    return peer_seconds


def time_the_command(results: Path, references: list[list[str]]) -> None:
    """Time `imagine audit`, with references borrowed from other images so that every caption is scored."""
    rows = list(zip(json.loads(results.read_bytes()), cycle(references)))
    peer_seconds = compare(
        "Borrowed references", [row["caption"] for row, _ in rows], [group for _, group in rows]
    )
    with tempfile.TemporaryDirectory() as folder:
        borrowed = Path(folder, "references.json")
        borrowed.write_text(json.dumps({row["image_id"]: group for row, group in rows}))
        imagine = Path(sys.executable).with_name("imagine")
        command = [
            imagine,
            "audit",
            results,
            "-r",
            borrowed,
            "-t",
            borrowed,
            "--no-syntax",
            "-o",
            f"{folder}/a.html",
        ]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
    print(f"The audit, with start-up: {seconds:.1f} s, {seconds / peer_seconds:.2f} of the peer's time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    arguments = parser.parse_args()
    references = defaultdict(list)
    for annotation in json.loads(arguments.annotations.read_bytes())["annotations"]:
        references[annotation["image_id"]].append(annotation["caption"])
    for path in arguments.results:
        rows = [row for row in json.loads(path.read_bytes()) if row["image_id"] in references]
        compare(path.stem, [row["caption"] for row in rows], [references[row["image_id"]] for row in rows])
    time_the_command(arguments.results[0], list(references.values()))


if __name__ == "__main__":
    main()
