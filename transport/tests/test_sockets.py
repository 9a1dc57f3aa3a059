"""The transport under the reference host, over real sockets."""

import contextlib
import http.client
import json
import socket
import struct
import time

import psutil
import pytest
from support import SERVER, TIMEOUT, Host
from websocket import ABNF, WebSocketBadStatusException, create_connection

POLLING = "/socket.io/?EIO=4&transport=polling"
WEBSOCKET = "/socket.io/?EIO=4&transport=websocket"
HANDSHAKE = (
    f"GET {WEBSOCKET} HTTP/1.1\r\nHost: localhost\r\nConnection: keep-alive, Upgrade\r\n"
    "Upgrade: WebSocket\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
)


@pytest.fixture
def host():
    with Host(*SERVER, "--allow-origin", "https://app.example", "--max-queued", "13000000") as host:
        yield host


def dial(host):
    return socket.create_connection(("127.0.0.1", host.port), TIMEOUT)


def read_until(link, ending):
    data = b""
    while ending not in data:
        more = link.recv(65536)
        assert more, data
        data += more
    return data


def read_all(link):
    return b"".join(iter(lambda: link.recv(65536), b""))


def join(host, workspace="/a", **options):
    link = create_connection(f"ws://127.0.0.1:{host.port}{WEBSOCKET}", TIMEOUT, **options)
    link.send("40" + json.dumps({"workspacePath": workspace}))
    assert [link.recv()[0] for _ in range(2)] == ["0", "4"]
    return link


def close_code(link):
    frame = link.recv_frame()
    assert frame.opcode == ABNF.OPCODE_CLOSE
    return struct.unpack("!H", frame.data[:2])[0]


def open_polling(host):
    link = http.client.HTTPConnection("127.0.0.1", host.port, timeout=TIMEOUT)
    link.request("GET", POLLING)
    return link, f"{POLLING}&sid={json.loads(link.getresponse().read()[1:])['sid']}"


def test_it_is_bound_to_loopback_alone(host):
    addresses = {each.laddr.ip for each in psutil.Process(host.process.pid).net_connections()}
    assert "127.0.0.1" in addresses and addresses <= {"127.0.0.1", "::1"}


def test_origins_are_refused_with_403_unless_allowed(host):
    join(host, origin="https://app.example").close()
    with pytest.raises(WebSocketBadStatusException) as refusal:
        join(host, origin="https://other.example")
    assert refusal.value.status_code == 403


def test_pipelined_requests_are_answered_in_order(host):
    _, session = open_polling(host)
    with dial(host) as link:
        link.sendall(
            f"GET {session} HTTP/1.1\r\nHost: localhost\r\n\r\n"
            f"POST {session} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n3"
            "HEAD /elsewhere HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode()
        )
        with dial(host) as other:
            other.sendall(f"POST {session} HTTP/1.0\r\nContent-Length: 2\r\n\r\n40".encode())
            assert read_all(other).endswith(b"\r\n\r\nok")
        first, second, third = read_all(link).split(b"HTTP/1.1 ")[1:]
    assert b"\r\n\r\n44{" in first and second.endswith(b"ok")
    assert third.startswith(b"404") and third.endswith(b"\r\n\r\n")


def test_a_chunked_body_may_wait_for_100_continue(host):
    _, session = open_polling(host)
    with dial(host) as link:
        link.sendall(
            f"POST {session} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
            "Transfer-Encoding: chunked\r\n\r\n".encode()
        )
        assert read_until(link, b"\r\n\r\n").startswith(b"HTTP/1.1 100")
        link.sendall(b'2\r\n40\r\n16\r\n{"workspacePath":"/a"}\r\n0\r\n\r\n')
        read_until(link, b"\r\n\r\nok")
    host.expect(event="connected", workspace="/a")


def test_an_oversize_body_gets_its_413_while_it_is_still_sent(host):
    link, session = open_polling(host)
    link.request("POST", session, b"4" * 1_000_001)
    assert link.getresponse().status == 413


def test_leaving_a_held_poll_ends_the_session(host):
    link, session = open_polling(host)
    for method, body in (("POST", '40{"workspacePath":"/a"}'), ("GET", None)):
        link.request(method, session, body)
        link.getresponse().read()
    link.request("GET", session)
    link.close()
    host.expect(event="disconnected", workspace="/a")


def test_a_long_head_a_subprotocol_and_an_eager_frame_do_not_stop_an_upgrade(host):
    frame = ABNF.create_frame('40{"workspacePath":"/a"}', ABNF.OPCODE_TEXT).format()
    extra = f"Cookie: {'x' * 60_000}\r\nSec-WebSocket-Protocol: other\r\n\r\n"
    with dial(host) as link:
        link.sendall((HANDSHAKE + extra).encode() + frame)
        assert read_until(link, b'40{"sid"').startswith(b"HTTP/1.1 101")


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        ([(b"4" * 1_000_001, 1, 1)], 1009),
        ([(b"4" * 600_000, 1, 0), (b"4" * 600_000, 0, 1)], 1009),
        ([(b'42["\xff"]', 1, 1)], 1007),
        ([(b'42["\xc3', 1, 0), (b'"]', 0, 1)], 1007),
        ([(b"nonsense", 1, 1)], 1002),
        ([(b"", 1, 1)], 1002),
    ],
    ids=["oversize", "oversize in fragments", "not UTF-8", "cut character", "no packet", "empty"],
)
def test_a_bad_message_gets_its_close_code_and_disturbs_nobody(host, frames, code):
    bystander, link = join(host, "/b"), join(host)
    for data, opcode, is_last in frames:
        link.send_frame(ABNF.create_frame(data, opcode, is_last))
    assert close_code(link) == code
    host.expect(event="disconnected", workspace="/a")
    action = host.begin("send_command", workspace="/b", command="x")
    assert bystander.recv().startswith("420")
    bystander.send('430[{"success":true}]')
    assert host.expect(id=action)["result"] == {"success": True}


def test_a_character_may_span_fragments(host):
    link = join(host)
    action = host.begin("send_command", workspace="/a", command="x")
    assert link.recv().startswith("420")
    link.send_frame(ABNF.create_frame(b'430[{"success":true,"data":"\xc3', 1, 0))
    link.send_frame(ABNF.create_frame(b'\xa9"}]', 0, 1))
    assert host.expect(id=action)["result"] == {"success": True, "data": "é"}


def test_a_close_reason_that_is_not_utf8_is_not_echoed(host):
    link = join(host, skip_utf8_validation=True)
    link.send_frame(ABNF.create_frame(b"\x03\xe8\xff\xff", ABNF.OPCODE_CLOSE))
    host.expect(event="disconnected", workspace="/a")
    assert b"\xff" not in link.sock.recv(100)


def test_what_was_sent_arrives_before_the_close(host):
    link = join(host, skip_utf8_validation=True)
    host.begin("send_command", workspace="/a", command="x", args=["y" * 3_000_000])
    host.act("shutdown")
    assert len(link.recv()) > 3_000_000
    assert close_code(link) == 1001


def test_a_peer_that_never_reads_is_dropped(host):
    link = join(host)
    for _ in range(40):
        host.begin("send_command", workspace="/a", command="x", args=["y" * 1_000_000])
    host.expect(event="disconnected", workspace="/a")
    host.process.terminate()
    host.wait()
    assert any("does not read" in line for line in host.log)
    link.shutdown()


def test_a_peer_that_half_closes_behind_a_backlog_is_gone(host):
    link = join(host)
    link.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    action = host.begin(
        "send_command", workspace="/a", command="x", args=["y" * 12_000_000], timeout_ms=600_000
    )
    host.act("is_connected", workspace="/a")
    link.sock.recv(1)
    link.sock.shutdown(socket.SHUT_WR)
    assert host.expect(id=action)["result"]["error"] == "Workspace disconnected"
    host.process.terminate()
    host.wait()
    assert any("left without reading" in line for line in host.log)


@pytest.mark.parametrize("size", [5000, 12_000_000])
def test_a_peer_that_has_fallen_behind_still_learns_of_its_dismissal(host, size):
    older = join(host, skip_utf8_validation=True)
    host.begin("send_command", workspace="/a", command="x", args=["y" * size])
    host.act("is_connected", workspace="/a")
    newer = join(host)
    time.sleep(2.5)
    for _ in range(3):
        # A closed socket would answer with a reset, which the next write would report.
        older.send("3")
        time.sleep(0.05)
    assert len(older.recv()) > size
    assert (older.recv(), close_code(older)) == ("41", 1000)
    newer.close()


def test_many_peers_come_and_go(host):
    links = [join(host, f"/w{number}") for number in range(300)]
    for link in links[::2]:
        link.shutdown()
    for number in range(0, 300, 2):
        host.expect(event="disconnected", workspace=f"/w{number}")
    assert [
        host.act("is_connected", workspace=path)["connected"] for path in ("/w298", "/w299")
    ] == [False, True]


def test_too_many_connections_get_429():
    with Host(*SERVER, "--max-peers", "1") as host, contextlib.ExitStack() as stack:
        *_, last = [stack.enter_context(dial(host)) for _ in range(4)]
        assert read_all(last).startswith(b"HTTP/1.1 429")
