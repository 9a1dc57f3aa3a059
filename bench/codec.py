"""Generated decoders and encoders against other JSON libraries, interleaved in one process."""

import json
import math
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bench import corpora
from bench.building import (
    LIBRARY,
    MCP,
    PROGRAMS,
    SOURCES,
    WORK,
    Command,
    Failure,
    Peers,
    generated,
    note,
)
from bench.native import Library, Lines, Messages, declared
from bench.report import Table, figure, times

OWN, AVX2, PORTABLE, NODE = "Plugwire", "Plugwire, avx2", "Plugwire, portable", "Node + Ajv"
SCHEMA = SOURCES / "messages.json"
ROUNDS = 40
SLOW_NS = 20e6  # A contestant whose pass takes longer runs in every fourth round only.
SHORTEST_PASS = 1 << 20  # Bytes; a smaller corpus is repeated.
ENCODED = ("small", "edits", "doc16", "cjk")
PEERS = ("simdjson", "yyjson", "cJSON", "glaze", NODE)
# Whose speed is compared with whose. A pair is left out if either did not run.
PAIRS = [
    *((OWN, peer) for peer in PEERS),
    *((AVX2, peer) for peer in ("simdjson", "yyjson", "glaze")),
    (PORTABLE, "yyjson"),
]

Timer = Callable[[], float]  # The nanoseconds of one pass.
Times = dict[str, dict[str, float]]  # Those of one message, by corpus and contestant.
Ask = Callable[[dict[str, Any]], Any]


@contextmanager
def node(schema: Path) -> Iterator[Ask]:
    command = ["node", str(SOURCES / "ajv.js"), str(schema)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(request: dict[str, Any]) -> Any:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            answer = process.stdout.readline()
            if not answer:
                raise Failure("Node has ended")
            return json.loads(answer)

        yield ask


def load_into_node(ask: Ask, lines: list[bytes], types: list[str]) -> Any:
    file = WORK / f"node.{os.getpid()}.jsonl"
    file.write_bytes(b"\n".join(lines))
    values = ask({"load": str(file), "types": types})
    file.unlink()
    return values


def timer(
    library: Library, repeat: int, function: str, *arguments: object, kept: object = None
) -> Timer:
    """`kept` owns memory that the arguments point into."""

    def one_pass(_kept: object = kept) -> float:
        began = time.thread_time_ns()
        for _ in range(repeat):
            library.call(function, *arguments, None)
        return (time.thread_time_ns() - began) / repeat

    return one_pass


def race(timers: dict[str, Timer], count: int) -> dict[str, float]:
    best = dict.fromkeys(timers, math.inf)
    for turn in range(ROUNDS):
        for name, one_pass in timers.items():
            if turn % 4 == 0 or best[name] < SLOW_NS:
                best[name] = min(best[name], one_pass())
    return {name: taken / count for name, taken in best.items()}


def expect(name: str, results: list[Any], values: list[Any]) -> None:
    if len(results) != len(values):
        raise Failure(f"{name} takes {len(results)} of {len(values)} values")
    for number, (result, value) in enumerate(zip(results, values, strict=True), 1):
        if result != value:
            raise Failure(f"{name} gives another value for line {number}")


def repeats(lines: list[bytes]) -> int:
    return math.ceil(SHORTEST_PASS / sum(map(len, lines)))


def time_decoders(libraries: dict[str, Library], ask: Ask, lines: list[bytes]) -> dict[str, float]:
    values = [json.loads(line) for line in lines]
    expect(NODE, load_into_node(ask, lines, ["#"] * len(lines)), values)
    given, known = Lines(lines), [declared(each) for each in values]
    timers = {}
    for name, library in libraries.items():
        if library.has("decode_all"):
            expect(name, library.results("decode_all", given.array, given.count), known)
            timers[name] = timer(library, repeats(lines), "decode_all", given.array, given.count)
    return race(timers | {NODE: partial(ask, {"repeat": 1})}, len(lines))


def time_encoders(libraries: dict[str, Library], lines: list[bytes]) -> dict[str, float]:
    values = [declared(json.loads(line)) for line in lines]
    given, messages = Lines(corpora.compact(values)), Messages(values, sum(map(len, lines)))
    timers = {}
    for name, library in libraries.items():
        if library.has("encode_all"):
            library.call("prepare", messages.array, given.array, given.count)
            expect(name, library.results("encode_all"), values)
            timers[name] = timer(library, repeats(lines), "encode_all")
    return race(timers, len(lines))


def ratios(name: str, taken: Times, libraries: dict[str, Library]) -> Table:
    table = Table(name, ["", *taken])
    label = f"{OWN} ({libraries[OWN].version()}), ns a message"
    table.rows.append([label, *(figure(each[OWN]) for each in taken.values())])
    for own, peer in PAIRS:
        if all(own in each and peer in each for each in taken.values()):
            label = f"{peer} {libraries[peer].version()}" if peer in libraries else peer
            cells = [times(each[peer] / each[own]) for each in taken.values()]
            kernels = f"{libraries[own].version()}, " * (own != OWN)
            table.rows.append([f"{kernels}against {label}", *cells])
    return table


def with_kernels(library: Path, index: int) -> Library:
    """A copy, since one library would run warm for the kernels that come second."""
    copy = library.with_suffix(f".{index}.so")
    copy.unlink(missing_ok=True)
    copy.write_bytes(library.read_bytes())
    loaded = Library(copy)
    loaded.call("use_kernels", index)
    return loaded


def contestants(peers: Peers, glue: str, schema: Path, name: str) -> dict[str, Library]:
    own = generated(name, schema, SOURCES / glue, SOURCES / "plugwire_kernels.c", *LIBRARY)
    found = {each: peers.library(each) for each in ("simdjson", "yyjson", "cJSON", "glaze")}
    kernels = [with_kernels(own, index) for index in range(Library(own).call("kernel_count"))]
    slower = {f"{OWN}, {each.version()}": each for each in reversed(kernels[:-1])}
    libraries = {OWN: kernels[-1]} | slower
    return libraries | {each: Library(path) for each, path in found.items() if path}


def messages(peers: Peers, given: dict[str, list[bytes]]) -> tuple[list[Table], Times]:
    """The tables, and the decoders' speeds in GB/s."""
    libraries = contestants(peers, "plugwire_messages.c", SCHEMA, "messages.so")
    with node(SCHEMA) as ask:
        decoding = {name: time_decoders(libraries, ask, lines) for name, lines in given.items()}
    encoded = [name for name in given if name in ENCODED] or list(given)
    encoding = {name: time_encoders(libraries, given[name]) for name in encoded}
    speeds = {
        corpus: {
            name: sum(map(len, lines)) / len(lines) / ns for name, ns in decoding[corpus].items()
        }
        for corpus, lines in given.items()
    }
    return [
        ratios("decode", decoding, libraries),
        ratios("encode", encoding, libraries),
    ], speeds


def any_schema(peers: Peers, schema: Path, name: str, typed: list[tuple[str, bytes]]) -> Table:
    """Only Ajv can check a schema that it has not met, so the native peers just parse."""
    libraries = contestants(peers, "plugwire_any.c", schema, f"{name}.so")
    known = libraries[OWN].type_names()
    types, lines = [each for each, _ in typed], [line for _, line in typed]
    if unknown := set(types) - set(known):
        raise Failure(f"{schema} has no type {min(unknown)}")
    values = [json.loads(line) for line in lines]
    given = Lines(lines, [known.index(each) for each in types])
    repeat, timers = repeats(lines), {}
    for each, library in libraries.items():
        if library.has("parse_all"):
            results = library.results("parse_all", given.array, given.count)
            if agrees(each, results, values):
                timers[each] = timer(library, repeat, "parse_all", given.array, given.count)
    with node(schema) as ask:
        if agrees(NODE, load_into_node(ask, lines, types), values):
            timers[NODE] = lambda: ask({"repeat": repeat}) / repeat
        return ratios(name, {name: race(timers, len(lines))}, libraries)


def agrees(name: str, results: list[Any], values: list[Any]) -> bool:
    """A peer may be wrong about a user's values, as Ajv is about multiples of 0.01."""
    try:
        expect(name, rounded(results), rounded(values))
    except Failure as why:
        if name in (OWN, AVX2, PORTABLE):
            raise
        note(f"{why}, so it is left out")
        return False
    return True


def rounded(value: Any) -> Any:
    """cJSON and Node hold numbers as doubles, and cJSON may print a neighbour of the right one."""
    if isinstance(value, dict):
        return {name: rounded(each) for name, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return Nearly(value) if type(value) in (int, float) else value


class Nearly(float):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, float) and math.isclose(self, other, rel_tol=1e-15)

    def __ne__(self, other: object) -> bool:
        return not self == other


def mcp_examples() -> list[tuple[str, bytes]]:
    """Each with the name of its type."""
    files = sorted(MCP.glob("examples/*/*.json"))
    if not files:
        note("MCP is left out: set PLUGWIRE_TEST_DATA to a folder that has mcp")
    lines = corpora.compact([json.loads(each.read_bytes()) for each in files])
    return [(file.parent.name, line) for file, line in zip(files, lines, strict=True)]


def mcp(peers: Peers) -> list[Table]:
    typed = mcp_examples()
    return [any_schema(peers, MCP / "schema.json", "mcp", typed)] if typed else []


def require_valid(schema: Path, kind: str, label: str, lines: list[bytes]) -> None:
    """Speeds are compared on valid values only, since the peers check less."""
    command: Command = [PROGRAMS / "plugwirec", "validate", schema, "--type", kind, "-"]
    done = subprocess.run(command, input=b"\n".join(lines), capture_output=True)
    if done.returncode:
        first = (done.stdout or done.stderr).decode(errors="replace").partition("\n")[0]
        raise Failure(f"{label} must hold only valid values: {first.removeprefix('-:')}")
