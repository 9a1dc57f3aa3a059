"""What a user waits for: `plugwirec validate`, a generated tool, and the runner's start."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench import corpora
from bench.building import CC, PROGRAMS, ROOT, SOURCES, WORK, Command, Failure, generated, make
from bench.codec import SCHEMA, expect, rounded
from bench.report import Table, times

RUNS = 3
FILE_SIZE = 100_000_000


@dataclass(order=True)
class Cost:
    seconds: float  # Of processor time.
    wall: float
    said: str


def cost(command: Command, source: Path = Path(os.devnull), sink: Path = Path(os.devnull)) -> Cost:
    # Node would parse these certificates at each start.
    env = {name: value for name, value in os.environ.items() if name != "NODE_EXTRA_CA_CERTS"}
    began = time.perf_counter()
    with source.open("rb") as given, sink.open("wb") as out:
        process = subprocess.Popen(
            command, stdin=given, stdout=out, stderr=subprocess.PIPE, env=env
        )
    assert process.stderr
    with process.stderr:
        said = process.stderr.read().decode().strip()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failure(f"{command[0]} failed: {said}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, said)


def best_of_both(own: Command, peer: Command, source: Path = Path(os.devnull)) -> tuple[Cost, Cost]:
    runs = [(cost(own, source), cost(peer, source)) for _ in range(RUNS)]
    return min(each for each, _ in runs), min(each for _, each in runs)


def row(what: str, peer: str, costs: tuple[Cost, Cost]) -> list[str]:
    own, other = (each.seconds for each in costs)
    return [what, f"{own:.2f} s", f"{peer}: {other:.2f} s", times(other / own)]


def validating(name: str, lines: list[bytes]) -> list[str]:
    file = WORK / "large.jsonl"
    text = b"\n".join([*lines, b""])
    file.write_bytes(text * (FILE_SIZE // len(text) + 1))
    # The limit on its data shows that it does not hold the file.
    limited = ["sh", "-c", 'ulimit -d 16384 && exec "$@"', "sh"]
    own: Command = [*limited, PROGRAMS / "plugwirec", "validate", SCHEMA, file]
    costs = best_of_both(own, ["node", SOURCES / "validate_file.js", SCHEMA, file])
    file.unlink()
    if costs[0].said != costs[1].said:
        raise Failure(f"plugwirec says {costs[0].said}, and Ajv {costs[1].said}")
    return row(f"`plugwirec validate`, 100 MB of {name}", "Ajv", costs)


def round_trips() -> list[str]:
    lines = corpora.readings()
    file, answers = WORK / "readings.jsonl", WORK / "answers.jsonl"
    source = SOURCES / "cjson_tool.c"
    tools = [
        generated("readings", SOURCES / "readings.json", tool=True),
        make("cjson_tool", [CC, "-O2", source, "-lcjson"], [source]),
    ]
    file.write_bytes(b"\n".join([*lines, b""]))
    for tool in tools:
        cost([tool], file, answers)
        results = [json.loads(each).get("value") for each in answers.read_bytes().splitlines()]
        expect(tool.name, rounded(results), rounded([json.loads(each) for each in lines]))
    file.write_bytes(file.read_bytes() * 4)
    what = f"`--tool`, {file.stat().st_size / 1e6:.0f} MB with floats and patterns"
    return row(what, "cJSON", best_of_both([tools[0]], [tools[1]], file))


def starting() -> list[str]:
    runs = [cost([ROOT / ".venv" / "bin" / "plugwire", "--help"]) for _ in range(9)]
    wall = min(each.wall for each in runs)
    return ["`plugwire --help`", f"{min(runs).seconds:.2f} s; by the clock {wall:.2f} s", "", ""]


def measure(given: dict[str, list[bytes]]) -> Table:
    table = Table("commands", ["", "Plugwire", "Peer", "Ratio"])
    table.rows += [validating(name, given[name]) for name in ("small", "edits")]
    table.rows += [round_trips(), starting()]
    return table
