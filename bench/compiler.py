"""What it costs to generate and compile a large real schema, and one ten times its size."""

import json
import resource
import tempfile
from pathlib import Path
from typing import Any

from bench.building import CC, MCP, PROGRAMS, ROOT, Failure, run
from bench.report import Table, against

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


def costs(schema: Path, folder: Path) -> tuple[float, float]:
    compiler = PROGRAMS / "plugwirec"
    generating = seconds(compiler, "generate", schema, "-o", folder, "--prefix", "mcp", runs=10)
    cc = [CC, "-O2", f"-I{ROOT}/codec/include", "-c"]
    return generating, seconds(*cc, folder / "mcp.c", "-o", folder / "mcp.o", runs=1)


def measure() -> Table:
    if not SCHEMA.exists():
        raise Failure("set PLUGWIRE_TEST_DATA to a folder that has mcp")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "large.json").write_text(
            json.dumps(enlarged(json.loads(SCHEMA.read_text("utf-8"))), indent=4)
        )
        small, large = costs(SCHEMA, folder), costs(folder / "large.json", folder)
    table = Table("compiler", ["", "MCP", f"{TIMES} copies", "Ratio"])
    steps = (("`plugwirec generate`", 0.3), ("`cc -O2` of the result", 30))
    for (step, most), one, many in zip(steps, small, large, strict=True):
        alone, ratio = against(one, most, " s", most=True), against(many / one, 12, most=True)
        table.rows.append([step, alone, against(many, None, " s"), ratio])
    return table
