"""A host serves the programs of its own user, and no other user or web page."""

import contextlib
import functools
import http.client
import http.server
import json
import os
import shutil
import signal
import socket
import subprocess
import threading

import pytest
from support import CLIENT_PROGRAM, SERVER_PROGRAM, TIMEOUT, Host, Program, execute, until

STRANGER = 54321
PYTHON = shutil.which("python3", path=os.defpath)
"""The system's, since a stranger may not be able to read the one that runs the tests."""
TARGETS = {
    "codehydra": "/socket.io/?EIO=4&transport=polling",
    "hivesync": "/bridge?client=a&wait=0",
    "wormhole": "/project/messages/p?wait=0",
}
CHANGE = {"file": "a.txt", "range": {"start": 0, "end": 3}, "replacement": "new"}
PATCH = json.dumps({"type": "apply_refactor", "payload": {"changes": [CHANGE]}})
NOTE = {"jsonrpc": "2.0", "method": "m"}
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


def serve(profile, root, *options):
    return Host(SERVER_PROGRAM, profile, "--port", 0, "--root", root, *options)


def as_stranger(script, *arguments):
    return subprocess.Popen(
        [PYTHON, "-I", "-c", f"import http.client, socket, sys\n{script}", *map(str, arguments)],
        user=STRANGER,
        group=STRANGER,
        extra_groups=[],
        cwd="/",
        stdout=subprocess.PIPE,
        text=True,
    )


def strangers_status(port, target, address="127.0.0.1"):
    script = """
link = http.client.HTTPConnection(sys.argv[1], int(sys.argv[2]))
link.request("GET", sys.argv[3], headers={"Host": "localhost"})
print(link.getresponse().status)"""
    return int(as_stranger(script, address, port, target).communicate(timeout=TIMEOUT)[0])


def get(port, target, headers=None, address="127.0.0.1"):
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=TIMEOUT)) as link:
        link.request("GET", target, headers={"Host": f"localhost:{port}", **(headers or {})})
        response = link.getresponse()
        return response.status, response.read()


def loopback_addresses():
    """Java reaches 127.0.0.1 through an IPv6 socket."""
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return ["127.0.0.1"]
    return ["127.0.0.1", "::1", "::ffff:127.0.0.1"]


@needs_root
@pytest.mark.parametrize("profile", TARGETS)
def test_another_user_is_refused(profile, tmp_path):
    with serve(profile, tmp_path) as host:
        for address in loopback_addresses():
            assert strangers_status(host.port, TARGETS[profile], address) == 403
            assert get(host.port, TARGETS[profile], address=address)[0] < 300
    assert f"--allow-user {STRANGER}" in "".join(host.log)


@needs_root
@pytest.mark.parametrize(
    ("allowed", "status"), [(STRANGER, 200), ("any", 200), (STRANGER + 1, 403), ("daemon", 403)]
)
def test_an_option_lets_another_user_in(allowed, status, tmp_path):
    with serve("wormhole", tmp_path, "--allow-user", allowed) as host:
        assert strangers_status(host.port, TARGETS["wormhole"]) == status
        assert get(host.port, TARGETS["wormhole"])[0] == 200


def test_a_look_at_the_port_is_not_logged(tmp_path):
    with serve("wormhole", tmp_path) as host:
        host.process.send_signal(signal.SIGSTOP)
        socket.create_connection(("127.0.0.1", host.port), TIMEOUT).close()
        host.process.send_signal(signal.SIGCONT)
        assert get(host.port, TARGETS["wormhole"])[0] == 200
    assert host.log == []


def test_an_unknown_user_is_wrong_usage():
    done = execute(SERVER_PROGRAM, "wormhole", "--allow-user", "no such user")
    assert done.returncode == 2 and 'no user "no such user"' in done.stderr


@needs_root
@pytest.mark.parametrize("pause", [0, 0.3])
def test_a_stranger_who_hangs_up_at_once_is_not_taken_for_root(pause, tmp_path):
    """Linux gives user 0 for a socket that its program has closed."""
    (tmp_path / "a.txt").write_text("old")
    post = f"POST /bridge HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(PATCH)}\r\n\r\n"
    script = f"""
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as link:
    link.sendall({(post + PATCH).encode()!r})
__import__("time").sleep({pause})"""
    with serve("hivesync", tmp_path) as host:
        host.process.send_signal(signal.SIGSTOP)
        as_stranger(script, host.port).communicate(timeout=TIMEOUT)
        host.process.send_signal(signal.SIGCONT)
        until(lambda: any("403" in line or "changed" in line for line in host.log))
    assert (tmp_path / "a.txt").read_text() == "old"


@needs_root
@pytest.mark.parametrize("is_allowed", [False, True])
@pytest.mark.parametrize(
    ("profile", "variable"),
    [
        ("codehydra", "CODEHYDRA_PLUGIN_PORT"),
        ("hivesync", "HIVESYNC_DESKTOP_PORT"),
        ("wormhole", "WORMHOLE_PORT"),
    ],
)
def test_a_plugin_says_nothing_to_another_users_listener(profile, variable, is_allowed):
    script = """
listener = socket.create_server(("127.0.0.1", 0))
listener.settimeout(20)
print(listener.getsockname()[1], flush=True)
print(listener.accept()[0].recv(3).decode())"""
    options = ["--allow-user", STRANGER] if is_allowed else []
    with as_stranger(script) as stranger:
        env = {variable: stranger.stdout.readline().strip()}
        with Program(CLIENT_PROGRAM, profile, *options, env=env) as plugin:
            assert stranger.stdout.readline().strip() == ("GET" if is_allowed else "")
    assert (f"--allow-user {STRANGER}" in "".join(plugin.log)) != is_allowed


@pytest.mark.parametrize("profile", TARGETS)
def test_the_marks_of_a_web_page_are_refused(profile, tmp_path):
    with serve(profile, tmp_path, "--allow-origin", "http://localhost:3000") as host:
        own = f"http://localhost:{host.port}"
        pages = [
            {"Origin": "http://localhost:3001"},
            {"Origin": "http://localhost"},
            {"Origin": f"http://127.0.0.2:{host.port}"},
            {"Origin": own, "Sec-Fetch-Site": "same-origin"},
            {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
            {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "empty"},
            {"Sec-Fetch-Site": "none", "Sec-Fetch-Dest": "document"},
            {"Referer": "http://localhost:3001/"},
        ]
        others = [
            {"Sec-Fetch-Mode": "cors"},  # Node's fetch
            {"Sec-Fetch-Site": "none", "Sec-Fetch-Dest": "empty"},  # No page is behind it.
            {"Origin": own},  # Python's websocket-client
            {"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"},
        ]
        assert [each for each in pages if get(host.port, TARGETS[profile], each)[0] != 403] == []
        assert [each for each in others if get(host.port, TARGETS[profile], each)[0] >= 300] == []


PAGE = """<meta name=referrer content=no-referrer><body><script type=module>
const poll = "http://%(name)s:%(wormhole)d/project/messages/p?consumer=c&wait=0";
const load = (tag) => new Promise((done) => document.body.append(Object.assign(
  document.createElement(tag), {src: `${poll}&${tag}`, onload: done, onerror: done})));
await Promise.all(["img", "script", "iframe", "video"].map(load));
await fetch(poll, {mode: "no-cors"}).catch(() => {});
const bridge = "%(name)s:%(hivesync)d/bridge", body = JSON.stringify(%(patch)s);
await fetch(`http://${bridge}`, {method: "POST", mode: "no-cors", body}).catch(() => {});
const outcome = await new Promise((done) => Object.assign(new WebSocket(`ws://${bridge}`),
  {onopen: () => done("opened"), onerror: () => done("refused")}));
await fetch(`/${outcome}`);
</script>"""


@pytest.mark.full
@pytest.mark.parametrize("is_allowed", [False, True])
@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"], ids=["same-site", "cross-site"])
def test_a_page_in_chromium(name, is_allowed, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    asked = []

    class Pages(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    (tmp_path / "a.txt").write_text("old")
    pages = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Pages, directory=tmp_path)
    )
    origin = f"http://127.0.0.1:{pages.server_port}"
    options = ["--allow-origin", origin] if is_allowed else []
    command = [
        *["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"],
        "--disable-sync",
        *["--disable-background-networking", "--disable-component-update", "--no-proxy-server"],
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={tmp_path}/profile",
        origin,
    ]
    slow_clock = {"PLUGWIRE_TIME_SCALE": "0.01"}
    with (
        pages,
        Host(SERVER_PROGRAM, "wormhole", "--port", 0, env=slow_clock) as wormhole,
        serve("hivesync", tmp_path, *options) as hivesync,
    ):
        ports = {"wormhole": wormhole.port, "hivesync": hivesync.port}
        (tmp_path / "index.html").write_text(PAGE % {"name": name, "patch": PATCH, **ports})
        poll = "/project/messages/p?consumer=c&wait=0"
        get(wormhole.port, poll)
        wormhole.act("publish", project="p", target="editor", message=NOTE)
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        with subprocess.Popen(
            command, stderr=subprocess.DEVNULL, start_new_session=True
        ) as browser:
            try:
                until(lambda: {"/opened", "/refused"} & set(asked))
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
                pages.shutdown()
        assert json.loads(get(wormhole.port, poll)[1]) == [NOTE]
    assert ("/opened" in asked) == is_allowed
    assert (tmp_path / "a.txt").read_text() == ("new" if is_allowed else "old")
