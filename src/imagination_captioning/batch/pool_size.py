"""Decide how many actors a cluster runs, and with how many threads each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

_ACTOR_BYTES = 2.5e9  # the default captioner's peak memory in float32


class Pool(NamedTuple):
    actors: int
    threads: int
    gpus: int  # for each actor


def plan_pool(nodes: Sequence[Mapping[str, float]], most_actors: int, may_use_gpus: bool) -> Pool:
    """Plan for nodes with these resources, under Ray's names: CPU, GPU and memory.

    With GPUs, each gets one actor. Otherwise there are as many as memory allows, since several actors use the
    cores better than one with several threads. Spare cores go to threads.
    """
    with_gpus = [node for node in nodes if node.get("GPU", 0) >= 1 and node.get("CPU", 0) >= 1]
    if may_use_gpus and with_gpus:
        actors = sum(int(min(node["GPU"], node["CPU"])) for node in with_gpus)
        threads = min(max(1, int(node["CPU"] // int(node["GPU"]))) for node in with_gpus)
        return Pool(min(actors, most_actors), threads, gpus=1)

    # Each node's cores, and the number of models that fit in its memory.
    rooms = [(int(node.get("CPU", 0)), max(1, int(node.get("memory", 0) // _ACTOR_BYTES))) for node in nodes]
    sizes = range(1, max([1, *(cores for cores, _ in rooms)]) + 1)
    slots = {threads: sum(cores // threads for cores, _ in rooms) for threads in sizes}
    fewest = next(threads for threads in sizes if all(cores // threads <= models for cores, models in rooms))
    actors = max(1, min(slots[fewest], most_actors))
    return Pool(actors, max((threads for threads in sizes if slots[threads] >= actors), default=1), gpus=0)
