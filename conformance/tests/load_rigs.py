"""Each reference host, on each of its transports, behind one interface.

A rig's `question` is a valid message with a place for any JSON value. `outcome` reads what became
of it: "answered", "invalid", "too large", or a status or close code.
"""

import contextlib
import itertools
import json
import resource
import socket
import time
from pathlib import Path

import psutil
import pytest
from load_peers import Closed, HttpPeer, SocketPeer, StdioPeer
from support import ROOT, SERVER_PROGRAM, TIMEOUT, Program

OPTIMISED = ROOT / "build" / "bin" / "plugwire-server"
"""For measuring memory, most of which would be the sanitizers' otherwise."""

MIB = 1 << 20
SLOW_CLOCK = {"PLUGWIRE_TIME_SCALE": "0.01"}
"""So that no heartbeat or expiry comes between, however busy the machine is."""


def text_of(size):
    return b'"' + b"x" * (size - 2) + b'"'


class Server(Program):
    def next_line(self):
        return json.loads(self._lines.get(timeout=TIMEOUT))

    def forget_lines(self):
        """All up to now. An unknown action is answered in its turn."""
        self.act("none")
        self._unclaimed.clear()


class Rig:
    profile = None
    largest = 16 * MIB
    depth = 1
    """How many containers surround the value in a question."""

    def __init__(self, folder, *flags, program=SERVER_PROGRAM, peers=3, env=None):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 16384), most))
        self.peers = []
        self._numbers = itertools.count(1)
        words = [*self.prepare(folder, peers), "--root", folder, *flags]
        program = program if isinstance(program, list) else [program]
        self.host = Server(*program, self.profile, *words, env=SLOW_CLOCK | (env or {}))
        self.process = psutil.Process(self.host.process.pid)

    def prepare(self, folder, peers):
        return ["--port", 0]

    def start(self):
        self.port = self.host.expect(event="listening")["port"]

    def __enter__(self):
        try:
            self.start()
        except BaseException as fault:
            self.__exit__(type(fault))
            raise
        return self

    def __exit__(self, kind, *_):
        self.close_peers()
        self.host.__exit__(kind)

    def close_peers(self):
        for peer in self.peers:
            peer.close()

    def keep(self, peer):
        peer.name = f"p{next(self._numbers)}"
        self.peers.append(peer)
        return peer

    def wrap(self, peer, text):
        return peer.frame(text)

    def begin(self, peer, value=b"0", size=None):
        """The bytes of a question. With `size`, its message has just that many."""
        before, after = self.question(peer).split(b"VALUE")
        value = text_of(size - len(before + after)) if size else value
        return self.wrap(peer, before + value + after)

    def ask(self, peer, value=b"0", size=None):
        data = self.begin(peer, value, size)
        # A host may refuse it before it has all arrived.
        with contextlib.suppress(ConnectionError):
            peer.write(data)
        try:
            return self.outcome(peer)
        except Closed as closed:
            return closed.code

    def cap(self, memory, seconds=60):
        self.process.rlimit(psutil.RLIMIT_DATA, (memory, memory))
        self.process.rlimit(psutil.RLIMIT_CPU, (seconds, seconds))

    def memory(self, name="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(name + ":")[2].split()[0]) * 1024

    def cpu_seconds(self):
        """Of the loop's thread, and finer than the clock ticks of `cpu_times`."""
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e9

    def assert_rests(self):
        """A loop that spins is ready to run whenever we look, also on a busy machine."""
        deadline, sleeping = time.monotonic() + TIMEOUT, 0
        while sleeping < 10:
            assert time.monotonic() < deadline, "the host spins"
            sleeping = sleeping + 1 if self.process.status() == psutil.STATUS_SLEEPING else 0
            time.sleep(0.005)

    def await_log(self, words):
        deadline = time.monotonic() + TIMEOUT
        while not any(words in line for line in self.host.log):
            assert time.monotonic() < deadline, self.host.log[-20:]
            time.sleep(0.01)


class Hivesync(Rig):
    profile, oversize, target = "hivesync", 1009, "/bridge"

    def join(self):
        peer = self.keep(SocketPeer.dial(self.port))
        peer.upgrade(self.target)
        return peer

    def question(self, peer):
        return b'{"type":"ping","request_id":"%s","x":VALUE}' % peer.name.encode()

    def read_answer(self, peer, text):
        message = json.loads(text)
        if message["type"] == "error" and message["payload"]["code"] == "invalid_payload":
            return "invalid"
        assert message == {"type": "pong", "request_id": peer.name}
        return "answered"

    def outcome(self, peer):
        return self.read_answer(peer, peer.receive())

    def provoke(self, peer, size):
        """Makes the host send that many bytes to the peer."""
        peer.write(self.wrap(peer, b'{"type":"ping","request_id":%s}' % text_of(size)))


class HivesyncOverHttp(Hivesync):
    oversize = 413

    def join(self):
        return self.keep(HttpPeer.dial(self.port))

    def wrap(self, peer, text):
        return peer.request(f"/bridge?client={peer.name}", text)

    def outcome(self, peer):
        status, body = peer.receive()
        return self.read_answer(peer, body) if status == 200 else status


class Wormhole(Rig):
    profile, oversize, depth, target = "wormhole", 413, 3, "/project/messages/a?wait=0"

    def join(self):
        return self.keep(HttpPeer.dial(self.port))

    def question(self, peer):
        return b'{"target":"*","message":{"jsonrpc":"2.0","method":"m","params":{"x":VALUE}}}'

    def wrap(self, peer, text):
        return peer.request("/project/messages/unpolled", text)

    def outcome(self, peer):
        status, _ = peer.receive()
        return {200: "answered", 400: "invalid"}.get(status, status)

    def poll(self, peer, wait=0):
        return peer.request(f"/project/messages/{peer.name}?consumer=c&wait={wait}")

    def provoke(self, peer, size):
        if not hasattr(peer, "polls"):
            peer.polls = True
            peer.write(self.poll(peer, 30))
            self.host.expect(event="connected", project=peer.name)
        message = {"jsonrpc": "2.0", "method": "x" * size}
        return self.host.act("publish", project=peer.name, target="*", message=message)


class Codehydra(Rig):
    """Its plugins only answer, so the question is the ack of a command."""

    profile, oversize, largest, depth = "codehydra", 1009, 1_000_000, 2
    target = "/socket.io/?EIO=4&transport=websocket"

    def connect(self):
        peer = self.keep(SocketPeer.dial(self.port))
        peer.upgrade(self.target)
        assert peer.receive().startswith(b"0{")
        return peer

    def packet(self, peer):
        return peer.receive()

    def tell(self, peer, text):
        peer.write(self.wrap(peer, text))

    def join(self):
        peer = self.connect()
        self.tell(peer, b'40{"workspacePath":"/%s"}' % peer.name.encode())
        assert self.packet(peer).startswith(b"40")
        return peer

    def question(self, peer):
        peer.action = self.host.begin("send_command", workspace=f"/{peer.name}", command="c")
        number = self.packet(peer)[2:].partition(b"[")[0]
        return b'43%s[{"success":true,"x":VALUE}]' % number

    def outcome(self, peer):
        error = self.host.expect(id=peer.action)["result"].get("error")
        if error == "Workspace disconnected":
            peer.receive()
        return "invalid" if error and error.startswith("Invalid ack") else error or "answered"

    def provoke(self, peer, size):
        self.host.begin("send_command", workspace=f"/{peer.name}", command="x" * size)


class CodehydraOverHttp(Codehydra):
    oversize, target = 413, "/socket.io/?EIO=4&transport=polling"

    def connect(self):
        peer = self.keep(HttpPeer.dial(self.port))
        status, body = peer.ask(self.target)
        if status != 200:
            raise Closed(status)
        peer.session = f"{self.target}&sid={json.loads(body[1:])['sid']}"
        return peer

    def wrap(self, peer, text):
        return peer.request(peer.session, text)

    def packet(self, peer):
        return peer.ask(peer.session)[1]

    def tell(self, peer, text):
        assert peer.ask(peer.session, text) == (200, b"ok")

    def outcome(self, peer):
        status, _ = peer.receive()
        return super().outcome(peer) if status == 200 else status


class StdioRig(Rig):
    oversize, depth = "too large", 2

    def listen(self):
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.listener.settimeout(TIMEOUT)
        return [*StdioPeer.RELAY, str(self.listener.getsockname()[1])]

    def close_peers(self):
        super().close_peers()
        self.listener.close()

    def accept(self):
        peer = self.keep(StdioPeer(self.listener.accept()[0]))
        first = peer.receive()
        peer.send(id=first["id"], result={"protocolVersion": "1.0", "agent": "relay"})
        return peer, first["params"]

    def question(self, peer):
        return b'{"jsonrpc":"2.0","id":"%s","method":"m","params":{"x":VALUE}}' % peer.name.encode()

    def outcome(self, peer):
        answer = peer.receive()
        if answer["error"]["code"] == -32600:
            return "too large" if "size limit" in answer["error"]["message"] else "invalid"
        assert (answer["id"], answer["error"]["code"]) == (peer.name, -32601)
        return "answered"

    def provoke(self, peer, size):
        peer.send(id="x" * size, method="m")


class Agent(StdioRig):
    profile = "agent"

    def prepare(self, folder, peers):
        self.relay = self.listen()
        return []

    def start(self):
        pass

    def join(self):
        name = f"a{len(self.peers)}"
        action = self.host.begin("add_agent", agent=name, command=self.relay)
        peer, _ = self.accept()
        peer.name = name
        assert "result" in self.host.expect(id=action)
        return peer


class Roo(StdioRig):
    """Its extensions are all there from the start, so `peers` is how many can join."""

    profile = "roo"
    _GROUP = 25
    """Started together. No time scale lengthens the 30 s that a start may take."""

    def prepare(self, folder, peers):
        manifest = {
            "version": "1.0.0",
            "publisher": "tests",
            "engines": {"rooCode": "^1.0.0"},
            "command": self.listen(),
            "contributes": {"errorDetectors": [{"id": "d", "targetTypes": ["generic_text"]}]},
        }
        for number in range(peers):
            home = folder / "extensions" / f"e{number}"
            home.mkdir(parents=True, exist_ok=True)
            group = number // self._GROUP
            events = [f"onLanguage:g{group}" if group else "onStartup"]
            own = {"name": home.name, "activationEvents": events}
            (home / "package.json").write_text(json.dumps(own | manifest))
        self.count = peers
        return ["--extensions", folder / "extensions", "--home", folder / "home", "--no-sandbox"]

    def start(self):
        for number in range(self.count):
            if number and number % self._GROUP == 0:
                language = f"g{number // self._GROUP}"
                target = {"targetType": "llm_output", "content": "", "languageId": language}
                self.host.begin("analyze", target=target)
            peer, params = self.accept()
            peer.name = params["extensionId"]
            activate = peer.receive()
            peer.send(id=0, method="registerDetector", params={"detectorId": "d"})
            peer.send(id=activate["id"], result={})
            assert peer.receive()["result"] == {}
        self._unused = iter(self.peers)

    def join(self):
        return next(self._unused)


WEBSOCKET_RIGS = [Codehydra, Hivesync]
LISTENING_RIGS = [*WEBSOCKET_RIGS, CodehydraOverHttp, HivesyncOverHttp, Wormhole]
RIGS = [*LISTENING_RIGS, Agent, Roo]


def each_of(kinds, *quick):
    """Those that are not `quick` run only with --full."""
    rows = [pytest.param(each, marks=() if each in quick else pytest.mark.full) for each in kinds]
    return pytest.mark.parametrize("kind", rows)
