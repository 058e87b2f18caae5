"""`imagine caption SHARDS -o DIR/ --format parquet`: one Parquet file for each tar or Parquet shard."""

import json
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from torch import distributed

from imagination_captioning.batch.captioner import BatchCaptioner
from imagination_captioning.batch.shard_job import Outcome, ShardJob
from imagination_captioning.batch.shard_listing import Shard, find_shards, full_url
from imagination_captioning.batch.shard_reading import ShardColumns

from ..console import tell
from ..ranks import own_device
from .flags import Loading

_SECONDS_BETWEEN_LINES = 30


class Cluster(NamedTuple):
    """The flags of --engine ray."""

    address: str | None
    actors: int | None


def shard_job(
    loading: Loading,
    parameters: dict[str, Any],
    batch_size: int,
    output: str,
    columns: tuple[str | None, str | None],
    overwrite: bool,
) -> ShardJob:
    options = loading._replace(device=own_device(loading.device))._asdict() | parameters
    captioner = BatchCaptioner(batch_size=batch_size, **options)
    return ShardJob(captioner, full_url(output), ShardColumns(*columns), overwrite)


def caption_shards(patterns: list[str], job: ShardJob, cluster: Cluster | None, as_json: bool) -> bool:
    """Return whether every shard is now finished."""
    shards = find_shards(patterns, job.folder)
    if distributed.is_torchelastic_launched():
        if cluster:
            raise ValueError("--engine ray starts its own workers, so run it without torchrun.")
        # The ranks never talk to each other, so the loss of one holds up no other.
        shards = shards[int(os.environ["RANK"]) :: int(os.environ["WORLD_SIZE"])]
    waiting = job.unfinished(shards)
    if len(waiting) < len(shards):
        tell(f"{len(shards) - len(waiting):,} of {len(shards):,} shards are already finished.")
    captioned = failed = lost = 0
    for done, outcome in enumerate(_outcomes(job, waiting, cluster), 1):
        captioned, failed, lost = (
            captioned + outcome.captioned,
            failed + outcome.failed,
            lost + bool(outcome.error),
        )
        if outcome.error:
            tell(f"error: {outcome.shard}: {outcome.error}", style="red")
        else:
            counts = _counts(outcome.captioned, outcome.failed)
            tell(f"Wrote {outcome.output} ({done:,} of {len(waiting):,}): {counts}")
        if as_json:
            print(json.dumps(outcome._asdict()), flush=True)
    if waiting:
        tell(f"In all, {_counts(captioned, failed)}." + " The column error says why." * bool(failed))
    if lost:
        tell(f"{lost:,} of the shards failed. Repeat the command to retry only those.", style="red")
    return not lost


def _outcomes(job: ShardJob, shards: list[Shard], cluster: Cluster | None) -> Iterator[Outcome]:
    if cluster and shards:
        from imagination_captioning.batch.ray_engine import run_on_ray

        return run_on_ray(
            job,
            shards,
            *cluster,
            on_start=lambda pool: tell(
                f"Ray: {pool.actors} actor(s), each with {pool.threads} thread(s) and {pool.gpus} GPU(s)."
            ),
        )
    return (job.run(shard, _progress_lines(shard)) for shard in shards)


def _progress_lines(shard: Shard) -> Callable[[int], None]:
    last_line = time.monotonic()

    def report(images: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            tell(f"{shard.name}: {images:,} images so far")
            last_line = time.monotonic()

    return report


def _counts(captioned: int, failed: int) -> str:
    return f"{captioned:,} captioned" + f", {failed:,} unreadable" * bool(failed)
