"""Time the pipeline and `cscorer` against the same jobs in stock transformers (the peer), in one run.

python benchmarks/speed.py captions [--dtype auto int8] [--device cuda --batch 64 --cuda-graph]
python benchmarks/speed.py cscorer --data artemis:DIR
python benchmarks/speed.py encoder
"""

import argparse
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice

import evaluate
import torch
from stock_peer import StockCaptioner, StockScorer, open_image
from transformers import pipeline

from imagination_captioning import sample_pictures
from imagination_captioning.backbones.batches import batched
from imagination_captioning.data.spec import DataSpec

PEER = "stock transformers"
CAPTIONS = ("caption", "subject_failure", "predicate_failure", "grammar_mistake")


def timed(call):
    """Return a call's time and result. Each call returns Python values, so a GPU needs no synchronisation."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def report(title, turns, count, unit):
    """Print each side's time and speed-up. The range of speed-ups over `turns` shows the timing noise."""
    print(f"{title}:")
    for name in turns[0]:
        own, peer = (sum(turn[side] for turn in turns) for side in (name, PEER))
        ratios = [turn[PEER] / turn[name] for turn in turns]
        spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"  {name:26}{own / count:8.3f} s a {unit}{peer / own:7.2f}x {spread}", flush=True)


def captions(options):
    """Time captioning. The sides take turns on each call, so that background load affects them equally."""
    load = partial(pipeline, "imagination-captioning", device=options.device, cuda_graph=options.cuda_graph)
    ours = {dtype: load(dtype=dtype) for dtype in options.dtype}
    first = ours[options.dtype[0]]
    peer = StockCaptioner(options.device, first.dtype)
    sides = {f"{dtype}, one candidate": partial(each, num_candidates=1) for dtype, each in ours.items()}
    sides[f"{options.dtype[0]}, default settings"] = first
    images = sample_pictures()[:10]
    batch = list(islice(cycle(images), options.batch))
    print(f"{first.dtype} on {options.device}, {torch.get_num_threads()} threads")

    jobs = {
        "one picture": [[each] for each in images[: options.singles]],
        "a batch": [batch] * options.batches,
    }
    for title, calls in jobs.items():
        # A GPU needs a warm-up for each input shape. A CPU needs only one, to page in the weights.
        warm_up = [] if title == "a batch" and options.device == "cpu" else calls[:1]
        turns = []
        for call in [*warm_up, *calls]:
            runs = {name: timed(partial(side, call, batch_size=len(call))) for name, side in sides.items()}
            runs[PEER] = timed(partial(peer, call, peer.lengths(next(iter(runs.values()))[1])))
            turns.append({name: seconds for name, (seconds, _) in runs.items()})
        report(title, turns[len(warm_up) :], sum(map(len, calls)), "picture")


def cscorer(options):
    """Time the scoring of each tuple's four captions. No two tuples share an image, which would favour us."""
    rows = {}
    for row in DataSpec.parse(options.data).load("idc-ii")["test"]:
        rows.setdefault(row["image_id"], row)
        if len(rows) == options.tuples:
            break
    pairs = [(row["image"]["path"], row[column]) for row in rows.values() for column in CAPTIONS]
    metric, peer = evaluate.load("cscorer"), StockScorer(options.device, torch.float32)

    def ours(part):
        return metric.compute(
            predictions=[text for _, text in part], images=[path for path, _ in part], device=options.device
        )

    def stock(part):
        for batch in batched(part, options.batch):
            paths, texts = zip(*batch, strict=True)
            peer([open_image(path) for path in paths], list(texts))

    ours(pairs[:4]), stock(pairs[:4])
    turns = [
        {"cscorer": timed(partial(ours, part))[0], PEER: timed(partial(stock, part))[0]}
        for part in batched(pairs, len(CAPTIONS) * options.batch)
    ]
    report(f"{len(rows)} tuples", turns, len(rows), "tuple")


@torch.inference_mode()
def encoder(options):
    """Compare the image encoder's FLOP/s with that of a large matrix product on this CPU."""
    for dtype in options.dtype:
        model = pipeline("imagination-captioning", device="cpu", dtype=dtype).model
        tower, tile = model.image_encoder, model.prepare(sample_pictures()[0]).trunk[None]
        vision = model.dual_encoder.model.vision_model
        config, tokens = vision.config, vision.embeddings.num_patches
        width, wide = config.hidden_size, config.intermediate_size
        operations = config.num_hidden_layers * 4 * tokens * width * (2 * width + wide + tokens)
        square = torch.randn(2048, 2048, dtype=model.dtype)
        tower.encode(tile)
        seconds = Counter()
        for _ in range(3):
            seconds["encoder"] += timed(partial(tower.encode, tile))[0] / (3 * operations)
            seconds["product"] += timed(lambda square=square: [square @ square for _ in range(6)])[0] / (
                36 * 2048**3
            )
        rate, matrix_rate = (1e-9 / each for each in seconds.values())
        print(f"{dtype}: {rate:.1f} GFLOP/s, {rate / matrix_rate:.0%} of matmul's {matrix_rate:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = {job.__name__: job for job in (captions, cscorer, encoder)}
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", nargs="+", default=["auto"], help="The peer takes that of the first.")
    parser.add_argument("--cuda-graph", action="store_true")
    parser.add_argument("--singles", type=int, default=8, help="How many pictures to time one by one.")
    parser.add_argument("--batches", type=int, default=2)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--tuples", type=int, default=24)
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
