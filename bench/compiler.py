"""What it costs to generate and compile a large real schema, and one ten times its size."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
COMPILER = ROOT / "build" / "bin" / "plugwirec"
DATA = Path(os.environ.get("PLUGWIRE_TEST_DATA", ROOT.parent / "shared" / "data"))
SCHEMA = DATA / "mcp" / "schema" / "2026-07-28" / "schema.json"
TIMES = 10


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(*command: str | Path, runs: int) -> float:
    """The least processor time of some runs, which other programs disturb less than the clock."""
    taken = []
    for _ in range(runs):
        before = children_seconds()
        subprocess.run(command, check=True, capture_output=True)
        taken.append(children_seconds() - before)
    return min(taken)


def copy_of(part: Any, letter: str) -> Any:
    """Members are renamed too, or the C compiler could fold the copies into one."""
    if isinstance(part, list):
        return [copy_of(each, letter) for each in part]
    if not isinstance(part, dict):
        return part
    copy = {name: copy_of(each, letter) for name, each in part.items()}
    if isinstance(part.get("$ref"), str):
        copy["$ref"] += letter
    if isinstance(part.get("required"), list):
        copy["required"] = [name + letter for name in part["required"]]
    if isinstance(part.get("properties"), dict):
        members = part["properties"].items()
        copy["properties"] = {name + letter: copy_of(each, letter) for name, each in members}
    return copy


def enlarged(schema: dict[str, Any]) -> dict[str, Any]:
    letters = [chr(ord("A") + number) for number in range(TIMES)]
    definitions = schema["$defs"].items()
    copies = {name + each: copy_of(part, each) for each in letters for name, part in definitions}
    return schema | {"$defs": copies}


def costs(schema: Path, folder: Path) -> tuple[float, float]:
    generating = seconds(COMPILER, "generate", schema, "-o", folder, "--prefix", "mcp", runs=10)
    cc = [os.environ.get("CC", "cc"), "-O2", f"-I{ROOT}/codec/include", "-c"]
    return generating, seconds(*cc, folder / "mcp.c", "-o", folder / "mcp.o", runs=1)


def main() -> int:
    if not SCHEMA.exists():
        origin = "modelcontextprotocol/modelcontextprotocol"
        print(f"set PLUGWIRE_TEST_DATA to a folder that has mcp, from {origin}", file=sys.stderr)
        return 3
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "large.json").write_text(
            json.dumps(enlarged(json.loads(SCHEMA.read_text("utf-8"))), indent=4)
        )
        small, large = costs(SCHEMA, folder), costs(folder / "large.json", folder)
    print(f"{'processor time':<16}{'MCP':>10}{f'{TIMES} times':>12}{'ratio':>8}")
    for step, one, many in zip(("generate", "cc -O2"), small, large, strict=True):
        print(f"{step:<16}{one:>8.3f} s{many:>10.3f} s{many / one:>8.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
