"""A host's processor time for each message, and its memory, against other servers. Linux only."""

import json
import math
import os
import resource
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.building import CC, PROGRAMS, ROOT, SOURCES, WORK, Command, Failure, make, note, run
from bench.codec import SCHEMA
from bench.report import Table, figure, times

CONNECTIONS = 32
IDLE = 1000
WINDOWS = 12
WINDOW_SECONDS = 0.15
WARM_UP = 5000  # Messages, so that Node has compiled its code.
PING = b'{"type":"ping"}'
BRIDGE = "/bridge"


@dataclass
class Server:
    pid: int
    port: int
    style: str
    path: str

    def nanoseconds(self) -> int:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads)

    def resident_kb(self) -> int:
        return int(Path(f"/proc/{self.pid}/smaps_rollup").read_text().split("Rss:")[1].split()[0])


@contextmanager
def started(command: Command, core: int) -> Iterator["subprocess.Popen[str]"]:
    cores = sorted(os.sched_getaffinity(0))
    with subprocess.Popen(
        ["taskset", "-c", str(cores[core % len(cores)]), *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if core == 0 else None,
        text=True,
        cwd=WORK,
        env=os.environ | {"NODE_PATH": str(WORK / "node" / "node_modules")},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def answer_of(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        raise Failure(f"{process.args!r} has ended")
    return line


def serve(stack: ExitStack, command: Command, style: str = "websocket") -> Server:
    process = stack.enter_context(started(command, 0))
    path = "/socket.io/?EIO=4&transport=websocket" if style == "socketio" else BRIDGE
    return Server(process.pid, json.loads(answer_of(process))["port"], style, path)


def compiled(name: str, *more: str | Path) -> Path:
    source = SOURCES / f"{name}.c"
    inputs = [source, *(each for each in more if isinstance(each, Path))]
    return make(name, [CC, "-O2", "-D_GNU_SOURCE", source, *more], inputs)


def own_host() -> Path:
    folder, built = WORK / "host.generated", ROOT / "build"
    run([PROGRAMS / "plugwirec", "generate", SCHEMA, "-o", folder, "--prefix", "own"])
    headers = [folder, *(ROOT / each for each in ("codec/include", "protocol/include", "protocol"))]
    archives = [*built.glob("transport/*.a"), *built.glob("protocol/*.a"), *built.glob("codec/*.a")]
    return compiled(
        "plugwire_host",
        *(f"-I{each}" for each in [*headers, ROOT / "transport"]),
        folder / "own.c",
        "-Wl,--start-group",
        *archives,
        "-Wl,--end-group",
        *run(["pkg-config", "--cflags", "--libs", "libuv", "libwebsockets", "libutf8proc"]).split(),
    )


def window(load: "subprocess.Popen[str]") -> int:
    print(WINDOW_SECONDS, file=load.stdin, flush=True)
    return int(answer_of(load))


def microseconds(servers: dict[str, Server], lines: list[bytes]) -> dict[str, float]:
    file = WORK / "load.jsonl"
    file.write_bytes(b"\n".join([*lines, b""]))
    best = dict.fromkeys(servers, math.inf)
    with ExitStack() as stack:
        loads = {}
        for name, each in servers.items():
            place = [str(each.port), each.style, each.path]
            command: Command = [compiled("load"), *place, file, str(CONNECTIONS)]
            loads[name] = stack.enter_context(started(command, 1))
            replies = 0
            while replies < WARM_UP:
                replies += window(loads[name])
        for _ in range(WINDOWS):
            for name, load in loads.items():
                before = servers[name].nanoseconds()
                replies = window(load)
                best[name] = min(best[name], (servers[name].nanoseconds() - before) / replies / 1e3)
    return best


def wait_for(peer: socket.socket, text: bytes) -> None:
    seen = b""
    while text not in seen:
        more = peer.recv(4096)
        if not more:
            raise Failure("the host has closed an idle connection")
        seen += more


def add_idle_peer(stack: ExitStack, server: Server) -> None:
    peer = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=10))
    peer.sendall(
        f"GET {BRIDGE} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nUpgrade: websocket\r\n"
        "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    wait_for(peer, b"\r\n\r\n")
    peer.sendall(bytes([0x81, 0x80 | len(PING), 0, 0, 0, 0]) + PING)
    wait_for(peer, b"pong")


def reference_rows(floor: Server, small: list[bytes]) -> list[list[str]]:
    """The real reference, with the one kind of message that it answers without side effects."""
    command: Command = [PROGRAMS / "plugwire-server", "hivesync", "--port", "0"]
    with ExitStack() as stack:
        alone, crowded = serve(stack, command), serve(stack, command)
        base = crowded.resident_kb()
        for _ in range(IDLE):
            add_idle_peer(stack, crowded)
        each_idle = (crowded.resident_kb() - base) / IDLE
        pings = [line for line in small if line.startswith(PING[:-1])]
        taken = microseconds({"floor": floor, "alone": alone, "crowded": crowded}, pings)
    return [
        comparison("`plugwire-server hivesync`, pings", taken["alone"], "floor", taken["floor"]),
        comparison(
            f"the same beside {IDLE:,} idle peers", taken["crowded"], "none", taken["alone"]
        ),
        ["its resident memory at the start", f"{figure(base / 1024)} MB", "", ""],
        ["and for each idle peer", f"{figure(each_idle)} KB", "", ""],
    ]


def comparison(what: str, own: float, peer: str, other: float) -> list[str]:
    is_bound = peer in ("floor", "none")
    ratio = times(own / other if is_bound else other / own)
    way = "as much" if is_bound else "less"
    return [what, f"{figure(own)} µs", f"{peer}: {figure(other)} µs", f"{ratio} {way}"]


def measure(given: dict[str, list[bytes]]) -> Table:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * IDLE), most))
    if not (WORK / "node" / "node_modules" / "bufferutil").exists():
        note("installing bufferutil with npm into build/bench/node")
        run(["npm", "install", "--no-save", "--prefix", WORK / "node", "bufferutil@4"])
    table = Table("host", ["", "Plugwire", "Peer", "Ratio"])
    with ExitStack() as stack:
        floor = serve(stack, [compiled("floor")], "raw")
        servers = {
            "floor": floor,
            "own": serve(stack, [own_host()]),
            "ws": serve(stack, ["node", SOURCES / "servers.js", "ws", SCHEMA]),
            "socket.io": serve(
                stack, ["node", SOURCES / "servers.js", "socket.io", SCHEMA], "socketio"
            ),
        }
        for name in ("small", "edits"):
            taken = microseconds(servers, given[name])
            what = f"decode and acknowledge, {name}"
            for peer in ("floor", "ws", "socket.io"):
                table.rows.append(comparison(what, taken["own"], peer, taken[peer]))
        table.rows += reference_rows(floor, given["small"])
    return table
