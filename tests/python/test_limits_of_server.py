"""Tries the stated limits of `serve`, just under and just over, while its memory is capped."""

import socket
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import grpc
import pytest

from caps import FEW_THREADS, GIB, MIB, cap, heavy
from http2 import Connection
from jobs import ROOT
from serving import PATIENCE_SECONDS, TOKEN, Cluster

JOB = "kind = 'similarity'\ninput = 'a'\noutput = 'out'\n"
METADATA = [("authorization", f"Bearer {TOKEN}")]


class Server:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.pb, services = grpc.protos_and_services("skerry/v1/coordinator.proto")
        address = cluster.url.removeprefix("http://")
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.calls = services.CoordinatorStub(self.channel)

    def upload(self, names: Iterable[str] = ("a",), data: bytes = b"{}") -> Any:
        def parts() -> Iterator[Any]:
            for name in names:
                yield self.pb.UploadRequest(file=self.pb.InputFile(key="input", name=name))
            yield self.pb.UploadRequest(data=data)

        return self.calls.Upload(parts(), metadata=METADATA)

    def submit(self, job_text: str = JOB, **fields: Any) -> Any:
        upload = self.upload().upload_id
        request = self.pb.SubmitRequest(job_text=job_text, upload_id=upload, **fields)
        return self.calls.Submit(request, metadata=METADATA)


@pytest.fixture
def server(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Server]:
    monkeypatch.syspath_prepend(ROOT / "proto")
    cluster = Cluster(tmp_path)
    cluster.environment |= FEW_THREADS | {"SKERRY_LOG": "warn"}
    try:
        cluster.serve()
        cap(cluster.server.pid, 2 * GIB)
        server = Server(cluster)
        with server.channel:
            yield server
        cluster.command("jobs")
    finally:
        cluster.stop()


def assert_refused(call: Callable[[], object], words: str) -> None:
    with pytest.raises(grpc.RpcError) as refusal:
        call()
    assert words in refusal.value.details()


def test_sizes(server: Server) -> None:
    def assert_limit(call: Callable[[int], object], most: int, words: str) -> None:
        call(most)
        assert_refused(lambda: call(most + 1), words)

    # Five bytes of a message give its field and length.
    assert_limit(lambda n: server.upload(data=bytes(n - 5)), 4 * MIB, "too large")
    assert_limit(lambda n: server.upload(["a" * n]), 4096, "name")
    assert_limit(lambda n: server.submit(JOB.ljust(n, "#")), MIB, "job_text")
    assert_limit(lambda n: server.submit(idempotency_key="k" * n), 256, "idempotency_key")
    assert_limit(lambda n: server.submit(priority=-n), 100, "priority")


def test_headers(server: Server) -> None:
    with pytest.raises(HTTPError, match="401"):
        server.cluster.get("/metrics", token="x" * (63 << 10))
    # The connection may be closed before the answer is read.
    with pytest.raises(OSError, match="431|reset|pipe"):
        server.cluster.get("/metrics", token="x" * (129 << 10))


@heavy
def test_unclaimed_uploads(server: Server) -> None:
    assert len({server.upload().upload_id for _ in range(1000)}) == 1000
    assert_refused(server.upload, "uploads that no job has claimed")


@heavy
def test_unfinished_jobs(server: Server) -> None:
    assert len({server.submit().id for _ in range(1000)}) == 1000
    assert_refused(server.submit, "unfinished jobs")


@heavy
def test_names_of_input_files(server: Server) -> None:
    assert server.upload("a" * 4096 for _ in range(62_500)).files == 62_500
    assert_refused(lambda: server.upload("a" * 4096 for _ in range(62_501)), "256 MB of names")


@heavy
@pytest.mark.parametrize("count", [1_000_000, 1_000_001])
def test_input_files(server: Server, count: int) -> None:
    part = server.pb.UploadRequest(file=server.pb.InputFile(key="input", name="a"))
    message = struct.pack(">BI", 0, part.ByteSize()) + part.SerializeToString()
    port = int(server.cluster.url.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as wire:
        answer = Connection(wire).call("/skerry.v1.Coordinator/Upload", message * count)
    files = answer and server.pb.UploadResponse.FromString(answer).files
    assert files == (count if count == 1_000_000 else None)
