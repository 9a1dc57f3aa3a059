"""What it costs to generate and compile a large real schema, and one ten times its size."""

import json
import resource
import tempfile
from pathlib import Path
from typing import Any

from bench.building import CC, MCP, PROGRAMS, ROOT, Failure, run
from bench.report import Table

SCHEMA = MCP / "schema.json"
TIMES = 10


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(*command: str | Path, runs: int) -> float:
    """The least processor time of some runs, which other programs disturb less than the clock."""
    taken = []
    for _ in range(runs):
        before = children_seconds()
        run(command)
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


def costs(schema: Path, folder: Path) -> list[str]:
    compiler = PROGRAMS / "plugwirec"
    generating = seconds(compiler, "generate", schema, "-o", folder, "--prefix", "mcp", runs=10)
    cc = [CC, "-O2", f"-I{ROOT}/codec/include", "-c"]
    compiling = seconds(*cc, folder / "mcp.c", "-o", folder / "mcp.o", runs=3)
    size = int(run(["size", folder / "mcp.o"]).splitlines()[1].split()[3])
    return [f"{generating:.2f} s", f"{compiling:.1f} s", f"{size / 1000:,.0f} KB"]


def measure() -> Table:
    if not SCHEMA.exists():
        raise Failure("set PLUGWIRE_TEST_DATA to a folder that has mcp")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "large.json").write_text(
            json.dumps(enlarged(json.loads(SCHEMA.read_text("utf-8"))), indent=4)
        )
        small, large = costs(SCHEMA, folder / "a"), costs(folder / "large.json", folder / "b")
    head = ["Schema", "`plugwirec generate`", "`cc -O2`", "Code and data"]
    return Table("compiler", head, [["MCP", *small], [f"{TIMES} renamed copies", *large]])
