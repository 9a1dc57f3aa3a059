"""Builds the contestants into build/bench/, and again only when something has changed."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "bench" / "contestants"
PROGRAMS = ROOT / "build" / "bin"
WORK = ROOT / "build" / "bench"
DATA = Path(os.environ.get("PLUGWIRE_TEST_DATA", ROOT.parent / "shared" / "data"))
MCP = DATA / "mcp" / "schema" / "2026-07-28"
CC = os.environ.get("CC", "cc")
LIBRARY = ["-shared", "-fPIC", "-fvisibility=hidden"]

Command = Sequence[str | Path]


class Failure(Exception):
    """A benchmark cannot give a figure that means anything."""


def note(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr)


def run(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"this failed: {' '.join(map(str, command))}\n{done.stderr[-3000:]}")
    return done.stdout


def make(name: str, command: Command, inputs: Sequence[Path]) -> Path:
    digest = hashlib.sha256(repr(command).encode())
    for path in inputs:
        digest.update(path.read_bytes())
    target, stamp = WORK / name, WORK / f"{name}.stamp"
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        note(f"building {name}")
        run([*command, "-o", target])
        stamp.write_text(digest.hexdigest())
    return target


def generated(name: str, schema: Path, *extra: str | Path, tool: bool = False) -> Path:
    """The ordinary output of plugwirec, with nothing but -O2. `extra` says what to make of it."""
    folder = WORK / f"{name}.generated"
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--prefix", "own", "--standalone", "--tool"]
    run([PROGRAMS / "plugwirec", "generate", schema, "-o", folder, *options])
    sources = [each for each in sorted(folder.glob("*.c")) if tool or each.name != "own_tool.c"]
    own = [each for each in extra if isinstance(each, Path)]
    inputs = [*sorted(folder.rglob("*.[ch]")), *own, SOURCES / "contest.h"]
    return make(name, [CC, "-O2", f"-I{folder}", *sources, *extra, "-lm"], inputs)


@dataclass
class Peers:
    prefixes: list[Path]

    def prefix_with(self, header: str) -> Path | None:
        places = [*self.prefixes, WORK / "conda", Path("/usr/local"), Path("/usr")]
        return next((each for each in places if (each / "include" / header).exists()), None)

    def compiler(self) -> str | Path:
        """conda-forge's is newer than most systems', and glaze needs C++23."""
        found = [each for prefix in self.prefixes for each in prefix.glob("bin/*-conda-*-g++")]
        return os.environ.get("CXX") or (found[0] if found else "c++")

    def fetch_simdjson(self) -> None:
        if not self.prefix_with("simdjson.h") and shutil.which("micromamba"):
            note("installing simdjson from conda-forge into build/bench/conda")
            run(
                [
                    "micromamba",
                    "create",
                    "-y",
                    "-p",
                    WORK / "conda",
                    "-c",
                    "conda-forge",
                    "simdjson",
                ]
            )

    def library(self, name: str) -> Path | None:
        header, standard, links = {
            "simdjson": ("simdjson.h", "17", ["-lsimdjson"]),
            "yyjson": ("yyjson.h", "17", ["-lyyjson", "-Wl,-Bsymbolic"]),
            "cJSON": ("cjson/cJSON.h", "17", ["-lcjson"]),
            "glaze": ("glaze/json.hpp", "23", []),
        }[name]
        if name == "simdjson":
            self.fetch_simdjson()
        prefix = self.prefix_with(header)
        if not prefix:
            note(f"{name} is left out: no prefix has include/{header}; see --peer-prefix")
            return None
        source = SOURCES / f"{name.lower()}.cpp"
        command: list[str | Path] = ["c++" if prefix == Path("/usr") else self.compiler()]
        command += [f"-std=c++{standard}", "-O3", "-march=native", "-DNDEBUG", *LIBRARY, source]
        if prefix != Path("/usr"):
            command += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        inputs = [
            source,
            SOURCES / "checks.hpp",
            SOURCES / "contest.h",
            prefix / "include" / header,
        ]
        return make(f"{name}.so", [*command, *links], inputs)
