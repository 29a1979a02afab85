"""Prints the licences of the crates that are linked into the binaries."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NOTICES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked_crates() -> set[tuple[str, str]]:
    tree = cargo(
        "tree", "-p", "coordinator", "-p", "worker", "-e", "normal,no-proc-macro", "--prefix=none"
    )
    rows = (line.split() for line in tree.splitlines() if line)
    return {(row[0], row[1].removeprefix("v")) for row in rows}


def main() -> None:
    linked = linked_crates()
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    lines = ["Skerry's binaries hold these crates. The texts of their licences follow the list.\n"]
    holders: dict[str, list[str]] = defaultdict(list)
    for crate in metadata["packages"]:
        if crate["source"] is None or (crate["name"], crate["version"]) not in linked:
            continue
        name = f"{crate['name']} {crate['version']}"
        lines.append(f"{name}: {crate['license']}")
        folder = Path(crate["manifest_path"]).parent
        # A crate that bundles a C library has that library's licence one folder down.
        bundled = folder.glob("*/*") if crate["name"].endswith("-sys") else ()
        for file in sorted([*folder.iterdir(), *bundled]):
            if file.is_file() and file.name.upper().startswith(NOTICES):
                holders[file.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    for text, names in holders.items():
        lines.append(f"\n==== {', '.join(names)}\n\n{text}")
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()
