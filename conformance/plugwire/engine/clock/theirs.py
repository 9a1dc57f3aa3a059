"""The testee's side: a library that is preloaded into it, and whether that has taken."""

import contextlib
import math
import mmap
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import psutil

from plugwire.engine.clock.ours import Pace, real_time

_SOURCE = Path(__file__).with_name("preload.c")
_OF_GO = b"\xff Go buildinf:"


class Unavailable(Exception):
    """The text says why the clock is real."""


def build(folder: Path) -> Path:
    """The runner is pure Python, so the library is compiled where it is used."""
    compiler = shutil.which(os.environ.get("CC", "")) or shutil.which("cc")
    if sys.platform != "linux" or compiler is None:
        raise Unavailable("a fast clock needs Linux, and a C compiler named cc")
    library = folder / "plugwire-clock.so"
    command = [compiler, "-shared", "-fPIC", "-o", str(library), str(_SOURCE), "-ldl", "-pthread"]
    done = subprocess.run([*command, "-Wl,--no-undefined"], capture_output=True, check=False)
    if done.returncode != 0:
        raise Unavailable("its library does not compile here; it needs 64 bits and glibc 2.30")
    return library


def variables(library: Path, pace: Pace, given: Mapping[str, str]) -> dict[str, str]:
    """`given` are those that the testee would have had."""

    def after(name: str, value: str) -> dict[str, str]:
        return {name: ":".join(filter(None, (given.get(name), value)))}

    return {
        "PLUGWIRE_CLOCK": f"{pace.speed} {round(pace.origin * 1e9)}",
        **after("LD_PRELOAD", str(library)),
        # It would refuse to start with another library before it.
        **after("ASAN_OPTIONS", "verify_asan_link_order=0"),
    }


@cache
def _is_go(program: Path) -> bool:
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(_OF_GO) >= 0


def _objection(process: Path, library: Path) -> str:
    try:
        program = (process / "exe").readlink()
        maps, given = ((process / name).read_bytes() for name in ("maps", "environ"))
        if _is_go(program):
            return f"{program.name} is written in Go, which asks the kernel for the time"
    except PermissionError:
        return "a process of the testee's cannot be looked into"
    is_ending = not maps
    if is_ending or (bytes(library) in maps and b"PLUGWIRE_CLOCK=" in given):
        return ""
    return f"{program.name} has not loaded the clock: it is static, or was given other variables"


class Families:
    """To find a process's children takes a look at every process, which all testees share."""

    def __init__(self, fresh_seconds: float) -> None:
        self._fresh_seconds = fresh_seconds
        self._stale_at = -math.inf
        self._children: dict[int, list[int]] = {}

    def of(self, pid: int) -> list[int]:
        if real_time() > self._stale_at:
            self._children = {}
            for each in psutil.process_iter(["ppid"]):
                self._children.setdefault(each.info["ppid"], []).append(each.pid)
            self._stale_at = real_time() + self._fresh_seconds
        found = [pid]
        for parent in found:
            found += (each for each in self._children.get(parent, ()) if each not in found)
        return found


def keeping_real_time(pids: Iterable[int], library: Path) -> dict[int, str]:
    """Those of the processes that do, each with the reason."""
    found = {}
    for pid in pids:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found[pid] = _objection(Path("/proc", str(pid)), library)
    return {pid: reason for pid, reason in found.items() if reason}
