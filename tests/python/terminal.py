"""A shell into which a test pastes the manual's commands, one at a time, as a reader would."""

import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from jobs import coordinator
from serving import PATIENCE_SECONDS, wait_until

# Commands that never end, which a reader gives a terminal of their own, and what they say once up.
DAEMONS = {
    r"coordinator serve ": "listening on",
    r"coordinator query .*--listen": "listening on",
    r"worker run ": "joined the coordinator",
}


@dataclass(frozen=True)
class Outcome:
    status: int
    said: str


def commands(script: str) -> list[str]:
    """The commands of a block that has no loops, without their comments."""
    lines = re.sub(r"(^| +)# .*", "", script.replace("\\\n", ""), flags=re.MULTILINE).splitlines()
    return [line.strip() for line in lines if line.strip()]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Terminal:
    """It starts in `folder`, with an empty home, and finds the binaries and this Python's tools."""

    def __init__(self, scratch: Path) -> None:
        self.folder, self.home, self.logs = (scratch / name for name in ["work", "home", "logs"])
        for folder in [self.folder, self.home, self.logs]:
            folder.mkdir()
        path = f"{coordinator().parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.shell = subprocess.Popen(
            ["bash", "--norc", "-o", "pipefail"],
            cwd=self.folder,
            env={"PATH": path, "HOME": str(self.home), "LANG": "C.UTF-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
        )

    def paste(self, command: str) -> Outcome:
        """Runs a command to its end, or a daemon until it is up."""
        log = self.logs / str(len(list(self.logs.iterdir())))
        log.touch()
        quoted = shlex.quote(command.removesuffix("&"))
        line = f"eval {quoted} </dev/null >{shlex.quote(str(log))} 2>&1"
        ready = next((said for form, said in DAEMONS.items() if re.match(form, command)), None)
        if ready is None:
            return Outcome(self.status_of(line), log.read_text(encoding="utf-8"))
        self.status_of(f"{line} & true")

        def is_up() -> bool:
            return ready in log.read_text(encoding="utf-8")

        wait_until(lambda: is_up() or self.status_of("kill -0 $! 2>/dev/null"))
        return Outcome(0 if is_up() else 1, log.read_text(encoding="utf-8"))

    def status_of(self, line: str) -> int:
        assert self.shell.stdin and self.shell.stdout
        print(f"{line}; echo $?", file=self.shell.stdin, flush=True)
        assert select.select([self.shell.stdout], [], [], PATIENCE_SECONDS)[0], f"{line} hangs"
        return int(self.shell.stdout.readline())

    def close(self) -> None:
        os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.communicate()
