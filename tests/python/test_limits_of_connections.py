"""Tries the stated limits of `serve` on connections and streams, while its memory is capped."""

import resource
import socket
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from caps import FEW_THREADS, GIB, cap, heavy
from http2 import RESET, Connection, Frame
from serving import PATIENCE_SECONDS, TOKEN, Cluster

REFUSED_STREAM = (7).to_bytes(4, "big")


class Ports:
    def __init__(self, main: int, health: int, sockets: ExitStack) -> None:
        self.numbers = {"main": main, "health": health}
        self.sockets = sockets

    def connect(self, port: str) -> socket.socket:
        address = ("127.0.0.1", self.numbers[port])
        return self.sockets.enter_context(socket.create_connection(address, PATIENCE_SECONDS))


@pytest.fixture
def ports(tmp_path: Path) -> Iterator[Ports]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        health = unused.getsockname()[1]
    cluster = Cluster(tmp_path)
    cluster.environment |= FEW_THREADS | {"SKERRY_LOG": "warn"}
    try:
        cluster.serve("--health", f"127.0.0.1:{health}")
        cap(cluster.server.pid, 2 * GIB)
        with ExitStack() as sockets:
            yield Ports(int(cluster.url.rpartition(":")[2]), health, sockets)
        cluster.command("jobs")
    finally:
        cluster.stop()


def allow_files(count: int) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < count:
        pytest.skip(f"it needs {count} open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def is_answered(connection: socket.socket, token: str = TOKEN) -> bool:
    request = f"HEAD /none HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
    with suppress(ConnectionError):
        connection.sendall(request.encode())
        return connection.recv(4096).startswith(b"HTTP/1.1 ")
    return False


@pytest.mark.parametrize("refusals", [64, 65])
def test_refusals_of_a_stranger(ports: Ports, refusals: int) -> None:
    connection = ports.connect("main")
    assert all(is_answered(connection, "wrong") for _ in range(64))
    if refusals > 64:
        # The connection may be closed before this one's answer is sent.
        is_answered(connection, "wrong")
        # Sooner than it would be for its silence.
        connection.settimeout(5)
        with suppress(ConnectionError):
            assert connection.recv(4096) == b""
    assert is_answered(connection) == (refusals == 64)


@heavy
def test_admitted_connections(ports: Ports) -> None:
    allow_files(16_384 + 2048)
    first = ports.connect("main")
    assert is_answered(first)
    assert all(is_answered(ports.connect("main")) for _ in range(16_383))
    assert not is_answered(ports.connect("main"))
    assert is_answered(first)


@heavy
@pytest.mark.parametrize("over", [0, 1])
@pytest.mark.parametrize(("port", "most"), [("main", 4096), ("health", 128)])
def test_silent_connections(ports: Ports, port: str, most: int, over: int) -> None:
    allow_files(most + 2048)
    connections = [ports.connect(port) for _ in range(most + over)]
    assert is_answered(connections[-1])
    assert is_answered(connections[1])
    assert is_answered(connections[0]) == (not over)


@pytest.mark.parametrize(("port", "most"), [("main", 1024), ("health", 8)])
def test_streams(ports: Ports, port: str, most: int) -> None:
    connection = Connection(ports.connect(port))
    streams = range(1, 2 * most + 2, 2)
    for stream in streams:
        connection.open(stream, "/grpc.health.v1.Health/Check")
    first = next(frame for frame in iter(connection.receive, None) if frame.stream)
    assert first == Frame(RESET, 0, streams[-1], REFUSED_STREAM)
