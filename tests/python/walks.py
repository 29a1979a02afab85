"""Says of every shell block in the manual how it is run, or why it cannot be.

A block is named by its page and a fragment of its text that no other block there has.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One block, and what a reader has done by hand before it."""

    page: str
    fragment: str
    shows: str
    before: str = ""
    # Commands that are meant to fail, by a fragment, with their exit status.
    fails: dict[str, int] = field(default_factory=dict)
    # What its comment asks of the reader after `coordinator init`, as a script for sed.
    edit: str = ""
    # A command that must then succeed.
    after: str = "true"


README, TRIAGE, OPENACC = "README.md", "docs/triage-guide.md", "docs/openacc-guide.md"
TRACKER = "cp examples/similarity/{job.toml,reports.csv} ."
SCORED = "test -s out/neighbours.csv"
COPIES = "ln -s state/access/{worker,client}.access ."
SUITE = "cp -r $FIXTURES/pytest/. ."
PROGRAM = "cp -r $FIXTURES/openacc/. ."
COMPILE_COMMANDS = """mkdir build; printf '[{"directory": "%s", "file": "%s", "command": "gcc -c %s"}]' \
    "$PWD" solver.c solver.c >build/compile_commands.json"""

# Each walk starts in a new folder that holds examples/ and proto/.
WALKS = {
    "first run": [
        Step(README, "cargo run", "Closest pairs", after="test -s examples/similarity/out/*.csv"),
    ],
    "own tracker": [
        Step(
            README,
            "init similarity",
            "Results are in out",
            before="cp examples/similarity/reports.csv .",
            edit="""s/^input = .*/input = "reports.csv"/""",
            after=SCORED,
        ),
        Step("docs/commands.md", "coordinator submit job.toml", "Results are in out"),
    ],
    "triage": [
        Step(README, "init triage", "Editor freezes when pasting", after="test -s out/report.html"),
        Step(
            "docs/triage.md",
            "--file report.json",
            '"candidates"',
            before="""ln -s out OUT; echo '{"title": "Editor freezes"}' >report.json""",
        ),
        Step("docs/triage.md", "--listen", "listening on"),
        Step("docs/triage.md", "digest", "github.com/OWNER/NAME/issues/"),
    ],
    "triage guide": [
        Step(TRIAGE, "GH_TOKEN", "holds 40 reports: 40 new"),
        Step(TRIAGE, "init triage", "Results are in out", after="test -s out/report.html"),
        Step(
            TRIAGE,
            "daily.toml",
            "0 new",
            before=f"sed -n '/^```toml/,/^```$/{{/```/!p}}' $ROOT/{TRIAGE} >daily.toml",
            after="grep -q OWNER/NAME/issues/ digest.md",
        ),
        Step(TRIAGE, "curl", '"candidates"'),
    ],
    "test suite": [
        Step(README, "init minimise", "2 passed", SUITE, edit="s/^# costs = /costs = /"),
        Step("docs/select.md", "--budget", "2 passed"),
        Step(
            "docs/coverage-inputs.md",
            "--cov=app",
            "5 passed",
            before="mv mypackage app; sed -i s/mypackage/app/ test_*.py",
        ),
    ],
    "program": [
        Step(README, "launch gcc", "missing-reduction", PROGRAM, {"check": 1, "make": 2}),
    ],
    "openacc guide": [
        Step(
            OPENACC,
            "--static",
            "solver.c:5:9",
            f"{PROGRAM}; {COMPILE_COMMANDS}",
            {"solver.c": 1, "-p build": 1},
        ),
        Step(
            OPENACC,
            "make CC",
            "missing-reduction",
            fails={"make": 2, "--collect": 1},
            after="grep -q 'ruleId.*missing-reduction' findings.sarif",
        ),
    ],
    "openacc with cmake": [
        Step(OPENACC, "cmake -S", "heat.c", fails={"ctest": 8, "--collect": 1}),
    ],
    "openacc job": [
        Step("docs/openacc-job.md", "submit", "Results are in out", "cp -r examples/openacc/. ."),
    ],
    "cluster": [
        Step(README, "serve", "Results are in out", f"{TRACKER}; {COPIES}", after=SCORED),
        Step("docs/workers.md", "--cache", "joined the coordinator"),
        Step(
            "docs/deploy.md",
            "coordinator submit examples/similarity/job.toml --access client.access",
            "Results",
        ),
        Step(
            "docs/monitoring.md",
            "skerry.token",
            "",
            after='curl -fsS --cacert skerry-ca.pem --oauth2-bearer "$(cat skerry.token)" '
            "https://127.0.0.1:7400/metrics | grep '^skerry_jobs_submitted_total 2'",
        ),
    ],
    "secure cluster": [
        Step("docs/security.md", "serve", "Results are in", f"{TRACKER}; {COPIES}", after=SCORED),
        Step(
            "docs/grpc.md", "protoc", "Results are in", after="cmp {out,by-python}/neighbours.csv"
        ),
    ],
    "several workers": [
        Step("docs/commands.md", "--detach", "Results are in", TRACKER, after=SCORED),
    ],
    "help": [
        Step(
            "docs/install.md",
            "completions bash",
            "",
            after="grep -q idle-exit ~/.local/share/{man/man1/worker-run.1,*/completions/worker}",
        ),
    ],
}

# Single commands that a walk leaves out, by their start.
LEFT_OUT = {
    "pip install": "tests/run has installed these libraries",
    "tests/run": "it would run this very test",
}

# Blocks that another test takes from the page and runs.
RUN_ELSEWHERE = {
    "test_measuring.py": {
        "docs/minimise-guide.md": [
            *["COVERAGE_CORE", "coordinator submit job.toml", "whole.txt", "--coverage"],
            *["mkdir -p cache", "--changed-since"],
        ],
        "docs/coverage-inputs.md": ["gotestsum", "lcov"],
    },
    ".ci/run": {README: ["cargo install"]},
    "test_release.py": {"docs/install.md": ["sha256sum"]},
}

NOT_RUN = {
    "It would run this very test, and then a virtual machine": {"docs/deploy.md": ["tests/run"]},
    "It is a cold release build; test_release.py runs the rest of the script": {
        "docs/install.md": ["deploy/release/build"],
    },
    "It needs a cluster, an engine or root; tests/deploy runs the files that it names": {
        "docs/deploy.md": [
            *["job.sbatch", "workers.sbatch", "docker build --file", "docker push"],
            *["create secret", "docker compose", "/etc/systemd", "systemctl enable"],
        ],
    },
    "It needs a live tracker; coordinator/import/tests has a local one of each kind": {
        "docs/import.md": ["atlassian", "mozilla.org"],
    },
    "It needs GitHub's own client and an account": {"docs/inputs.md": ["gh issue"]},
    "It needs grpcurl, which the tests do not install": {"docs/security.md": ["grpcurl"]},
    "It downloads a model; test_embeddings.py runs the script": {"docs/measures.md": ["embed.py"]},
    "It selects among the tests that tests/run runs": {
        "docs/emulator.md": ["cargo test"],
        "docs/scheduler.md": ["mozilla"],
    },
    "It is a long measurement": {
        "docs/fuzzing.md": ["fuzz/run"],
        "docs/scheduler.md": ["what_an_event_costs", "SKERRY_SEEDS"],
        "docs/vectors.md": ["skerry-benches"],
    },
}
