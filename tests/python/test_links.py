"""Every link of the manual leads somewhere, and every page can be reached."""

from pathlib import Path

import manual
from jobs import ROOT


def test_no_link_is_dead() -> None:
    pages = [*(ROOT / page for page in manual.pages()), *ROOT.glob("benches/**/*.md")]
    dead = {str(page.relative_to(ROOT)): manual.dead_links(page) for page in pages}
    assert {page: links for page, links in dead.items() if links} == {}


def test_the_readme_lists_every_page() -> None:
    table = (ROOT / "README.md").read_text(encoding="utf-8").split("## Manual")[1]
    assert [page for page in manual.pages()[1:] if f"({page})" not in table] == []


def test_dead_links_are_found(tmp_path: Path) -> None:
    (tmp_path / "b.md").write_text("# `a.csv`, twice\n## Again\n## Again\n```sh\n# not one\n```\n")
    good = ["b.md", "b.md#acsv-twice", "b.md#again-1", "#own", "https://example.org/#x"]
    dead = ["c.md", "b.md#again-2", "b.md#not-one", "#again"]
    links = " ".join(f"[`text`]({link})" for link in good + dead)
    (tmp_path / "a.md").write_text(f'# Own\n{links} `[a](code)` <img src="d.png">\n')
    assert manual.dead_links(tmp_path / "a.md") == [*dead, "d.png"]
