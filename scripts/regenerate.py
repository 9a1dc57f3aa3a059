"""Writes all that is derived: each folder's vectors, the tables in spec/, and docs/mutants.md.

usage: .venv/bin/python scripts/regenerate.py [--check]
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPILER = ROOT / "build" / "bin" / "plugwirec"
TABLES = re.compile(r"(<!-- tables: (?P<words>[^\n]+) -->\n).*?(<!-- end of tables -->)", re.DOTALL)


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


def table_of_mutants() -> str:
    command = [sys.executable, "-m", "mutants.table"]
    return subprocess.check_output(command, cwd=ROOT / "conformance" / "tests", encoding="utf-8")


def wanted() -> dict[Path, str]:
    vectors = {
        manifest.with_name("vectors.jsonl"): plugwirec("samples", manifest.parent)
        for manifest in ROOT.glob("schemas/*/*/protocol.json")
    }
    pages = {page: TABLES.sub(tables, page.read_text("utf-8")) for page in ROOT.glob("spec/*.md")}
    return vectors | pages | {ROOT / "docs" / "mutants.md": table_of_mutants()}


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
