"""The release script packs the built binaries, and a reader can install what it makes."""

import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

import manual
from jobs import ROOT, coordinator
from selecting import Done, program, run
from terminal import Terminal, commands

# The tests' binaries are linked against this machine's C library.
GLIBC = platform.libc_ver()[1]


def pack(binaries: Path, glibc: str, output: Path, status: int = 0) -> Done:
    flags: list[str | Path] = ["--binaries", binaries, "--glibc", glibc, "--output", output]
    return run(binaries, ROOT / "deploy/release/build", *flags, status=status)


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Terminal]:
    """A terminal whose home has had the archive unpacked, as the manual says."""
    if not (ROOT / ".git").exists():
        pytest.skip("the script needs a git checkout")
    with closing(Terminal(tmp_path_factory.mktemp("release"))) as terminal:
        pack(coordinator().parent, GLIBC, terminal.folder)
        terminal.paste("PATH=/usr/bin:/bin")
        for command in commands(manual.block("docs/install.md", "sha256sum", "sh").text):
            outcome = terminal.paste(command)
            assert outcome.status == 0, f"{command}\n{outcome.said}"
        yield terminal


def test_the_installed_binaries_have_run_the_example(installed: Terminal) -> None:
    found = installed.paste("command -v coordinator worker").said.split()
    assert found == [f"{installed.home}/.local/bin/{name}" for name in ["coordinator", "worker"]]
    assert installed.paste("grep -q TIDE-119 similarity/out/neighbours.csv").status == 0


def test_every_command_has_a_manual_page_and_completions(installed: Terminal) -> None:
    share = installed.home / ".local" / "share"
    for binary in ["coordinator", "worker"]:
        listed = set(
            re.findall(r"^  (\w+)  ", installed.paste(f"{binary} --help").said, re.MULTILINE)
        )
        assert {"check", "help"} < listed
        pages = {page.stem for page in share.glob(f"man/man1/{binary}*.1")}
        assert pages == {binary, *(f"{binary}-{name}" for name in listed - {"help"})}
        for script in [f"zsh/site-functions/_{binary}", f"fish/vendor_completions.d/{binary}.fish"]:
            words = set(re.findall(r"[\w-]+", (share / script).read_text(encoding="utf-8")))
            assert listed < words and "report-run" not in words

    installed.paste(f"source {share}/bash-completion/completions/coordinator")
    installed.paste("COMP_WORDS=(coordinator submit --det) COMP_CWORD=2")
    offered = installed.paste('_coordinator coordinator --det submit; echo "${COMPREPLY[@]}"')
    assert offered.said == "--detach\n"


def test_the_manual_is_whole_in_the_archive(installed: Terminal) -> None:
    shipped = installed.home / ".local" / "share" / "doc" / "skerry"
    assert manual.pages(shipped) == manual.pages()
    assert [link for page in manual.pages() for link in manual.dead_links(shipped / page)] == []
    assert re.search(r"^tokio \S+: MIT", (shipped / "THIRD-PARTY").read_text("utf-8"), re.MULTILINE)


def test_a_binary_that_needs_more_than_an_old_system_has_is_refused(tmp_path: Path) -> None:
    binary, output = tmp_path / "coordinator", tmp_path / "dist"
    shutil.copy(coordinator(), binary)
    assert "which is newer than 2.17" in pack(tmp_path, "2.17", output, status=1).stderr

    # A library inside the binary, as the OpenACC run-time is, counts too.
    files = {
        "c.map": "GLIBC_2.99 { global: later; };",
        "c.c": "void later(void) {}",
        "inner.c": "void later(void); void call(void) { later(); }",
        "main.c": "int main(void) {}",
        "outer.c": 'asm(".section .rodata; .incbin \\"inner.so\\"; .text"); int main(void) {}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    gcc = program("gcc")
    run(tmp_path, gcc, "-shared", "-fPIC", "-Wl,--version-script=c.map", "c.c", "-o", "libnew.so")
    run(tmp_path, gcc, "-shared", "-fPIC", "inner.c", "-L.", "-lnew", "-o", "inner.so")
    run(tmp_path, gcc, "outer.c", "-o", binary)
    assert "needs glibc 2.99" in pack(tmp_path, GLIBC, output, status=1).stderr

    run(tmp_path, gcc, "main.c", "-Wl,--no-as-needed", "-lstdc++", "-o", binary)
    assert "needs libstdc++" in pack(tmp_path, GLIBC, output, status=1).stderr
    assert not output.exists()
