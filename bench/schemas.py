"""The validator and generated decoders against the fastest validators, on real schemas."""

import ctypes as c
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from bench import corpora
from bench.building import (
    CC,
    LIBRARY,
    MCP,
    PROGRAMS,
    ROOT,
    SOURCES,
    WORK,
    Command,
    Failure,
    make,
    note,
    run,
)
from bench.codec import Timer, mcp_examples, race, repeats, timer
from bench.native import Library, Lines
from bench.report import Table, figure, times

VALIDATOR, DECODER, CORVUS, CRATE = "validator", "decoder", "corvus", "jsonschema"
PEERS = {CORVUS: "Corvus", CRATE: "`jsonschema`"}
OWN = (VALIDATOR, DECODER)
BUILT = PROGRAMS.parent / "codec"
RUNTIME = BUILT / "libplugwire_runtime.a"
INCLUDE = ROOT / "codec" / "include"
# Calls inside the library go straight to their function, as they do in a program.
LINKED = [*LIBRARY, "-Wl,--exclude-libs,ALL"]


@dataclass
class Corpus:
    name: str
    schema: Path
    typed: list[tuple[str, bytes]]
    is_held_out: bool = False


def corpora_in(folder: Path) -> list[Corpus]:
    found = []
    for instances in sorted(folder.glob("*/instances.jsonl")):
        lines = [("#", each) for each in corpora.json_lines(instances)]
        found.append(Corpus(instances.parent.name, instances.with_name("schema.json"), lines))
    if not found:
        raise Failure(f"no folder in {folder} has an instances.jsonl beside its schema.json")
    for each in found[2::3]:
        each.is_held_out = True
    examples = mcp_examples()
    return found + ([Corpus("mcp", MCP / "schema.json", examples)] if examples else [])


def rust_peers() -> Library:
    if not shutil.which("cargo"):
        raise Failure("the peers are Rust crates, so this needs cargo")
    # A copy, so that cargo's lock file and output stay out of the source tree.
    folder = shutil.copytree(SOURCES / "validators", WORK / "validators", dirs_exist_ok=True)
    native = 'build.rustflags=["-C", "target-cpu=native"]'
    run(
        [
            "cargo",
            "build",
            "--release",
            "--config",
            native,
            "--manifest-path",
            folder / "Cargo.toml",
        ]
    )
    return Library(next((folder / "target" / "release").glob("libvalidators.[sd][oy]*")))


def own_validator() -> Library:
    source = SOURCES / "plugwire_validator.c"
    archives = [
        BUILT / "compiler" / "libplugwire_compiler.a",
        BUILT / "libplugwire_files.a",
        RUNTIME,
    ]
    folders = [f"-I{ROOT}/codec/{each}" for each in ("include", "compiler", "files")]
    command: Command = [CC, "-O2", *LINKED, *folders, source, *archives]
    libraries = ["-licuuc", "-lyaml", "-lgmp", "-lm"]
    return Library(make("validator.so", [*command, *libraries], [source, *archives]))


def own_decoder(corpus: Corpus) -> Library:
    folder = WORK / "schemas" / corpus.name
    shutil.rmtree(folder, ignore_errors=True)
    options: Command = ["-o", folder, "--prefix", "own", "--tool"]
    run([PROGRAMS / "plugwirec", "generate", corpus.schema, *options])
    sources = [folder / "own.c", SOURCES / "plugwire_any.c"]
    command: Command = [CC, "-O2", *LINKED, f"-I{INCLUDE}", f"-I{folder}", *sources, RUNTIME, "-lm"]
    inputs = [*sources, folder / "own.h", RUNTIME]
    return Library(make(f"schemas/{corpus.name}.so", command, inputs))


def peer_timers(peers: Library, corpus: Corpus) -> Iterator[tuple[str, Timer]]:
    """A peer has one schema for each type, which refers to that definition."""
    types = sorted({kind for kind, _ in corpus.typed})
    whole = json.loads(corpus.schema.read_bytes())
    roots = [whole if each == "#" else whole | {"$ref": f"#/$defs/{each}"} for each in types]
    schemas = Lines(corpora.compact(roots))
    lines = [line for _, line in corpus.typed]
    given = Lines(lines, [types.index(kind) for kind, _ in corpus.typed])
    for name in PEERS:
        getattr(peers.functions, f"{name}_open").restype = c.c_void_p
        opened = c.c_void_p(peers.call(f"{name}_open", schemas.array, schemas.count))
        arguments = (f"{name}_judge", opened, given.array, given.count)
        if opened and peers.call(*arguments) == len(lines):
            yield name, timer(peers, repeats(lines), *arguments, kept=given)
        else:
            note(f"{name} refuses the schema or a value of {corpus.name}, so it is left out there")


def time_one(corpus: Corpus, validator: Library, peers: Library) -> dict[str, float]:
    decoder = own_decoder(corpus)
    if not validator.call("open_schema", bytes(corpus.schema)) & 0xFF:
        raise Failure(f"the validator cannot load {corpus.schema}")
    known = decoder.type_names()
    lines = [line for _, line in corpus.typed]
    given = Lines(lines, [known.index(kind) for kind, _ in corpus.typed])
    timers = {}
    for name, library in ((VALIDATOR, validator), (DECODER, decoder)):
        taken = library.call("parse_all", given.array, given.count, None)
        if taken != len(lines):
            raise Failure(f"the {name} takes {taken} of the {len(lines)} values of {corpus.name}")
        timers[name] = timer(library, repeats(lines), "parse_all", given.array, given.count)
    return race(timers | dict(peer_timers(peers, corpus)), len(lines))


def summary(label: str, taken: list[dict[str, float]], peer: str) -> Iterator[list[str]]:
    taken = [each for each in taken if peer in each]
    ratios = [[each[peer] / each[own] for each in taken] for own in OWN]
    if taken:
        cells = [f"{times(geometric_mean(each))} ({times(min(each))})" for each in ratios]
        yield [f"{len(taken)} {label}", PEERS[peer], *cells]


def measure(folder: Path) -> list[Table]:
    found = corpora_in(folder)
    peers, validator = rust_peers(), own_validator()
    taken = [time_one(each, validator, peers) for each in found]
    means = Table("schemas", ["Schemas", "Peer", "Validator", "Decoder"])
    means.rows += summary("in all", taken, CORVUS)
    for label, is_held_out in (("tuned", False), ("held out", True)):
        pairs = zip(found, taken, strict=True)
        part = [own for each, own in pairs if each.is_held_out == is_held_out]
        means.rows += summary(label, part, CORVUS)
    means.rows += summary("in all", taken, CRATE)
    details = Table(
        "each-schema", ["Schema", "Bytes a value", "Corvus, ns", "Validator", "Decoder"]
    )
    for each, own in zip(found, taken, strict=True):
        if CORVUS in own:
            size = sum(len(line) for _, line in each.typed) / len(each.typed)
            ratios = [times(own[CORVUS] / own[name]) for name in OWN]
            name = each.name + " (held out)" * each.is_held_out
            details.rows.append([name, figure(size), figure(own[CORVUS]), *ratios])
    return [means, details]
