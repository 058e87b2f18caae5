"""Run a program with no route to any other machine, since Ray's head asks the clouds' metadata addresses."""

import os
import socket
import subprocess
from functools import cache

# With a namespace for processes too, nothing that the program starts can outlive it.
_UNSHARE = "unshare --map-root-user --net --uts --pid --fork --mount-proc --kill-child".split()  # noqa: SIM905
# The shell stays as the first process, since that must reap the orphans.
_WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]


def run_isolated(command, **options):
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    return subprocess.run([*_UNSHARE, *_WITH_LOOPBACK, *map(str, command)], env=environment, **options)


@cache
def can_isolate():
    try:
        return run_isolated(["true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def check_isolated():
    """Call this before starting Ray."""
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise SystemExit(f"Ray must start in a network namespace of its own, and this one has {interfaces}.")
