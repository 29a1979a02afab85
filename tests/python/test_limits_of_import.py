"""Tries the limits on a tracker's answer, against a Bugzilla of one bug on this machine."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from caps import GIB, MIB, heavy, run

WHEN = "2020-01-01T00:00:00Z"
BUG = {"id": 1, "summary": "crane", "description": "stops", "history": []}
BUGS = json.dumps({"bugs": [BUG | {"creation_time": WHEN, "last_change_time": WHEN}]}).encode()


def import_from(page: list[bytes], folder: Path) -> tuple[int, str]:
    """`page` holds the pieces of the first page of bugs."""
    pages = [page]

    class Bugzilla(BaseHTTPRequestHandler):
        def log_message(self, *_: object, **__: object) -> None:
            pass

        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            with suppress(ConnectionError):
                if "/version" in self.path:
                    self.wfile.write(b'{"version": "5.0"}')
                else:
                    self.wfile.writelines(pages.pop() if pages else [b'{"bugs": []}'])

    with HTTPServer(("127.0.0.1", 0), Bugzilla) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            return run(["import", url, "--kind", "bugzilla", "-o", "out.jsonl"], folder, GIB)
        finally:
            server.shutdown()


@heavy
@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("size", [256 * MIB, 256 * MIB + 1, 1024 * GIB])
def test_an_answer(size: int, is_packed: bool, tmp_path: Path) -> None:
    pack = gzip.compress if is_packed else bytes
    whole, rest = divmod(size - len(BUGS), MIB)
    status, said = import_from([pack(BUGS + b" " * rest), *[pack(b" " * MIB)] * whole], tmp_path)
    if size > 256 * MIB:
        assert (status, "256 MiB" in said) == (2, True), said
    else:
        assert status == 0, said
        assert "crane" in (tmp_path / "out.jsonl").read_text()


@heavy
@pytest.mark.parametrize("count", [3_999_900, 4_000_000])
@pytest.mark.parametrize("value", [b"0", b'"a"', b"{}"])
def test_values_of_an_answer(value: bytes, count: int, tmp_path: Path) -> None:
    """The page has a few values of its own, and an object counts twice."""
    values = b",".join([value] * (count // 2 if value == b"{}" else count))
    status, said = import_from([b'{"more": [', values, b"], ", BUGS[1:]], tmp_path)
    is_over = count == 4_000_000
    assert (status, "4,000,000 values" in said) == (2 * is_over, is_over), said
