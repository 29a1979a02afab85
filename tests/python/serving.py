"""Runs a real coordinator with a token, and workers and clients of it."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import IO, NoReturn

import pytest
from prometheus_client.parser import text_string_to_metric_families

from jobs import coordinator

TOKEN = "a-token-for-these-tests-only"
PATIENCE_SECONDS = 180

Process = subprocess.Popen[str]


def missing_tool(reason: str) -> NoReturn:
    """Skips the test, or fails it if `SKERRY_REQUIRE_TOOLS` is set."""
    if os.environ.get("SKERRY_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.05)


def echo(log: IO[str]) -> None:
    with log:
        sys.stderr.writelines(log)


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: list[Process] = []
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("SKERRY_")}
        self.environment["SKERRY_TOKEN"] = TOKEN
        self.url = "http://127.0.0.1:0"

    def start(self, *command: str | Path, **environment: str) -> Process:
        # SIGXFSZ stays ignored, and logs go through a pipe, so that a test may limit files' sizes.
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            restore_signals=False,
        )
        threading.Thread(target=echo, args=[process.stderr], daemon=True).start()
        self.processes.append(process)
        return process

    def serve(self, *flags: str) -> None:
        """Starts the coordinator, on the port that it last had. A frozen worker is kept."""
        listen = self.url.removeprefix("http://")
        self.server = self.start(
            coordinator(), "serve", "--state", "state", "--listen", listen, "--lease", "10m", *flags
        )
        assert self.server.stdout
        line = self.server.stdout.readline()
        assert line.startswith("listening on "), line
        self.url = self.environment["SKERRY_SERVER"] = line.split()[-1]

    def worker(self, device: str = "cpu", **environment: str) -> Process:
        flags = ["--device", device, "--threads", "1", "--isa", "portable", "--drain-time", "10m"]
        return self.start(coordinator().with_name("worker"), "run", *flags, **environment)

    def gpu_worker(self) -> Process:
        """A worker with two emulated GPUs, of which the second fails once `armed` exists."""
        library = coordinator().parent / "deps" / "libskerry_libcuda.so"
        if not library.exists():
            missing_tool(f"{library} is missing; run cargo build --workspace --all-targets")
        (self.folder / "libcuda.so").symlink_to(library)
        gpu = {"name": "Emulated GPU", "memory_bytes": 1 << 30, "phantom_bytes": 0, "mig": False}
        gpu |= {"multiprocessors": 2, "capability": [9, 0], "memory_pools": True, "seed": 0}
        gpu |= {"instruction_budget": 1 << 60}
        fault = {"call": "LaunchKernel", "effect": {"Sticky": "EccUncorrectable"}, "nth": 1}
        fault |= {"onwards": False, "once_armed": True}
        devices = [gpu | {"faults": []}, gpu | {"faults": [fault]}]
        settings = {"devices": devices, "driver_version": 12040, "init_error": None}
        (self.folder / "settings.json").write_text(json.dumps(settings))
        folder = str(self.folder)
        return self.worker("cuda", LD_LIBRARY_PATH=folder, SKERRY_EMULATOR=folder)

    def command(self, *arguments: str) -> str:
        done = subprocess.run(
            [coordinator(), *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def submit(self, name: str, kind: str, data: str, keys: str = "", priority: int = 0) -> str:
        """Starts a job whose file is `name`, and gives its id."""
        (self.folder / "input.jsonl").write_text(data, encoding="utf-8")
        text = f'kind = "{kind}"\ninput = "input.jsonl"\noutput = "out"\n{keys}'
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.command("submit", name, "--detach", f"--priority={priority}")

    def get(self, path: str, token: str = TOKEN) -> str:
        headers = {"Authorization": f"Bearer {token}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(self.url + path, headers=headers)
        with opener.open(request, timeout=PATIENCE_SECONDS) as response:
            return str(response.read(), "utf-8")

    def metrics(self) -> dict[str, float]:
        """Each sample by its name and then its labels' values, with spaces between."""
        families = text_string_to_metric_families(self.get("/metrics"))
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([one.name, *one.labels.values()]): one.value for one in samples}

    def stop(self) -> None:
        for process in self.processes:
            process.send_signal(signal.SIGKILL)
            process.wait()


def reports(count: int) -> str:
    """So many reports, as JSON Lines."""
    draw, words = random.Random(1), [f"w{number}" for number in range(300)]
    titles = (" ".join(draw.choices(words, k=40)) for _ in range(count))
    return "".join(json.dumps({"id": n, "title": title}) + "\n" for n, title in enumerate(titles))


def suite(count: int) -> str:
    """So many tests of as many goals, as JSON Lines."""
    draw = random.Random(1)
    tests = (
        {"test": f"t{n}", "cost": draw.randint(1, 100), "covers": draw.sample(range(count), 12)}
        for n in range(count)
    )
    return "".join(json.dumps(test) + "\n" for test in tests)
