"""Writes all that is derived: the vectors, the tables and diagrams of spec/, the page of commands.

usage: .venv/bin/python scripts/regenerate.py [--check]
"""

import os
import re
import subprocess
import sys
from pathlib import Path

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


def help_of(*command: str | Path) -> str:
    env = os.environ | {"COLUMNS": "100", "NO_COLOR": "1"}
    return subprocess.check_output([*command, "--help"], env=env, encoding="utf-8")


def command_reference() -> str:
    runner = (sys.executable, "-m", "plugwire")
    names = re.findall(r"^    (\w+) ", help_of(*runner), re.MULTILINE)
    helps = {f"plugwire {name}": help_of(*runner, name) for name in names}
    helps["plugwirec"] = help_of(COMPILER)
    for program in map(COMPILER.with_name, ("plugwire-server", "plugwire-client")):
        helps[program.name] = text = help_of(program)
        for profile in re.findall(r"[\w-]+@\d+", text):
            own = re.search(r"\nfor \S+:\n.*?\n(?=\nlimits)", help_of(program, profile), re.DOTALL)
            helps[program.name] += own[0] if own else ""
    sections = (f"\n## `{name}`\n\n```text\n{text}```\n" for name, text in helps.items())
    return "# Commands\n\nWhat each prints for `--help`. Each also takes `--version`.\n" + "".join(
        sections
    )


def wanted() -> dict[Path, str]:
    vectors = {
        manifest.with_name("vectors.jsonl"): plugwirec("samples", manifest.parent)
        for manifest in ROOT.glob("schemas/*/*/protocol.json")
    }
    pages = {
        page: STATES.sub(states, TABLES.sub(tables, page.read_text("utf-8")))
        for page in ROOT.glob("spec/*.md")
    }
    pages[ROOT / "docs/reference/commands.md"] = command_reference()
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
