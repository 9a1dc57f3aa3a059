"""Writes all that is derived: the vectors, the tables and diagrams of spec/, the page of commands.

usage: .venv/bin/python scripts/regenerate.py [--check]
"""

import re
import subprocess
import sys
from pathlib import Path

from command_reference import command_reference
from plugwire.protocol import Protocol

ROOT = Path(__file__).resolve().parents[1]
COMPILER = ROOT / "build" / "bin" / "plugwirec"
TABLES = re.compile(r"(<!-- tables: (?P<words>[^\n]+) -->\n).*?(<!-- end of tables -->)", re.DOTALL)
STATES = re.compile(r"(<!-- states: (?P<folder>\S+) -->\n).*?(<!-- end of states -->)", re.DOTALL)


def plugwirec(*arguments: str | Path) -> str:
    return subprocess.run(
        [COMPILER, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout


def tables(marker: re.Match[str]) -> str:
    source, *types = marker["words"].split()
    parts = [plugwirec("docs", source, "--type", name) for name in types] or [
        plugwirec("docs", source)
    ]
    return f"{marker[1]}\n{''.join(parts)}{marker[3]}"


def states(marker: re.Match[str]) -> str:
    diagram = Protocol(ROOT / marker["folder"]).states.diagram()
    return f"{marker[1]}\n```mermaid\n{diagram}```\n\n{marker[3]}"


def wanted() -> dict[Path, str]:
    vectors = {
        manifest.with_name("vectors.jsonl"): plugwirec("samples", manifest.parent)
        for manifest in ROOT.glob("schemas/*/*/protocol.json")
    }
    pages = {
        page: STATES.sub(states, TABLES.sub(tables, page.read_text("utf-8")))
        for page in ROOT.glob("spec/*.md")
    }
    pages[ROOT / "docs/reference/commands.md"] = command_reference(COMPILER.parent)
    return vectors | pages


def main() -> int:
    stale = {
        path: text
        for path, text in wanted().items()
        if not path.exists() or path.read_text("utf-8") != text
    }
    only_check = sys.argv[1:] == ["--check"]
    for path, text in stale.items():
        if only_check:
            print(f"{path.relative_to(ROOT)} is out of date; run scripts/regenerate.py")
        else:
            path.write_text(text, "utf-8")
    return int(only_check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
