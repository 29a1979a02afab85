"""examples/python-client runs jobs on a real coordinator, through the .proto file alone."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from jobs import ROOT, coordinator
from selecting import Done, run, write
from serving import PATIENCE_SECONDS, TOKEN, Cluster, reports

SCRIPT = ROOT / "examples" / "python-client" / "submit.py"
JOB = 'kind = "similarity"\ninput = "part-*.jsonl"\noutput = "out"\n'


@pytest.fixture(scope="module")
def generated(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("generated")
    flags = [f"--python_out={folder}", f"--grpc_python_out={folder}", "skerry/v1/coordinator.proto"]
    run(ROOT, sys.executable, "-m", "grpc_tools.protoc", "-I", "proto", *flags)
    return folder


@pytest.fixture
def cluster(tmp_path: Path, generated: Path) -> Iterator[Cluster]:
    lines = reports(300).splitlines(keepends=True)
    parts = {"part-1.jsonl": "".join(lines[:100]), "part-2.jsonl": "".join(lines[100:])}
    write(tmp_path, parts | {"job.toml": JOB})
    cluster = Cluster(tmp_path)
    cluster.environment["PYTHONPATH"] = str(generated)
    try:
        cluster.serve()
        yield cluster
    finally:
        cluster.stop()


def client(cluster: Cluster, *arguments: str | Path, status: int = 0, token: str = TOKEN) -> Done:
    done = subprocess.run(
        [sys.executable, SCRIPT, *arguments],
        cwd=cluster.folder,
        env=cluster.environment | {"SKERRY_TOKEN": token},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def results(folder: Path) -> dict[Path, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "summary.json")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_it_gets_the_bytes_that_the_command_gets_and_a_key_makes_one_job(cluster: Cluster) -> None:
    cluster.worker()
    write(cluster.folder, {"job.toml": JOB + 'scores.keep = "matrix"\n'})
    for output in ["first", "second"]:
        client(cluster, "job.toml", "--key", "nightly", "--output", output)
    assert len(json.loads(cluster.command("jobs", "--json"))["jobs"]) == 1
    cluster.command("submit", "job.toml")
    expected = results(cluster.folder / "out")
    assert len(expected) > 4
    assert results(cluster.folder / "first") == results(cluster.folder / "second") == expected

    write(cluster.folder, {"other.toml": JOB.replace('"out"', '"other"')})
    assert "ALREADY_EXISTS" in client(cluster, "other.toml", "--key", "nightly", status=2).stderr


def test_it_waits_through_a_restart_of_the_coordinator(cluster: Cluster) -> None:
    command = [sys.executable, str(SCRIPT), "job.toml"]
    with subprocess.Popen(
        command, cwd=cluster.folder, env=cluster.environment, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr and "Submitted job" in process.stderr.readline()
        cluster.server.kill()
        cluster.server.wait()
        assert any("Lost the coordinator" in line for line in process.stderr)
        cluster.serve()
        cluster.worker()
        assert process.wait(PATIENCE_SECONDS) == 0, process.stderr.read()
    assert (cluster.folder / "out" / "neighbours.csv").stat().st_size > 100_000


def test_mistakes_are_explained(cluster: Cluster) -> None:
    cluster.worker()
    assert "UNAUTHENTICATED" in client(cluster, "job.toml", status=2, token="wrong").stderr
    write(cluster.folder, {"typo.toml": JOB + "scores.kep = 1\n", "part-3.jsonl": '{"id": 7,\n'})
    assert re.search("INVALID_ARGUMENT.*keep", client(cluster, "typo.toml", status=2).stderr)
    assert "part-3.jsonl" in client(cluster, "job.toml", status=2).stderr
    assert "is not empty" in client(cluster, "job.toml", "--output", ".", status=2).stderr


def test_it_trusts_only_the_certificate_of_its_access_file(cluster: Cluster) -> None:
    flags = ["--state", "secure", "--listen", "127.0.0.1:0", "--tls"]
    server = cluster.start(coordinator(), "serve", *flags)
    assert server.stdout
    url = cluster.environment["SKERRY_SERVER"] = server.stdout.readline().split()[-1]
    assert url.startswith("https://")
    cluster.worker(SKERRY_ACCESS="secure/access/worker.access")
    client(cluster, "job.toml", "--access", "secure/access/client.access", token="")

    cluster.command("access", "another")
    flags = ["--access", "another/client.access", "--output", "never"]
    assert "CERTIFICATE_VERIFY_FAILED" in client(cluster, "job.toml", *flags, status=2).stderr
