"""What the real CodeHydra programs sent is read by the runner, the schemas and the C programs."""

import json

import pytest
from plugwire import protocol
from plugwire.bindings.socketio.packets import Decoder, Kind
from support import CODEHYDRA, COMPILER, ROOT, SERVER, Host, execute, json_lines, public_data
from websocket import create_connection
from wsproto.connection import Connection, ConnectionType

ORIGIN = "recordings of stefanhoelzl/codehydra at e65b2432"
REAL_SIDE = {"client": "c2s", "server": "s2c"}


def messages(program):
    """By connection, from the bytes on the wire. The other side of each capture is a mock."""
    capture = public_data(f"captures/codehydra-seed-{program}.jsonl", ORIGIN)
    side = ConnectionType.SERVER if program == "client" else ConnectionType.CLIENT
    connections = {}
    for line in json_lines(capture.read_text()):
        if line.get("dir") == REAL_SIDE[program] and line.get("op") in (1, 2):
            frames = Connection(side)
            frames.receive_data(bytes.fromhex(line["raw"]))
            (event,) = frames.events()
            connections.setdefault(line["conn"], []).append(
                event.data if line["op"] == 1 else bytes(event.data)
            )
    return connections


def packets(program):
    for sent in messages(program).values():
        yield from filter(None, map(Decoder().take, sent))


SOCKETIO = ROOT / "schemas" / "socketio" / "v1"
TYPES = {
    "client": {Kind.CONNECT: (CODEHYDRA, "auth"), Kind.ACK: (CODEHYDRA, "command.reply")},
    "server": {
        Kind.OPEN: (SOCKETIO, "open"),
        Kind.CONNECT: (SOCKETIO, "connect"),
        Kind.CONNECT_ERROR: (SOCKETIO, "connect_error"),
        Kind.EVENT: (CODEHYDRA, "command"),
    },
}


@pytest.mark.parametrize("program", TYPES)
def test_every_payload_is_valid_to_the_oracle_and_to_plugwirec(program):
    with_payload = [packet for packet in packets(program) if packet.payload is not None]
    assert {packet.kind for packet in with_payload} == set(TYPES[program])
    for kind, (folder, name) in TYPES[program].items():
        payloads = [packet.payload for packet in with_payload if packet.kind is kind]
        assert [protocol.Protocol(folder).schemas[name].fault(each) for each in payloads] == [
            None
        ] * len(payloads)
        done = execute(
            COMPILER,
            "validate",
            folder,
            "--type",
            name,
            "-",
            input="\n".join(map(json.dumps, payloads)),
        )
        assert done.returncode == 0, done.stdout


def test_the_reference_host_decodes_the_real_plugins_session():
    connect, *rest = messages("client")[1]
    acks = {
        packet.id: packet
        for packet in filter(None, map(Decoder().take, rest))
        if packet.kind is Kind.ACK
    }
    assert len(acks) > 5 and any(ack.attachments for ack in acks.values())
    with Host(*SERVER) as host:
        link = create_connection(f"ws://127.0.0.1:{host.port}/socket.io/?EIO=4&transport=websocket")
        link.send(connect)
        workspace = host.expect(event="connected")["workspace"]
        actions = [
            host.begin("send_command", workspace=workspace, command="x")
            for _ in range(max(acks) + 1)
        ]
        while not link.recv().startswith(f"42{max(acks)}["):
            pass
        for message in rest:
            link.send(message, 1 if isinstance(message, str) else 2)
        for id, ack in acks.items():
            assert host.expect(id=actions[id])["result"] == ack.payload[0]
        link.close()
