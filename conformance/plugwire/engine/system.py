"""All that depends on the operating system."""

import asyncio
import contextlib
import importlib.resources
import io
import ipaddress
import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from plugwire.engine.verdict import SetUpFault, Skip
from plugwire.errors import is_of_the_machine

WINDOWS = sys.platform == "win32"

Process = psutil.Process

MARK = "PLUGWIRE_RUN"
"""Descendants inherit this variable, so they can be found even after leaving their group."""


def most_starting_at_once() -> int:
    """Starting is the one thing that does take processor time."""
    usable = getattr(os, "sched_getaffinity", None)
    return 2 * (len(usable(0)) if usable else os.cpu_count() or 1)


def locate(program: str, env: Mapping[str, str]) -> str:
    """Windows would not find `npm.cmd` under the name `npm`."""
    return (shutil.which(program, path=env.get("PATH")) or program) if WINDOWS else program


def temporary_variables(folder: Path) -> dict[str, str]:
    """They make a program keep its temporary files there."""
    return dict.fromkeys(("TMPDIR", "TEMP", "TMP") if WINDOWS else ("TMPDIR",), str(folder))


def own_group() -> dict[str, Any]:
    """Arguments that keep the terminal's Ctrl-C from a child, and make its tree killable."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def family(root: psutil.Process | None) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        if root is not None:
            return [root, *root.children(recursive=True)]
    return []


def find_process(pid: int) -> psutil.Process | None:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid)
    return None


def kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


@contextlib.contextmanager
def suspended(process: psutil.Process) -> Iterator[None]:
    """It hangs meanwhile, and only force can end it."""
    with contextlib.suppress(psutil.Error):
        process.suspend()
    try:
        yield
    finally:
        with contextlib.suppress(psutil.Error):
            process.resume()


def kill_tree(pid: int, root: psutil.Process | None) -> None:
    members = family(root)
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    kill(members)


def kill_marked(mark: str) -> None:
    """Ends the descendants that outlived their parents and left their group."""
    for _ in range(5):
        strays = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(MARK) == mark
        ]
        if not strays:
            return
        kill(strays)


def listeners(processes: Sequence[psutil.Process], port: int) -> list[tuple[psutil.Process, str]]:
    """Those that listen on the port, each with its address."""
    found: list[tuple[psutil.Process, str]] = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            found += [
                (process, each.laddr.ip)
                for each in process.net_connections("tcp")
                if each.status == psutil.CONN_LISTEN and each.laddr.port == port
            ]
    return found


def listening_addresses(root: psutil.Process | None, port: int) -> list[str]:
    return [address for _, address in listeners(family(root), port)]


def is_running(process: psutil.Process) -> bool:
    """A process that only waits to be reaped has ended."""
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Idleness:
    """Whether a process only waits. On macOS and Windows its status never says so, and what shows
    it is that it takes no processor time."""

    _SPELL = 0.3
    """Seconds. A busy machine gives a process that wants to run some time within that."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._used, self._since = -1.0, 0.0
        self.holds()

    def holds(self) -> bool:
        with contextlib.suppress(psutil.Error):
            status, times = self._process.status(), self._process.cpu_times()
            if times.user + times.system != self._used:
                self._used, self._since = times.user + times.system, time.monotonic()
            is_still = (
                status == psutil.STATUS_RUNNING and time.monotonic() > self._since + self._SPELL
            )
            return is_still or status == psutil.STATUS_SLEEPING
        return False


def processor_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def command_of(process: psutil.Process) -> list[str]:
    with contextlib.suppress(psutil.Error):
        return process.cmdline()
    return []


def environment_of(process: psutil.Process) -> dict[str, str] | None:
    with contextlib.suppress(psutil.Error):
        return process.environ()
    return None


async def ends_within(process: psutil.Process, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while is_running(process):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.03)
    return True


def ancestors(process: psutil.Process) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        return process.parents()
    return []


def may_share_input(one: psutil.Process, other: psutil.Process) -> bool:
    """Whether they have the same standard input; True where the system does not tell."""
    with contextlib.suppress(OSError):
        return len({Path(f"/proc/{each.pid}/fd/0").readlink() for each in (one, other)}) == 1
    return True


def _windows_launcher(python: str, arguments: Sequence[str]) -> bytes:
    """Node.js refuses to start a batch file, so this is the kind of program that pip makes."""
    main = (
        f"import runpy, sys\nsys.argv[1:1] = {list(arguments)!a}\n"
        "runpy.run_path(__loader__.archive[:-4] + '.py', run_name='__main__')\n"
    )
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("__main__.py", main)
    program = (importlib.resources.files("distlib") / "t64.exe").read_bytes()
    return program + f"#!{python}\n".encode() + archive.getvalue()


def install_script(source: Path, target: Path, *arguments: str) -> Path:
    """An executable at or near `target` that runs a copy of `source`, and needs no package."""
    shutil.copyfile(source, target.with_name(f"{target.name}.py"))
    python = shell_words([str(Path(sys.executable).resolve()), "-I", "-S"])
    if WINDOWS:
        target = target.with_name(f"{target.name}.exe")
        target.write_bytes(_windows_launcher(python, arguments))
    else:
        text = f'#!/bin/sh\nexec {python} "$0.py" {shell_words(arguments)} "$@"\n'
        target.write_text(text, "utf-8")
        target.chmod(0o755)
        if not os.access(target, os.X_OK):
            raise SetUpFault(
                f"no program can be run from the temporary folder {tempfile.gettempdir()}, "
                "which is mounted noexec; set TMPDIR to another"
            )
    return target


async def listen_at_path(
    path: Path, accept: Callable[[asyncio.StreamReader, asyncio.StreamWriter], None]
) -> asyncio.Server | None:
    """None where there are no such sockets, or the path is too long for one."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            return await asyncio.start_unix_server(accept, path)
    return None


def is_of_another_user(connection: asyncio.BaseTransport) -> bool:
    """Whether the other end of a loopback connection is. Only Linux tells."""
    if sys.platform != "linux":
        return False
    ends = [
        _in_socket_table(*connection.get_extra_info(each)[:2]) for each in ("peername", "sockname")
    ]
    tables = (each for each in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if each.exists())
    rows = (line.split() for table in tables for line in table.read_text("ascii").splitlines())
    # A socket that its owner has closed is listed with the inode 0, as root's.
    return not any(
        row[1] in ends[0] and row[2] in ends[1] and row[9] != "0" and int(row[7]) == os.geteuid()
        for row in rows
    )


def _in_socket_table(address: str, port: int) -> set[str]:
    """The spellings there. An IPv6 socket may have an IPv4 address."""
    forms = [address] if ":" in address else [address, f"::ffff:{address}"]
    words = (memoryview(ipaddress.ip_address(each).packed).cast("I") for each in forms)
    return {"".join(f"{word:08X}" for word in each) + f":{port:04X}" for each in words}


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


def link_folder(link: Path, target: Path) -> None:
    try:
        link.symlink_to(target, target_is_directory=True)
    except OSError:
        raise Skip("needs the right to create symbolic links") from None


@contextlib.contextmanager
def signals_go_to(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(each, lambda *_: child.terminate()) for each in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    with contextlib.suppress(ValueError):
        return f"was ended by {signal.Signals(-code).name}"
    return f"was ended by signal {-code}"


def shell_words(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def bound_socket(address: str, port: int) -> socket.socket:
    # Only with the protocol spelt out does asyncio turn Nagle's algorithm off.
    bound = socket.socket(
        socket.AF_INET6 if ":" in address else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    try:
        # On Windows this option would let a second program steal the port.
        if not WINDOWS:
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((address, port))
    except OSError:
        bound.close()
        raise
    return bound


@cache
def loopback_addresses() -> tuple[str, ...]:
    try:
        bound_socket("::1", 0).close()
    except OSError as error:
        if is_of_the_machine(error):
            raise
        return ("127.0.0.1",)
    return ("127.0.0.1", "::1")


def is_output_abandoned() -> bool:
    """Whether the reader of our standard output has gone, as `head` does."""
    if sys.platform == "win32":
        return False
    output = select.poll()
    output.register(1, select.POLLERR)
    return any(events & select.POLLERR for _, events in output.poll(0))


@contextlib.contextmanager
def on_interrupt(callback: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    numbers = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))
        for number in numbers
        # Under nohup a hang-up is meant to be ignored.
        if number is not None
        and (number.name, signal.getsignal(number)) != ("SIGHUP", signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
