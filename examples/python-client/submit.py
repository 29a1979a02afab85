"""Runs a job on a Skerry coordinator through gRPC alone: upload, submit, watch and fetch.

docs/grpc.md says how to generate the `skerry` package that this imports.
"""

import argparse
import glob
import os
import sys
import time
import tomllib
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import grpc
from skerry.v1 import coordinator_pb2 as pb
from skerry.v1.coordinator_pb2_grpc import CoordinatorStub

# The keys that name files, in similarity, triage and minimise jobs.
INPUT_KEYS = ("input", "embeddings", "costs", "faults")
PIECE_BYTES = 1 << 20
MOST_TRIES = 60
# What a call meets when the coordinator stops in the middle of it.
LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)

Answer = TypeVar("Answer")


def note(message: str) -> None:
    print(message, file=sys.stderr)


def patiently(call: Callable[[], Answer]) -> Answer:
    """Repeats a call while the coordinator is away, as during a restart."""
    failures = 0
    while True:
        try:
            return call()
        except grpc.RpcError as error:
            failures += 1
            if error.code() not in LOST or failures > MOST_TRIES:
                raise
            if failures == 1:
                note("Lost the coordinator; trying again.")
            time.sleep(1)


def channel_to(server: str, access: dict[str, Any]) -> grpc.Channel:
    options: list[tuple[str, int | str]] = [("grpc.max_reconnect_backoff_ms", 1000)]
    address = server.rpartition("://")[2].rstrip("/")
    if server.startswith("http://"):
        return grpc.insecure_channel(address, options)
    if "server_name" in access:
        options.append(("grpc.ssl_target_name_override", access["server_name"]))
    roots = access["ca"].encode() if "ca" in access else None
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(roots), options)


class Client:
    def __init__(self, server: str, access: dict[str, Any]) -> None:
        token = access.get("token") or os.environ.get("SKERRY_TOKEN")
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self.calls = CoordinatorStub(channel_to(server, access))

    def upload(self, inputs: list[tuple[pb.InputFile, Path]]) -> str:
        def parts() -> Iterator[pb.UploadRequest]:
            for header, path in inputs:
                yield pb.UploadRequest(file=header)
                with path.open("rb") as file:
                    while data := file.read(PIECE_BYTES):
                        yield pb.UploadRequest(data=data)

        return str(self.calls.Upload(parts(), metadata=self.metadata).upload_id)

    def submit(self, request: pb.SubmitRequest, inputs: list[tuple[pb.InputFile, Path]]) -> str:
        """Gives the job's id. The request's key makes one job of any number of tries."""

        def send() -> str:
            # A restart drops an upload that no job has claimed, so each try has its own.
            request.upload_id = self.upload(inputs)
            return str(self.calls.Submit(request, metadata=self.metadata).id)

        # A wrong address, token or certificate fails here, at once.
        next(self.calls.ListWorkers(pb.ListWorkersRequest(), metadata=self.metadata), None)
        return patiently(send)

    def watch(self, job_id: str) -> pb.Job:
        """Shows each stage as it starts, and gives the job once it has ended."""
        job: pb.Job
        shown = ""
        for job in self.calls.Watch(pb.WatchRequest(job_id=job_id), metadata=self.metadata):
            now = job.message if job.state == pb.JOB_STATE_WAITING else job.progress.stage
            if now not in ("", shown):
                note(shown := now)
        return job

    def fetch(self, job_id: str, folder: Path) -> None:
        """Writes the results. After a break it goes on from the last byte that arrived."""
        place = pb.FetchRequest(job_id=job_id)

        def receive() -> None:
            request = pb.FetchRequest.FromString(place.SerializeToString())
            for part in self.calls.Fetch(request, metadata=self.metadata):
                if part.HasField("file"):
                    path = result_path(folder, part.file.name)
                    place.file_index, place.offset = part.file.index, part.file.offset
                with path.open("ab") as file:
                    file.truncate(place.offset)
                    place.offset += file.write(part.data)

        patiently(receive)


def result_path(folder: Path, name: str) -> Path:
    relative = PurePosixPath(name)
    if relative.is_absolute() or ".." in relative.parts:
        raise ValueError(f"the coordinator sent a file named {name!r}")
    (folder / relative).parent.mkdir(parents=True, exist_ok=True)
    return folder / relative


def inputs_of(job: dict[str, Any], folder: Path) -> list[tuple[pb.InputFile, Path]]:
    """The files that a job names, each under its key. The coordinator opens no path itself."""
    inputs = []
    for key in INPUT_KEYS:
        patterns = job.get(key, [])
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))
            names = [name for name in found if (folder / name).is_file()]
            if not names:
                raise ValueError(f"{key}: no file matches {folder / pattern}")
            inputs += [(pb.InputFile(key=key, name=name), folder / name) for name in names]
    return inputs


def run(options: argparse.Namespace) -> int:
    access = tomllib.loads(options.access.read_text("utf-8-sig")) if options.access else {}
    server = options.server or access.get("server")
    if not server:
        raise ValueError("give --server URL or --access FILE")
    text = options.job.read_text("utf-8-sig")
    keys, folder = tomllib.loads(text), options.job.parent
    output = options.output or folder / keys.get("output", "out")
    if output.exists() and any(output.iterdir()):
        raise ValueError(f"{output} is not empty. Name another folder with --output")

    client = Client(server, access)
    request = pb.SubmitRequest(
        idempotency_key=options.key, job_name=options.job.name, job_text=text
    )
    job_id = client.submit(request, inputs_of(keys, folder))
    note(f"Submitted job {job_id}.")
    job = patiently(lambda: client.watch(job_id))
    for warning in job.warnings:
        note(f"warning: {warning}")
    if job.state != pb.JOB_STATE_DONE:
        note(f"error: {job.message or pb.JobState.Name(job.state)}")
        return 2 if job.state == pb.JOB_STATE_REFUSED else 3
    client.fetch(job_id, output)
    print(*job.highlights, f"Results are in {output}.", sep="\n")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs a job on a Skerry coordinator.")
    parser.add_argument("job", type=Path, help="the job file")
    parser.add_argument("--server", default=os.environ.get("SKERRY_SERVER"), metavar="URL")
    parser.add_argument("--access", type=Path, default=os.environ.get("SKERRY_ACCESS") or None)
    parser.add_argument("--output", type=Path, help="default: the job's own output")
    parser.add_argument("--key", default=str(uuid.uuid4()), help="the same key gives the same job")
    try:
        return run(parser.parse_args())
    except grpc.RpcError as error:
        note(f"error: {error.code().name}: {error.details()}")
    except (OSError, ValueError) as error:
        note(f"error: {error}.")
    return 2


if __name__ == "__main__":
    sys.exit(main())
