"""Time the reading of N captions and of ten times as many, in several shapes of file, and their audit.

python benchmarks/reading_growth.py captions_val2017.json [N]
"""

import json
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning.reports.audit import audit

PER_IMAGE = 5


def write_coco(table, path):
    images = [{"id": number, "file_name": name} for number, name in enumerate(table["image"].unique())]
    notes = [{"image_id": row // PER_IMAGE, "caption": text} for row, text in enumerate(table["caption"])]
    path.write_text(json.dumps({"images": images, "annotations": notes}))


WRITERS = {
    "coco.json": write_coco,
    "table.csv": pd.DataFrame.to_csv,
    "lists.csv": lambda table, path: table.groupby("image").agg(list).to_csv(path),
    "headerless.txt": lambda table, path: table.to_csv(path, sep="\t", header=False, index=False),
    "table.parquet": pd.DataFrame.to_parquet,
    "table.xlsx": lambda table, path: table.to_excel(path, index=False),
}


def seconds(work, path):
    start = time.process_time()
    work(path)
    return time.process_time() - start


def main(source, count="60000"):
    texts = [caption.text for caption in read_captions(Path(source)).captions]
    jobs = [(name, read_captions) for name in WRITERS] + [("coco.json", audit)]
    with tempfile.TemporaryDirectory() as folder:
        for name, work in jobs:
            times = []
            for size in (int(count), 10 * int(count)):
                # The numbers keep the captions distinct, so that no cache flatters the larger file.
                captions = [f"{text} {row}" for row, text in enumerate(islice(cycle(texts), size))]
                images = [f"{row // PER_IMAGE:012}.jpg" for row in range(size)]
                WRITERS[name](pd.DataFrame({"image": images, "caption": captions}), Path(folder, name))
                times.append(seconds(work, Path(folder, name)))
            small, large = times
            print(f"{work.__name__} {name}: {small:.2f} s, then {large:.1f} s: {large / small:.1f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
