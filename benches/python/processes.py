"""Starts programs on chosen cores, and measures their wall time and peak memory."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

CORES = sorted(os.sched_getaffinity(0))


class ProgramError(Exception):
    """A program did not succeed. The message holds what it printed."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: str


@contextmanager
def started(
    command: Command, cores: Sequence[int], stdout: int, stderr: int
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a program until the block ends, with none of the caller's Skerry settings."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SKERRY_", "RAYON_"))}
    # A child inherits the cores of the thread that starts it.
    os.sched_setaffinity(0, cores)
    try:
        child = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
    finally:
        os.sched_setaffinity(0, CORES)
    try:
        yield child
    finally:
        child.kill()
        child.wait()


def run(command: Command, cores: Sequence[int] = CORES) -> Finished:
    """Runs a program to its end."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with started(command, cores, output.fileno(), errors.fileno()) as child:
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            line = " ".join(map(str, command))
            said = errors.read().decode(errors="replace")
            raise ProgramError(f"{line} exited with {child.returncode}:\n{said}")
        return Finished(seconds, usage.ru_maxrss * 1024, output.read().decode())


def separate_cores() -> tuple[int, int] | None:
    """Two CPUs, on different physical cores if the process may use two such."""
    first, *others = CORES

    def is_sibling(cpu: int) -> bool:
        paths = [Path(f"/sys/devices/system/cpu/cpu{n}/topology/core_cpus") for n in (first, cpu)]
        return all(map(Path.exists, paths)) and paths[0].read_text() == paths[1].read_text()

    return (first, min(others, key=is_sibling)) if others else None
