"""Tries the OpenACC checker's stated limits, just under and just over."""

import json
from pathlib import Path

import pytest

from caps import GIB, MIB, heavy, run


def check(folder: Path, body: str, above: str = "", *flags: str) -> list[str]:
    """The rules that a program draws."""
    source = f"{above}\nint a[4096];\nint main(void) {{\n{body}\nreturn 0;\n}}\n"
    (folder / "a.c").write_text(source)
    status, said = run(["check", "a.c", "--json", *flags], folder, 4 * GIB)
    assert status in (0, 1, 3), said
    report, _ = json.JSONDecoder().raw_decode(said[said.index('{"findings"') :])
    return [finding["rule"] for finding in report["findings"]]


@pytest.mark.parametrize(("depth", "rules"), [(240, []), (260, ["not-checked"])])
def test_nested_statements(tmp_path: Path, depth: int, rules: list[str]) -> None:
    body = "#pragma acc serial copy(a)\n" + "{" * depth + "a[0] = 1;" + "}" * depth
    assert check(tmp_path, body) == rules


@pytest.mark.parametrize(("depth", "rules"), [(990, []), (1030, ["not-checked"])])
def test_nested_expressions(tmp_path: Path, depth: int, rules: list[str]) -> None:
    assert check(tmp_path, f"#pragma acc serial copy(a)\na[0] = {'~' * depth}a[1];") == rules


@pytest.mark.parametrize(
    ("depth", "rules"), [(1990, []), (2010, ["endless-recursion", "not-checked"])]
)
def test_calls_in_device_code(tmp_path: Path, depth: int, rules: list[str]) -> None:
    down = "#pragma acc routine seq\nint down(int n) { return n ? down(n - 1) ^ down(0) : 0; }"
    assert check(tmp_path, f"#pragma acc serial copy(a)\na[0] = down({depth});", down) == rules


@pytest.mark.parametrize("queue", ["i % 256", "i % 257", "1"])
def test_queues_and_their_unfinished_work(tmp_path: Path, queue: str) -> None:
    body = f"""
        #pragma acc data copy(a)
        {{
            for (int i = 0; i < 2049; i++) {{
                #pragma acc serial async({queue})
                a[i] = i;
            }}
            #pragma acc wait
        }}
        if (a[2048] != 2048) return 1;"""
    assert check(tmp_path, body) == []


@pytest.mark.parametrize("depth", [64, 65])
def test_loops_inside_one_another(tmp_path: Path, depth: int) -> None:
    loops = (f"#pragma acc loop\nfor (int i{n} = 0; i{n} < 1; i{n}++)\n" for n in range(depth))
    body = f"#pragma acc parallel copy(a)\n{''.join(loops)}a[0] = 7;\nif (a[0] != 7) return 1;"
    assert check(tmp_path, body) == []


@heavy
@pytest.mark.parametrize("count", [1000, 1001])
def test_findings_of_a_run(tmp_path: Path, count: int) -> None:
    regions = "#pragma acc update self(p[0:1])\n" * count
    rules = check(tmp_path, f"int *volatile hidden = a, *p = hidden;\n{regions}")
    assert ("not-checked" in rules) == (count > 1000)


@heavy
@pytest.mark.parametrize("size", [256 * MIB, 256 * MIB + 1])
def test_output_of_a_run(tmp_path: Path, size: int) -> None:
    body = f"#pragma acc serial copy(a)\na[0] = 1;\nfwrite(calloc({size}, 1), 1, {size}, stdout);"
    rules = check(tmp_path, body, "#include <stdio.h>\n#include <stdlib.h>")
    assert rules == (["not-checked"] if size > 256 * MIB else [])


@pytest.mark.parametrize(("runs", "expected"), [pytest.param(1000, 0, marks=heavy), (1001, 2)])
def test_runs_of_a_job(tmp_path: Path, runs: int, expected: int) -> None:
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    (tmp_path / "cases").mkdir()
    for case in range(runs):
        (tmp_path / "cases" / str(case)).touch()
    program = "[[program]]\nname = 'p{}'\nsources = 'a.c'\n[[program.run]]\nstdin = 'cases'\n"
    programs = "".join(map(program.format, range(100)))
    (tmp_path / "job.toml").write_text(f"kind = 'openacc'\noutput = 'out'\n{programs}")
    status, said = run(["plan", "job.toml"], tmp_path)
    refusal = "asks for 100,100 runs, and a job may have 100,000"
    assert (status, refusal in said) == (expected, expected == 2), said[-2000:]


@pytest.mark.parametrize("regions", [50_000, 50_001])
def test_lines_of_history(tmp_path: Path, regions: int) -> None:
    loop = f"for (int i = 0; i < {regions}; i++) {{\n#pragma acc serial\n{{ }}\n}}"
    (tmp_path / "a.c").write_text(f"int main(void) {{\n{loop}\nreturn 0;\n}}\n")
    status, said = run(["check", "a.c", "--output", "out"], tmp_path, 4 * GIB)
    assert status == 0, said
    history = (tmp_path / "out/history.log").read_text()
    assert history.count("serial ") == 100_000
    assert ("\n2 more events are left out" in history) == (regions > 50_000)


@heavy
@pytest.mark.parametrize(("regions", "is_over"), [(7_500, False), (8_500, True)])
def test_bytes_of_history(tmp_path: Path, regions: int, is_over: bool) -> None:
    """Each region has two lines, and each line names the file."""
    region = f'#line 1 "{"d/" * 490}a.c"\n#pragma acc serial\n{{ }}'
    loop = f"for (int i = 0; i < {regions}; i++) {{\n{region}\n}}"
    (tmp_path / "a.c").write_text(f"int main(void) {{\n{loop}\nreturn 0;\n}}\n")
    status, said = run(["check", "a.c", "--output", "out"], tmp_path, 4 * GIB)
    assert status == 0, said
    history = (tmp_path / "out/history.log").read_text()
    assert 14 * MIB < len(history) < 16 * MIB + 1000
    assert ("(cut off at 16 MiB)" in history) == is_over


def assert_left_to_the_run(folder: Path, body: str, above: str, is_over: bool) -> None:
    """The program has one fault, which reading finds only within the limit."""
    assert bool(check(folder, body, above, "--static")) != is_over
    if is_over:
        assert set(check(folder, body, above)) - {"not-checked"}


LOST_WRITE = "void f0(int *p) {\n#pragma acc serial copyin(p[0:2])\np[0] = p[1];\n}\n"


def reading_after(calls: str) -> str:
    return f"int c[2] = {{0, 1}};\n{calls}\nif (c[0] == 7) return 1;"


@pytest.mark.parametrize("depth", [8, 9])
def test_depth_of_calls_that_are_read(tmp_path: Path, depth: int) -> None:
    """`main` counts as one."""
    calls = "".join(f"void f{n}(int *p) {{ f{n - 1}(p); }}\n" for n in range(1, depth - 1))
    body = reading_after(f"f{depth - 2}(c);")
    assert_left_to_the_run(tmp_path, body, LOST_WRITE + calls, depth > 8)


@pytest.mark.parametrize("count", [16, 17])
def test_calls_of_a_function_that_are_read(tmp_path: Path, count: int) -> None:
    sound = f"int b[2] = {{0}};\n#pragma acc data copy(b)\n{{ {'f0(b);' * (count - 1)} }}"
    assert_left_to_the_run(tmp_path, reading_after(f"{sound}\nf0(c);"), LOST_WRITE, count > 16)


@pytest.mark.parametrize("count", [400, 401])
def test_accesses_that_are_compared(tmp_path: Path, count: int) -> None:
    apart = "".join(f"sum += a[i * 500 + {n}];\n" for n in range(1, count - 1))
    step = f"int sum = 0;\na[i * 500] = i + 1;\n{apart}b[i] = sum + a[i * 500 + 500];"
    body = f"#pragma acc parallel loop copy(a, b)\nfor (int i = 0; i < 7; i++) {{\n{step}\n}}"
    assert_left_to_the_run(tmp_path, body, "int b[7];", count > 400)


def job_ending(folder: Path, body: str, keys: str = "") -> tuple[str, str]:
    """The status of a job's one program, and how its run ended."""
    headers = "".join(f"#include <{name}.h>\n" for name in ["stdio", "stdlib", "unistd"])
    region = "int a[1];\n#pragma acc serial copyout(a)\na[0] = 1;"
    (folder / "a.c").write_text(f"{headers}int main(void) {{\n{region}\n{body}\nreturn 0;\n}}\n")
    (folder / "job.toml").write_text(f"kind = 'openacc'\ninput = 'a.c'\noutput = 'out'\n{keys}")
    status, said = run(["submit", "job.toml", "--threads", "1"], folder, 16 * GIB)
    assert status in (0, 1), said
    [program] = json.loads((folder / "out/findings.json").read_text())["programs"]
    return program["status"], program["runs"][0]["ending"]


@heavy
@pytest.mark.parametrize("over", [0, 1])
@pytest.mark.parametrize(
    ("body", "most", "words"),
    [
        ("fwrite(calloc(SIZE, 1), 1, SIZE, stdout);", 16 * MIB, "print"),
        (
            'if (ftruncate(fileno(fopen("file", "w")), SIZE)) return 9;',
            GIB,
            "tried to write a file past the limit on its size",
        ),
    ],
    ids=["output", "file"],
)
def test_what_a_jobs_run_writes(
    tmp_path: Path, body: str, most: int, words: str, over: int
) -> None:
    status, ending = job_ending(tmp_path, body, f"flags = '-DSIZE={most + over}'")
    assert (status != "clean", words in ending) == (over, over), ending


@heavy
@pytest.mark.parametrize(
    ("size", "expected"), [(128 * MIB, "clean"), (256 * MIB, "partly-checked")]
)
def test_memory_of_a_jobs_run(tmp_path: Path, size: int, expected: str) -> None:
    body = f"void *volatile block = malloc({size});\nif (!block) return 9;"
    assert job_ending(tmp_path, body, "memory = '256Mi'")[0] == expected


@heavy
def test_time_of_a_jobs_run(tmp_path: Path) -> None:
    status, ending = job_ending(tmp_path, "for (;;) pause();", "timeout = 1")
    assert (status, ending) == ("errors", "was stopped before its end")
