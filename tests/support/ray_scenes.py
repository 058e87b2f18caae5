"""What tests/batch/test_ray.py runs in a network namespace: python ray_scenes.py SCENE [FLAGS]"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from manual_pages import ROOT, examples
from namespaces import check_isolated

check_isolated()
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

import psutil  # noqa: E402  # isort: skip  (Ray brings its own)

SCENE, *FLAGS = sys.argv[1:]
COMMAND = [sys.executable, "-m", "imagination_captioning_cli", "caption", "shards", "--engine", "ray", *FLAGS]
COMMAND += ["-o", "out", "--format", "parquet"]
PATIENCE = 300  # seconds


def finished():
    return {file.name: file.stat().st_mtime_ns for file in Path("out").glob("*.parquet")}


def wait_for(condition, driver):
    deadline = time.monotonic() + PATIENCE
    while not (met := condition()):
        assert driver.poll() is None and time.monotonic() < deadline, "the job ended, or it hangs"
        time.sleep(0.02)
    return met


def actors_on(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [child for child in raylet.children() if "ShardActor" in " ".join(child.cmdline())]


def failures():
    """Kill the head's actor and then the other node, so that only a restarted actor can go on."""
    cluster, sizes = (
        Cluster(),
        {"num_cpus": 1, "object_store_memory": 100 * 2**20, "include_dashboard": False},
    )
    head, other = cluster.add_node(**sizes), cluster.add_node(**sizes)
    command = [*COMMAND, "--address", cluster.address]
    driver = subprocess.Popen(command)
    wait_for(lambda: finished() and actors_on(other), driver)
    wait_for(lambda: actors_on(head), driver)[0].kill()
    cluster.remove_node(other, allow_graceful=False)
    before = len(finished())
    wait_for(lambda: len(finished()) >= before + 2, driver)
    driver.kill()
    driver.wait()
    kept = finished()
    assert len(kept) < len(list(Path("shards").iterdir())), "the job was over too soon to be interrupted"

    subprocess.run(command, check=True, timeout=PATIENCE)
    assert kept.items() <= finished().items(), "a finished shard was done again"
    map_batches(cluster.address)


def map_batches(address):
    """Run the manual's example on the tiny model."""
    ray.init(address)
    (block,) = (each for each in examples(ROOT / "docs" / "batch.md") if "import ray" in each.code)
    model = FLAGS[FLAGS.index("--model") + 1]
    tiny = f"BatchCaptioner({model!r}, dtype='float32', device='cpu', max_new_tokens=6)"
    exec(block.code.replace("BatchCaptioner()", tiny), {})
    ray.shutdown()


def local():
    """Give the namespace an address that is not a loopback one, and see who listens there."""
    subprocess.run(["ip", "address", "add", "192.0.2.1/32", "dev", "lo"], check=True)
    socket.sethostname("192.0.2.1")  # from which Ray takes its address, for want of a route
    driver = subprocess.Popen(COMMAND)
    wait_for(finished, driver)
    listening = {each.laddr.ip for each in psutil.net_connections("tcp") if each.status == "LISTEN"}
    assert driver.wait(PATIENCE) == 0
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}, listening
    assert not {"raylet", "gcs_server"} & {each.name() for each in psutil.process_iter()}


{"failures": failures, "local": local}[SCENE]()
