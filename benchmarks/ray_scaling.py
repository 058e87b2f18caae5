"""Compare two Ray actors with two bare pipelines, and measure memory as the shards grow in number and size.

python benchmarks/ray_scaling.py rate val2017/
python benchmarks/ray_scaling.py memory

Each Ray starts in a network namespace with no route out, so the models must already be downloaded.
"""

import io
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from namespaces import check_isolated, run_isolated

SELF = [sys.executable, __file__]
SHARDS, SHARD_IMAGES, ROUNDS = 8, 16, 4


def write_tar(path, images):
    with tarfile.open(path, "w") as archive:
        for number, image in enumerate(images):
            member = tarfile.TarInfo(f"{path.stem}-{number}.jpg")
            member.size = len(image)
            archive.addfile(member, io.BytesIO(image))


def bare_pipeline(*shards):
    from transformers import pipeline

    import imagination_captioning  # noqa: F401

    captioner = pipeline("imagination-captioning")
    for shard in shards:
        with tarfile.open(shard) as archive:
            captioner([archive.extractfile(member).read() for member in archive])
        print(shard, flush=True)


def steady_rate(label, commands, **environment):
    """Each command prints a line for each shard. The first two shards include the start, and do not count."""

    def times_of(command):
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as run:
            return [time.perf_counter() for _ in run.stdout]

    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        times = sorted(each for own in pool.map(times_of, commands) for each in own)
    assert len(times) == SHARDS
    rate = (SHARDS - 2) * SHARD_IMAGES / ((sum(times[-2:]) - sum(times[:2])) / 2)
    print(f"{label}: {rate:.3f} images a second, and {times[-1] - start:.0f} s in all", flush=True)
    return rate


def rate(images):
    files = iter(sorted(Path(images).glob("*.jpg")))
    with tempfile.TemporaryDirectory() as folder:
        shards = [Path(folder, f"{number:03}.tar") for number in range(SHARDS)]
        for shard in shards:
            write_tar(shard, [next(files).read_bytes() for _ in range(SHARD_IMAGES)])
        pair = [[*SELF, "bare_pipeline", *shards[half::2]] for half in (0, 1)]
        command = [sys.executable, "-m", "imagination_captioning_cli", "caption", folder, "--json"]
        command += ["-o", f"{folder}/out", "--format", "parquet", "--engine", "ray", "--actors", "2"]
        bare, actors = [], []
        for _ in range(ROUNDS):  # in turns, since a shared machine's speed drifts
            bare.append(steady_rate("two bare pipelines", pair, OMP_NUM_THREADS="1"))
            actors.append(steady_rate("two actors", [command]))
            shutil.rmtree(f"{folder}/out")
        print(
            f"means: {fmean(bare):.3f} and {fmean(actors):.3f}, a ratio of {fmean(actors) / fmean(bare):.2f}"
        )


def trivial_job(engine, folder):
    """Run a job whose captioner has no model, and print this process's peak memory in MB."""
    from imagination_captioning import BatchCaptioner
    from imagination_captioning.batch.ray_engine import run_on_ray
    from imagination_captioning.batch.shard_job import ShardJob
    from imagination_captioning.batch.shard_listing import find_shards

    class Trivial(BatchCaptioner):
        def load(self):
            pass

        def _rows(self, batch):
            return ({"generated_text": f"An image of {len(image)} bytes."} for image in batch["image"])

    job = ShardJob(Trivial(), f"{folder}/out")
    shards = job.unfinished(find_shards([folder], job.folder))
    outcomes = run_on_ray(job, shards) if engine == "ray" else map(job.run, shards)
    images = sum(outcome.captioned for outcome in outcomes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{engine}, {images:,} images in {len(shards):,} shard(s): {peak:.0f} MB", flush=True)


def one_parquet(path, count):
    """One row group, which is the hardest kind to stream."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    images = [os.urandom(5000) for _ in range(int(count))]
    pq.write_table(pa.table({"image": images}), path, row_group_size=len(images))


def memory():
    for engine, suffix in (("ray", "tar"), ("local", "tar"), ("local", "parquet")):
        for images in (10_000, 100_000):
            with tempfile.TemporaryDirectory() as folder:
                shards = images // 100 if engine == "ray" else 1
                for path in (Path(folder, f"{number:05}.{suffix}") for number in range(shards)):
                    if suffix == "tar":
                        write_tar(path, (os.urandom(5000) for _ in range(images // shards)))
                    else:  # in another process, since a child starts with its parent's peak
                        subprocess.run([*SELF, "one_parquet", path, str(images)], check=True)
                print(suffix, end=", ", flush=True)
                subprocess.run([*SELF, "trivial_job", engine, folder], check=True)


if __name__ == "__main__":
    if sys.argv[1] in ("rate", "memory"):
        sys.exit(run_isolated([*SELF, "isolated", *sys.argv[1:]]).returncode)
    check_isolated()
    step, *arguments = [word for word in sys.argv[1:] if word != "isolated"]
    globals()[step](*arguments)
