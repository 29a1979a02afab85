"""A job file from Windows names the same files, or is refused with the remedy."""

import subprocess
from pathlib import Path

import pytest

from jobs import coordinator


def submit(folder: Path, keys: str) -> subprocess.CompletedProcess[str]:
    (folder / "data").mkdir()
    (folder / "data" / "reports.csv").write_text("id,title\n1,crane stops\n2,crane stops\n")
    (folder / "job.toml").write_text(f"kind = 'similarity'\n{keys}\n", "utf-16", newline="\r\n")
    command = [str(coordinator()), "submit", str(folder / "job.toml")]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("path", [r"'data\reports.csv'", r'".\\data\\*.csv"'])
def test_backslashes_part_folders(tmp_path: Path, path: str) -> None:
    done = submit(tmp_path, f"input = {path}\noutput = 'runs\\today'")
    assert done.returncode == 0, done.stderr
    assert "2,cosine,1,1,1.000000" in (tmp_path / "runs/today/neighbours.csv").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('input = "data\\reports.csv"\noutput = "out"', 'line 2: "data\\reports.csv" holds a'),
        ('input = "data/reports.csv"\noutput = "runs\\today"', "line 3: "),
        ("input = 'C:\\data\\reports.csv'\noutput = 'out'", "is on a Windows drive"),
        ("input = 'data/reports.csv'\noutput = 'D:/out'", "is on a Windows drive"),
    ],
)
def test_what_cannot_be_found_here_is_refused(tmp_path: Path, keys: str, message: str) -> None:
    done = submit(tmp_path, keys)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "job.toml"]
