"""A newcomer's mistakes on the command line each get a remedy."""

import shlex
import shutil
from pathlib import Path

import pytest

from jobs import ROOT, coordinator
from selecting import run, shell, write
from serving import Cluster, reports

REMEDIES = {
    "coordinator job.toml": "coordinator submit JOB_FILE",
    "coordinator run job.toml": "coordinator submit JOB_FILE",
    "coordinator sumbit job.toml": "a similar subcommand exists: 'submit'",
    "coordinator worker run": "a program of its own",
    "coordinator triage reports.csv": "coordinator init KIND",
    "coordinator init": "similarity, triage, minimise, openacc",
    "coordinator init minimize": "a similar value exists: 'minimise'",
    "coordinator submit job.toml": 'no such file. Name a job file, or write one with "coordinator',
    "coordinator submit example": "it is a folder. The nearest is example/job.toml.",
    "coordinator plan example/jobs.toml": "The nearest is example/job.toml.",
    "coordinator submit example/reports.csv": "sets no kind, so it is not a job file",
    "coordinator submit example/typo.toml": "The nearest is example/reports.csv.",
    "coordinator submit example/job.yaml": "line 1",
    "coordinator submit example/job.toml --output here": "keys of the job file",
    "coordinator jobs --token hush": "set SKERRY_TOKEN",
    "coordinator serve --state state --port 1": "--listen HOST:PORT",
    "coordinator query out Editor freezes": "in quotes",
    "coordinator check main.c -Iinclude": "after --",
    "coordinator jobs --coordinator nonsense": "is not a coordinator's address",
    "coordinator jobs --access client.access": "Copy client.access from the coordinator",
    "worker run --access worker.access": "Copy worker.access from the coordinator",
    "worker run --server nonsense": "is not a coordinator's address",
}


@pytest.mark.parametrize("command", REMEDIES)
def test_the_error_names_the_remedy(command: str, tmp_path: Path) -> None:
    shutil.copytree(ROOT / "examples" / "similarity", tmp_path / "example")
    typo = 'kind = "similarity"\ninput = "Report.csv"\noutput = "new"\n'
    write(tmp_path / "example", {"typo.toml": typo, "job.yaml": "kind: similarity\n"})
    name, *arguments = command.split()
    done = run(tmp_path, coordinator().with_name(name), *arguments, status=2)
    assert REMEDIES[command] in done.stderr and "hush" not in done.stderr


def test_the_command_that_watch_proposes_works_as_it_is(tmp_path: Path) -> None:
    cluster = Cluster(tmp_path)
    try:
        cluster.serve()
        cluster.worker()
        job = cluster.submit("job.toml", "similarity", reports(5))
        assert cluster.command("watch", job).endswith(f"run: coordinator fetch {job}")
        del cluster.environment["SKERRY_SERVER"]
        proposed = cluster.command("watch", job, "--server", cluster.url).split("run: ")[-1]
        assert "Results are in" in cluster.command(*shlex.split(proposed)[1:])
    finally:
        cluster.stop()


def test_completions_may_be_cut_short(tmp_path: Path) -> None:
    said = shell(tmp_path, "(coordinator completions bash; echo $? >&2) | head -c 1").stderr
    assert said == "0\n"
