"""The reference host on real sockets: under load, at its limits, and with ordinary clients."""

import json
import random
import resource
import shutil
import socket
import struct
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from support import ROOT, Host, execute
from wormhole_support import PATH, SERVER, Link, get, note, post

ORDINARY_BUILD = ROOT / "build" / "bin" / "plugwire-server"
SLOW_CLOCK = {"PLUGWIRE_TIME_SCALE": "0.05"}
"""So that no consumer expires, however busy the machine is."""


def publish_all(port, publisher, count):
    """Pipelines bursts. A refused message is sent again later. Returns the order of acceptance."""
    chance = random.Random(publisher)
    waiting, accepted = list(range(count))[::-1], []
    with Link(port) as link:
        while waiting:
            burst = [waiting.pop() for _ in range(min(len(waiting), chance.randint(1, 200)))]
            notes = (note("n", publisher=publisher, number=number) for number in burst)
            link.socket.sendall(b"".join(post("p", each, "*") for each in notes))
            statuses = {number: link.response()[0] for number in burst}
            assert set(statuses.values()) <= {200, 429}
            refused = [number for number in burst if statuses[number] == 429]
            accepted += [number for number in burst if statuses[number] == 200]
            waiting += reversed(refused)
            time.sleep(0.01 if refused else 0)
    return accepted


def consume_all(port, name, count):
    """Makes a new connection for each poll, and ends it with a close or a reset."""
    chance = random.Random(name)
    received = []
    while len(received) < count:
        with Link(port) as link:
            status, batch = link.ask(get(f"p?consumer={name}&wait={chance.choice([0, 30])}"))
            if chance.random() < 0.5:
                link.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        assert status == 200
        received += [(each["params"]["publisher"], each["params"]["number"]) for each in batch]
        time.sleep(chance.choice([0, 0, 0.001, 0.02]))
    return received


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(ORDINARY_BUILD, id="ordinary"),
        pytest.param(SERVER[0], id="sanitized", marks=pytest.mark.full),
    ],
)
def test_100000_messages_are_each_delivered_once_and_in_order(program):
    names, publishers, each = ["a", "b", "c"], range(4), 25_000
    with (
        ThreadPoolExecutor(len(names) + len(publishers)) as pool,
        Host(program, *SERVER[1:], env=SLOW_CLOCK) as host,
        Link(host.port) as link,
    ):
        for name in names:
            assert link.ask(get(f"p?consumer={name}&wait=0")) == (200, [])
        consuming = [pool.submit(consume_all, host.port, name, 4 * each) for name in names]
        sent = list(pool.map(lambda number: publish_all(host.port, number, each), publishers))
        first, *others = [future.result() for future in consuming]
        # The host may have closed the first link by now, for being idle.
        with Link(host.port) as last:
            for name in names:
                assert last.ask(get(f"p?consumer={name}&wait=0")) == (200, [])
    assert all(other == first for other in others)
    for publisher, accepted in enumerate(sent):
        assert sorted(accepted) == list(range(each))
        assert [number for source, number in first if source == publisher] == accepted


def test_1000_open_polls_are_small_and_use_no_cpu():
    """The sanitizers would be most of the memory, so this runs the ordinary build."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    with Host(ORDINARY_BUILD, *SERVER[1:]) as host, ExitStack() as open_links:
        process = psutil.Process(host.process.pid)
        before = process.memory_info().rss
        links = [open_links.enter_context(Link(host.port)) for _ in range(1000)]
        for number, link in enumerate(links):
            link.socket.sendall(get(f"project-{number}?role=editor&wait=600"))
            host.expect(event="connected", project=f"project-{number}")
        assert (process.memory_info().rss - before) / len(links) < 8000
        used = sum(process.cpu_times()[:2])
        time.sleep(1)
        assert sum(process.cpu_times()[:2]) - used < 0.015
        host.act("publish", project="project-999", target="editor", message=note("m"))
        assert links[-1].response() == (200, [note("m")])


def test_a_poll_closed_just_before_a_publish_loses_nothing():
    with Host(*SERVER, env=SLOW_CLOCK) as host, Link(host.port) as publisher:
        for number in range(100):
            with Link(host.port) as link:
                link.socket.sendall(get(f"p{number}"))
                host.expect(event="connected", project=f"p{number}")
            assert publisher.ask(post(f"p{number}", note("m"))) == (200, None)
            assert publisher.ask(get(f"p{number}?wait=0")) == (200, [note("m")])


def test_a_batch_that_could_not_be_written_goes_back():
    large = note("m", text="x" * (15 << 20))
    with Host(*SERVER, env=SLOW_CLOCK) as host, Link(host.port) as other:
        with Link(host.port) as stalled:
            stalled.socket.sendall(get("p?consumer=c"))
            host.expect(event="connected")
            assert other.ask(post("p", large))[0] == other.ask(post("p", note("next")))[0] == 200
        assert other.ask(get("p?consumer=c")) == (200, [large, note("next")])


def test_limits_refuse_one_request_and_drop_nothing():
    limits = ["--max-queued", 200, "--max-message", 1000]
    with Host(*SERVER, *limits, env=SLOW_CLOCK) as host, Link(host.port) as link:
        link.ask(get("p?wait=0"))
        message = note("m", text="x" * 20)
        assert [link.ask(post("p", message))[0] for _ in range(3)] == [200, 200, 429]
        answer = host.act("publish", project="p", target="editor", message=message)
        assert not answer["ok"] and "queue is full" in answer["error"]
        with Link(host.port) as other:
            other.socket.sendall(post("p", note("m", text="x" * 1000)))
            assert b" 413 " in other.socket.recv(100)
        assert link.ask(get("p?wait=0")) == (200, [message] * 2)


def test_an_action_says_what_is_wrong_and_the_log_holds_no_payload():
    with Host(*SERVER) as host, Link(host.port) as link:
        answer = host.act("publish", project="p", target="*", message=note(7))
        assert answer["error"] == "publish at /message/method: expected a string"
        assert link.ask(post("secret", note("secret") | {"params": "secret"}))[0] == 400
    assert host.log and "secret" not in "".join(host.log)


def test_python_gets_the_reason_and_pointer():
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with Host(*SERVER) as host, pytest.raises(urllib.error.HTTPError) as refused:
        direct.open(f"http://127.0.0.1:{host.port}{PATH}p", b'{"target":7,"message":{}}')
    assert refused.value.code == 400
    assert json.load(refused.value) == {"reason": "expected a string", "pointer": "/target"}


def test_curl_and_fetch_publish_and_poll(tmp_path):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    large = note("m", text="x" * (2 << 20))
    (tmp_path / "body").write_text(json.dumps({"target": "editor", "message": large}))
    script = """
        const message = {jsonrpc: "2.0", method: "f"};
        const body = new Blob([JSON.stringify({target: "*", message})]);
        await fetch(process.argv[1], {method: "POST", body: body.stream(), duplex: "half"});
        const response = await fetch(process.argv[1], {headers: {Prefer: "wait=1"}});
        console.log(response.headers.get("preference-applied"), await response.text());
    """
    with Host(*SERVER, env=SLOW_CLOCK) as host:
        url = f"http://localhost:{host.port}{PATH}a:b/c"
        curl = ["curl", "--silent", "--fail", "--noproxy", "*"]
        assert execute(*curl, "--http2", f"{url}?wait=0").stdout == "[]"
        for framing in ([], ["-H", "Transfer-Encoding: chunked"]):
            assert execute(*curl, *framing, "-d", f"@{tmp_path}/body", url).returncode == 0
        applied, batch = execute("node", "--input-type=module", "-e", script, url).stdout.split(
            " ", 1
        )
    assert (applied, json.loads(batch)) == ("wait=1", [large, large, note("f")])
