"""RFC 9112 on real sockets, for the reference host and the reference plugin. The numbers in the
ids are its sections."""

import contextlib
import json
import socket

import pytest
from support import TIMEOUT, Host, Program
from wormhole_support import CLIENT, SERVER, note

POLL = "/project/messages/p?wait=0"
HOST = "Host: localhost\r\n"
BODY = json.dumps({"target": "nobody", "message": note("m")})
SIZE = len(BODY)
CHUNKED = "Transfer-Encoding: chunked\r\n"
CHUNKS = f"{SIZE:x}\r\n{BODY}\r\n0\r\n\r\n"


def get(target=POLL, fields=HOST, version="HTTP/1.1", method="GET"):
    return f"{method} {target} {version}\r\n{fields}\r\n"


def post(fields, body=BODY, version="HTTP/1.1"):
    return get(fields=HOST + fields, version=version, method="POST") + body


def chunk(line, last="0\r\n\r\n"):
    return post(CHUNKED, f"{line}\r\n{BODY}\r\n{last}")


REQUESTS = {
    "2.2 empty lines first": ("\r\n\r\n" + get(), 200),
    "2.2 bare CR in a value": (get(fields=HOST + "A: b\rc\r\n"), 400),
    "2.2 bare CR in the target": (get("/a\rb"), 400),
    "2.2 bare CR first": ("\r" + get(), 400),
    "2.2 blank before the first field": (get(fields=" " + HOST), 400),
    "2.2 no HTTP": ("\x16\x03\x01\x02\x00\x01\x00", 400),
    "2.3 later minor version": (get(version="HTTP/1.2"), 200),
    "2.3 other major version": (get(version="HTTP/2.0"), 505),
    "2.3 version in lower case": (get(version="http/1.1"), 400),
    "2.3 long version": (get(version="HTTP/1.10"), 400),
    "2.3 other protocol": (get(version="RTSP/1.0"), 400),
    "2.3 no version": (f"GET {POLL}\r\n{HOST}\r\n", 400),
    "3 unknown method": (get(method="BREW"), 501),
    "3 method in lower case": (get(method="get"), 501),
    "3 long method": (get(method="G" * 70_000), 501),
    "3 method that is not a token": (get(method="G(T"), 400),
    "3 target of 8000 bytes": (get(f"{POLL}&{'a' * 8000}"), 200),
    "3 target too long": (get("/" + "a" * 70_000), 414),
    "3.2 blank in the target": (get("/a b"), 400),
    "3.2 fragment": (get(POLL + "#a"), 400),
    "3.2 relative target": (get(POLL[1:]), 400),
    "3.2 no Host": (get(fields=""), 400),
    "3.2 no Host in 1.0": (get(fields="", version="HTTP/1.0"), 200),
    "3.2 two Hosts": (get(fields=HOST * 2), 400),
    "3.2 two Hosts in 1.0": (get(fields=HOST * 2, version="HTTP/1.0"), 400),
    "3.2 list of Hosts": (get(fields="Host: localhost, localhost\r\n"), 400),
    "3.2 Host with a user": (get(fields="Host: a@localhost\r\n"), 400),
    "3.2 Host with a path": (get(fields="Host: localhost/a\r\n"), 400),
    "3.2 Host with a bad port": (get(fields="Host: localhost:a\r\n"), 400),
    "3.2 Host with an empty port": (get(fields="Host: localhost:\r\n"), 200),
    "3.2 Host with an open bracket": (get(fields="Host: [::1\r\n"), 400),
    "3.2.2 the target outranks Host": (get(f"HTTP://localhost{POLL}", "Host: a.test\r\n"), 200),
    "3.2.2 foreign target": (get(f"http://a.test{POLL}"), 403),
    "3.2.2 Host is still needed": (get(f"http://localhost{POLL}", ""), 400),
    "3.2.2 slash in the query": (get(f"http://localhost?{POLL}"), 404),
    "3.2.2 user in the target": (get(f"http://a@localhost{POLL}"), 400),
    "3.2.2 no host in the target": (get(f"http://{POLL}"), 400),
    "3.2.2 other scheme": (get(f"https://localhost{POLL}"), 421),
    "3.2.3 CONNECT": (get("localhost:1", method="CONNECT"), 501),
    "3.2.4 asterisk": (get("*", method="OPTIONS"), 404),
    "3.2.4 asterisk without OPTIONS": (get("*"), 400),
    "5 blanks around a value": (get(fields="Host:\t localhost \t\r\nA:\r\n"), 200),
    "5 no name": (get(fields=HOST + ": a\r\n"), 400),
    "5 NUL in a value": (get(fields=HOST + "A: b\0\r\n"), 400),
    "5 bytes beyond ASCII in a value": (get(fields=HOST + "A: \xff\r\n"), 200),
    "5.1 blank before the colon": (get(fields=HOST + "A : b\r\n"), 400),
    "5.1 blank before Content-Length's colon": (post(f"Content-Length : {SIZE}\r\n"), 400),
    "5.1 blank before Connection's colon": (get(fields=HOST + "Connection : close\r\n"), 400),
    "5.2 folded Host": (get(fields="Host: local\r\n host\r\n"), 400),
    "5.2 folded length": (post(f"Content-Length: {SIZE // 10}\r\n {SIZE % 10}\r\n"), 400),
    "6.1 coding in another case": (post("Transfer-Encoding: Chunked\t\r\n", CHUNKS), 200),
    "6.1 empty items among the codings": (post("Transfer-Encoding: ,chunked,\r\n", CHUNKS), 200),
    "6.1 unknown coding": (post("Transfer-Encoding: gzip, chunked\r\n", CHUNKS), 501),
    "6.1 unknown coding on its own line": (post("Transfer-Encoding: a\r\n" + CHUNKED, CHUNKS), 501),
    "6.1 chunked twice": (post("Transfer-Encoding: chunked, chunked\r\n", CHUNKS), 400),
    "6.1 coding in 1.0": (post(CHUNKED, CHUNKS, "HTTP/1.0"), 400),
    "6.1 coding and length": (post(f"{CHUNKED}Content-Length: 5\r\n", CHUNKS), 400),
    "6.3 chunked is not last": (post("Transfer-Encoding: chunked, gzip\r\n", CHUNKS), 400),
    "6.3 no coding named": (get(fields=HOST + "Transfer-Encoding:\r\n"), 400),
    "6.3 signed length": (post(f"Content-Length: +{SIZE}\r\n"), 400),
    "6.3 empty length": (get(fields=HOST + "Content-Length:\r\n"), 400),
    "6.3 two lengths": (post(f"Content-Length: {SIZE}, 1\r\n"), 400),
    "6.3 one length twice": (post(f"Content-Length: {SIZE}, {SIZE}\r\n"), 200),
    "6.3 one length on two lines": (post(f"Content-Length: {SIZE}\r\n" * 2), 200),
    "6.3 zeros and a tab": (post(f"Content-Length: {SIZE:030}\t\r\n"), 200),
    "6.3 length past 64 bits": (post(f"Content-Length: {2**64 + SIZE}\r\n"), 413),
    "7.1 size past 64 bits": (chunk(f"{2**64 + SIZE:x}"), 400),
    "7.1 zeros before a size": (chunk(f"{SIZE:030X}", "000\r\n\r\n"), 200),
    "7.1 no size": (chunk(""), 400),
    "7.1 size with a prefix": (chunk(f"0x{SIZE:x}"), 400),
    "7.1 text after a size": (chunk(f"{SIZE:x} a"), 400),
    "7.1 chunk too long": (chunk(f"{SIZE - 2:x}"), 400),
    "7.1 bare LF after a size": (post(CHUNKED, CHUNKS.replace("\r", "", 1)), 400),
    "7.1 parameter of chunked": (post("Transfer-Encoding: chunked;a=b\r\n", CHUNKS), 400),
    "7.1.1 extensions": (chunk(f'{SIZE:x};a;b=c;d="e;\\"f"', "0;g\r\n\r\n"), 200),
    "7.1.1 blanks in extensions": (chunk(f"{SIZE:x} ;\ta = b ; c"), 200),
    "7.1.1 LF in an extension": (chunk(f'{SIZE:x};a="\n"'), 400),
    "7.1.2 trailers are not fields": (chunk(f"{SIZE:x}", "0\r\nHost: a.test\r\n\r\n"), 200),
    "7.1.2 length in a trailer": (chunk(f"{SIZE:x}", "0\r\nContent-Length: 1\r\n\r\n"), 200),
    "7.1.2 malformed trailer": (chunk(f"{SIZE:x}", "0\r\na b\r\n\r\n"), 400),
    "no 100 for 1.0": (
        post(f"Expect: 100-continue\r\nContent-Length: {SIZE}\r\n", BODY, "HTTP/1.0"),
        200,
    ),
}


@pytest.fixture(scope="module")
def host():
    with Host(*SERVER) as host:
        yield host


def exchange(host, text):
    """All that the host says until it closes. A last request asks it to."""
    last = get("/last", HOST + "Connection: close\r\n")
    with socket.create_connection(("127.0.0.1", host.port), TIMEOUT) as link:
        link.sendall((text + last).encode("latin-1"))
        return b"".join(iter(lambda: link.recv(65536), b"")).split(b"HTTP/1.1 ")[1:]


@pytest.mark.parametrize("name", REQUESTS)
def test_the_host_answers(host, name):
    text, status = REQUESTS[name]
    first, *rest = exchange(host, text)
    assert int(first[:3]) == status and b"\r\nDate: " in first
    goes_on = status in (200, 404) and "HTTP/1.0" not in text
    assert [each[:3] for each in rest] == [b"404"] * goes_on
    assert (b"\r\nConnection: close\r\n" in first) != goes_on


@pytest.mark.parametrize(
    ("field", "count"),
    [("Connection: a,\tCLOSE", 1), ("Connection: closed", 2), ("Proxy-Connection: close", 2)],
)
def test_nothing_is_served_after_the_option_close(host, field, count):
    assert len(exchange(host, get(fields=f"{HOST}{field}\r\n"))) == count


@pytest.mark.parametrize("fields", [HOST, HOST * 2], ids=["served", "refused"])
def test_the_answer_to_head_has_no_body(host, fields):
    assert exchange(host, get(fields=fields, method="HEAD"))[0].endswith(b"\r\n\r\n")


BATCH = json.dumps([note("editor/close")])
LENGTH = f"Content-Length: {len(BATCH)}\r\n"
PIECES = f"{len(BATCH):x}\r\n{BATCH}\r\n0\r\n\r\n"


def ok(fields=LENGTH, body=BATCH, line="HTTP/1.1 200 OK"):
    return f"{line}\r\n{fields}\r\n{body}"


RESPONSES = {
    # What it sends, whether the batch runs, and whether the connection is used again.
    "plain": (ok(), True, True),
    "2.2 bare CR": (ok(LENGTH + "A: b\rc\r\n"), False, False),
    "2.2 blank before the first field": (ok(" " + LENGTH), False, False),
    "2.3 later minor version": (ok(line="HTTP/1.2 200 OK"), True, True),
    "2.3 other major version": (ok(line="HTTP/2.0 200 OK"), False, False),
    "4 no phrase": (ok(line="HTTP/1.1 200 "), True, True),
    "4 odd phrase": (ok(line="HTTP/1.1 200 Not\t\xe9"), True, True),
    "4 long status": (ok(line="HTTP/1.1 0200 OK"), False, False),
    "5.2 folded field": (ok(f"{LENGTH}Connection: a,\r\n\tclose\r\n"), True, False),
    "5.2 folded coding": (ok("Transfer-Encoding:\r\n chunked\r\n \r\n", PIECES), True, True),
    "6.1 coding in 1.0": (ok(CHUNKED, PIECES, "HTTP/1.0 200 OK"), False, False),
    "6.1 unknown coding": (ok("Transfer-Encoding: gzip, chunked\r\n", PIECES), False, False),
    "6.3 coding and length": (ok(CHUNKED + LENGTH, PIECES), False, False),
    "6.3 two lengths": (ok(LENGTH + "Content-Length: 1\r\n"), False, False),
    "6.3 one length twice": (ok(LENGTH * 2), True, True),
    "6.3 length of a 204": (ok(body="", line="HTTP/1.1 204 "), False, True),
    "6.3 coding of a 304": (ok(CHUNKED, "", "HTTP/1.1 304 "), False, True),
    "6.3 a second response": (ok() * 2, True, False),
    "7.1.1 extensions": (ok(CHUNKED, PIECES.replace("\r", ' ; a = "b"\r', 1)), True, True),
    "7.1.2 trailer": (ok(CHUNKED, PIECES[:-2] + "Connection: close\r\n\r\n"), True, True),
    "9.2 interim responses": (
        ok("", "", "HTTP/1.1 100 ") + ok(LENGTH, "", "HTTP/1.1 199 ") + ok(),
        True,
        True,
    ),
    "9.2 upgrade that nobody asked for": (ok("", "", "HTTP/1.1 101 ") + ok(), False, False),
    "9.3 1.0": (ok(line="HTTP/1.0 200 OK"), True, False),
    "9.6 close": (ok(LENGTH + "Connection: Close\r\n"), True, False),
}
ENDED_BY_CLOSING = {
    "6.3 no length": (ok(""), True, False),
    "8 short body": (ok(f"Content-Length: {len(BATCH) + 1}\r\n"), False, False),
    "8 no last chunk": (ok(CHUNKED, PIECES[:-5]), False, False),
}


@pytest.fixture(scope="module")
def polled():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT)
        env = {"WORMHOLE_PORT": str(listener.getsockname()[1]), "PLUGWIRE_TIME_SCALE": "100"}
        with Program(*CLIENT, env=env) as plugin:
            yield listener, plugin


@pytest.mark.parametrize("name", RESPONSES | ENDED_BY_CLOSING)
def test_the_plugin_takes(polled, name):
    listener, plugin = polled
    text, runs, goes_on = (RESPONSES | ENDED_BY_CLOSING)[name]
    marker = json.dumps([note("editor/toggleZenMode")])
    with contextlib.ExitStack() as stack:
        link = stack.enter_context(listener.accept()[0])
        # The plugin's own time-out would close the connection too.
        link.settimeout(8)
        assert link.recv(4096).startswith(b"GET /")
        link.sendall(text.encode("latin-1"))
        if name in ENDED_BY_CLOSING:
            link.shutdown(socket.SHUT_WR)
        went_on = bool(link.recv(4096))
        if not went_on:
            link = stack.enter_context(listener.accept()[0])
            link.recv(4096)
        fields = f"Content-Length: {len(marker)}\r\nConnection: close\r\n"
        link.sendall(ok(fields, marker).encode())
        commands = iter(lambda: plugin.expect(event="command")["command"], None)
        count = next(number for number, each in enumerate(commands) if "Zen" in each)
    assert (count, went_on) == (runs, goes_on)
