"""Serves the example tracker on loopback as GitHub's API would, so that `import` has a source."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from jobs import ROOT


def issues() -> list[dict[str, Any]]:
    """The example's reports, one an hour up to now, so that a digest of today lists some."""
    lines = (ROOT / "examples/triage/reports.jsonl").read_text(encoding="utf-8").splitlines()
    found = []
    for age, report in enumerate(map(json.loads, reversed(lines)), start=1):
        filed = (datetime.now(UTC) - timedelta(hours=age)).strftime("%Y-%m-%dT%H:%M:%SZ")
        number, original = (report.get(key, "")[len("TIDE-") :] for key in ["id", "duplicate_of"])
        issue = {"number": int(number), "node_id": number, "title": report["title"]}
        issue |= {"body": report["description"], "created_at": filed, "updated_at": filed}
        issue |= {"html_url": f"https://github.com/OWNER/NAME/issues/{number}"}
        issue |= {"state": "closed" if report.get("resolution") else "open"}
        found.append(issue | {"duplicateOf": {"number": int(original)} if original else None})
    return found[::-1]


class Api(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = self.path.partition("?")[0].removeprefix("/api/v3/repos/owner/name")
        listed = [issue | {"duplicateOf": None} for issue in issues()]
        comments = [
            {
                "id": issue["number"],
                "issue_url": issue["html_url"],
                "body": f"Duplicate of #{issue['duplicateOf']['number']}",
                "author_association": "MEMBER",
                "updated_at": issue["updated_at"],
            }
            for issue in issues()
            if issue["duplicateOf"]
        ]
        routes = {"": {"full_name": "OWNER/NAME"}, "/issues": listed, "/issues/comments": comments}
        body = json.dumps(routes.get(path, {"message": "Not Found"})).encode()
        self.send_response(200 if path in routes else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def site() -> Iterator[str]:
    """The address that stands for `https://github.com`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
