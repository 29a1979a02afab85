"""Runs the real binary under caps on memory and CPU time, for the trials of stated limits.

With `pytest -s`, each run prints its CPU time and peak memory.
"""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from jobs import coordinator

MIB = 1 << 20
GIB = 1 << 30
HEAVY = os.environ.get("SKERRY_HEAVY_LIMITS") == "1"
CPU_SECONDS = 180 if HEAVY else 10
# Threads' stacks and arenas count against the address space.
FEW_THREADS = {"MALLOC_ARENA_MAX": "1", "TOKIO_WORKER_THREADS": "2", "RAYON_NUM_THREADS": "2"}

heavy = pytest.mark.skipif(not HEAVY, reason="it takes long; set SKERRY_HEAVY_LIMITS=1")


def cap(process: int, memory: int) -> None:
    resource.prlimit(process, resource.RLIMIT_AS, (memory, memory))
    resource.prlimit(process, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def run(arguments: list[str], folder: Path, memory: int = GIB) -> tuple[int, str]:
    """The exit status and all that was printed."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("SKERRY_")}
    with subprocess.Popen(
        ["prlimit", f"--as={memory}", f"--cpu={CPU_SECONDS}", coordinator(), *arguments],
        cwd=folder,
        env=own | FEW_THREADS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        said = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    print(f" {seconds:.2f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB", end=" ")
    return os.waitstatus_to_exitcode(status), said
