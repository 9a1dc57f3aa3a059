"""Several clients of one role: nobody gets a message twice, and nobody holds another up."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support import TIMEOUT, Host
from wormhole_support import SERVER, Link, get, note, post, python_host

COUNT = 100
HOSTS = pytest.mark.parametrize("command", [SERVER, python_host()], ids=["reference", "example"])


def started(command, *options, scale=0.05):
    return Host(*command, *options, env={"PLUGWIRE_TIME_SCALE": str(scale), "PLUGWIRE_PORT": "0"})


def reconnecting(port, _):
    while True:
        with Link(port) as link:
            answer = link.ask(get("p?wait=30"))
        yield answer


def keeping(port, links):
    link = links.enter_context(Link(port))
    while True:
        yield link.ask(get("p?wait=30"))


def alternating(port, links):
    """As Node's fetch does."""
    for link in itertools.cycle([links.enter_context(Link(port)) for _ in range(2)]):
        yield link.ask(get("p?wait=30"))


def consume(kind, pause, port):
    numbers = []
    with ExitStack() as links:
        for _, batch in kind(port, links):
            numbers += [each["params"]["n"] for each in batch if "params" in each]
            if note("end") in batch:
                break
            time.sleep(pause)
    return numbers


def play(command, clients):
    """What each client got of a steady stream, which starts once they all poll."""
    with ThreadPoolExecutor() as pool, started(command) as host, Link(host.port) as link:
        futures = []
        for kind, pause in clients:
            futures.append(pool.submit(consume, kind, pause, host.port))
            time.sleep(0.05)
        asked = {"project": "p", "target": "editor"}
        deadline = time.monotonic() + TIMEOUT
        if command == SERVER:
            for _ in clients:
                host.expect(event="connected")
        while not host.act("has_consumer", project="p", role="editor")["has_consumer"]:
            assert time.monotonic() < deadline
        for number in range(COUNT):
            assert link.ask(post("p", note("m", n=number)))[0] == 200
            time.sleep(0.002)
        while not all(each.done() for each in futures):
            assert time.monotonic() < deadline
            host.act("publish", **asked, message=note("end"))
            time.sleep(0.02)
        return [each.result() for each in futures]


@HOSTS
@pytest.mark.parametrize(
    "kinds",
    [(reconnecting, reconnecting), (alternating, reconnecting), (alternating, alternating)],
    ids=lambda kinds: "-".join(each.__name__ for each in kinds),
)
def test_clients_that_change_connections_get_nothing_twice(command, kinds):
    for numbers in play(command, list(zip(kinds, (0, 0.02), strict=True))):
        assert numbers == sorted(set(numbers))


@pytest.mark.parametrize("pauses", [(0.02, 0), (0, 0.02)], ids=["slower", "faster"])
def test_a_client_that_keeps_its_connection_loses_nothing(pauses):
    kept, other = play(SERVER, list(zip((keeping, reconnecting), pauses, strict=True)))
    assert kept == list(range(COUNT)) and other == sorted(set(other))


@pytest.mark.parametrize("kind", [reconnecting, alternating])
def test_a_client_that_is_alone_gets_all_once(kind):
    assert play(SERVER, [(kind, 0.005)]) == [list(range(COUNT))]


def test_a_consumer_that_stops_reading_holds_up_no_other():
    limits = ["--max-queued", 8 << 20, "--max-total", 24 << 20]
    with (
        started(SERVER, *limits) as host,
        Link(host.port) as stuck,
        Link(host.port) as reader,
        Link(host.port) as publisher,
    ):
        stuck.socket.sendall(get("p?consumer=stuck") * 40)
        host.expect(event="connected")
        reader.ask(get("p?consumer=reader&wait=0"))
        for number in range(40):
            message = note("m", n=number, text="x" * (1 << 20))
            assert publisher.ask(post("p", message))[0] == 200
            assert reader.ask(get("p?consumer=reader")) == (200, [message])
        assert host.expect(event="disconnected", consumer="stuck")["undelivered"] > 8


def test_a_consumer_that_stops_reading_is_forgotten_and_keeps_its_batch():
    large = note("m", text="x" * (15 << 20))
    with started(SERVER, scale=10) as host, Link(host.port) as stuck, Link(host.port) as other:
        stuck.socket.sendall(get("p?wait=600"))
        host.expect(event="connected")
        assert other.ask(post("p", large))[0] == 200
        host.expect(event="disconnected")
        assert stuck.response() == (200, [large])
