"""Tries the OpenACC checker's stated limits, just under and just over."""

import json
from pathlib import Path

import pytest

from caps import GIB, MIB, heavy, run


def check(folder: Path, body: str, above: str = "") -> list[str]:
    """The rules that a program draws."""
    source = f"{above}\nint a[4096];\nint main(void) {{\n{body}\nreturn 0;\n}}\n"
    (folder / "a.c").write_text(source)
    status, said = run(["check", "a.c", "--json"], folder, 4 * GIB)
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
    assert status == expected, said[-2000:]
