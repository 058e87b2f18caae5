"""Run a `ShardJob` on Ray Data. Ray schedules the shards, and repeats those whose actor or node dies.

Only the shards' names and outcomes pass through Ray. Each actor reads and writes the files itself.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from .pool_size import Pool, plan_pool
from .shard_job import Outcome, ShardJob
from .shard_listing import Shard


class ShardActor:
    def __init__(self, job: ShardJob, threads: int) -> None:
        torch.set_num_threads(threads)
        self._job = job

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[Any]]:
        outcomes = [
            self._job.run(Shard(str(url), str(name)))
            for url, name in zip(batch["url"], batch["name"], strict=True)
        ]
        return {field: [getattr(each, field) for each in outcomes] for field in Outcome._fields}


def run_on_ray(
    job: ShardJob,
    shards: list[Shard],
    address: str | None = None,
    most_actors: int | None = None,
    on_start: Callable[[Pool], None] = lambda pool: None,
) -> Iterator[Outcome]:
    """Yield each shard's outcome as it finishes. Without an `address`, a local Ray runs meanwhile."""
    with _connected(address) as ray:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        pool = plan_pool(nodes, min(most_actors or len(shards), len(shards)), job.captioner.device != "cpu")
        on_start(pool)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        dataset = ray.data.from_items([shard._asdict() for shard in shards], override_num_blocks=len(shards))
        outcomes = dataset.map_batches(
            ShardActor,
            fn_constructor_args=(job, pool.threads),
            batch_size=None,  # a block, which is one shard
            # It may shrink, so that after the loss of a node an idle actor makes room for a restarted one.
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=pool.actors, initial_size=pool.actors, max_tasks_in_flight_per_actor=1
            ),
            num_cpus=pool.threads,
            num_gpus=pool.gpus,
        )
        try:
            for batch in outcomes.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                yield from (Outcome(**row) for row in batch.to_pylist())
        except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise OSError(f"Ray stopped: {cause:.400} The same command goes on from here.") from error


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Otherwise Ray's core logs a false alarm about the arguments of each of Ray Data's actor pools.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address is None:
        # Despite its name, this is what keeps a Ray on loopback on Linux too. It is read on import.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise ImportError('--engine ray needs Ray: pip install "imagination-captioning[ray]".') from error

    ray.init(address or "local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        yield ray
    finally:
        ray.shutdown()
