"""The reference host's real work, through its port."""

import json
import os
import shlex
import signal
import sys
import tarfile
import time
import urllib.request
from contextlib import contextmanager

import psutil
import pytest
from support import SERVER_PROGRAM, TIMEOUT, Host, execute
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

SERVER = [SERVER_PROGRAM, "hivesync", "--port", "0"]
PYTHON = shlex.quote(sys.executable)


class Plugin:
    def __init__(self, socket):
        self.socket = socket

    def next(self):
        while (message := json.loads(self.socket.recv(TIMEOUT)))["type"] == "desktop_status":
            if not message["payload"]["connected"]:
                break
        return {"type": message["type"], **message.get("payload", {})}

    def send(self, type, **payload):
        self.socket.send(json.dumps({"type": type, "payload": payload}))

    def ask(self, type, **payload):
        self.send(type, **payload)
        return self.next()

    def patch(self, *files, text="new", **more):
        return self.ask("apply_refactor", changes=changes(files, text), **more)


def changes(files, text="new"):
    span = {"start": 0, "end": 3}
    return [{"file": str(file), "range": span, "replacement": text} for file in files]


@contextmanager
def serving(root, *options, before=()):
    with (
        Host(*before, *SERVER, "--root", root, *options) as host,
        connect(f"ws://127.0.0.1:{host.port}/bridge", proxy=None) as socket,
    ):
        yield host, Plugin(socket)


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("old")


def contents(root):
    return {
        str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()
    }


def wait_until(holds):
    deadline = time.monotonic() + TIMEOUT
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_names_of_one_file_are_one_file_and_links_stay_links(tmp_path):
    write(tmp_path, "src/a.txt")
    (tmp_path / "link").symlink_to("src/a.txt")
    with serving(tmp_path) as (_, plugin):
        assert plugin.patch("link", "./src//a.txt")["reason"] == "Two spans overlap."
        assert plugin.patch("link")["file_path"] == "link"
        assert plugin.patch(tmp_path / "src/a.txt", text="abs")["success"]
    assert (tmp_path / "link").is_symlink() and (tmp_path / "src/a.txt").read_text() == "abs"


def test_a_hard_link_from_outside_keeps_the_old_content(tmp_path):
    write(tmp_path, "root/a.txt")
    os.link(tmp_path / "root/a.txt", tmp_path / "outside.txt")
    with serving(tmp_path / "root") as (_, plugin):
        assert plugin.patch("a.txt")["success"]
    assert contents(tmp_path) == {"root/a.txt": "new", "outside.txt": "old"}


def test_what_cannot_be_patched_is_named_with_its_cause(tmp_path):
    write(tmp_path, "good.txt", "locked.txt", ".plugwire-patch.x")
    (tmp_path / "locked.txt").chmod(0o444)
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate((64 << 20) + 1)
    causes = {
        "locked.txt": "read-only",
        "pipe": "not a regular file",
        "": "not a regular file",
        "huge": "larger than 64 MiB",
        "loop": "broken link",
        "x" * 5000: "name too long",
        "..": "outside the project",
        ".plugwire-patch.x": "reserved",
    }
    with serving(tmp_path) as (_, plugin):
        for name, cause in causes.items():
            reply = plugin.patch("good.txt", name)
            assert (reply["type"], reply["file_path"]) == ("refactor_failed", name)
            assert cause in reply["reason"]
    assert (tmp_path / "good.txt").read_text() == "old"


def test_a_write_that_does_not_fit_changes_nothing(tmp_path):
    write(tmp_path, "a.txt", "b.txt")
    with serving(tmp_path, before=["prlimit", "--fsize=4096"]) as (_, plugin):
        reply = plugin.ask(
            "apply_refactor", changes=changes(["a.txt"]) + changes(["b.txt"], "x" * 5000)
        )
        assert reply["file_path"] == "b.txt" and "cannot be written" in reply["reason"]
        assert contents(tmp_path) == {"a.txt": "old", "b.txt": "old"}
        assert plugin.patch("a.txt")["success"]


def test_a_host_killed_midway_undoes_the_change_when_it_starts(tmp_path):
    names = [f"{index:03}.txt" for index in range(300)]
    for _ in range(10):
        write(tmp_path, *names)
        with serving(tmp_path) as (host, plugin):
            plugin.send("apply_refactor", changes=changes(names))
            wait_until(lambda: (tmp_path / names[0]).read_text() == "new")
            host.process.kill()
        was_midway = (tmp_path / ".plugwire-patch").exists()
        with Host(*SERVER, "--root", tmp_path) as host:
            assert contents(tmp_path) == dict.fromkeys(names, "old" if was_midway else "new")
        if was_midway:
            assert "300 files was undone" in "".join(host.log)
            return
    pytest.fail("no kill came in time")


@pytest.mark.parametrize("path", ["../a.txt", "link/a.txt"])
def test_a_journal_from_elsewhere_reaches_nothing_outside(tmp_path, path):
    id = "0" * 16
    write(tmp_path, "root/other", "a.txt", f".plugwire-patch.{id}.0.old")
    (tmp_path / "root/link").symlink_to(tmp_path)
    journal = {"format": 1, "id": id, "files": [{"path": path, "before": id, "after": id}]}
    (tmp_path / "root/.plugwire-patch").write_text(json.dumps(journal))
    execute(
        *SERVER, "--root", tmp_path / "root", "--project", f"p={tmp_path}/root", "--project", "bad"
    )
    assert sorted(each.name for each in tmp_path.iterdir()) == [
        f".plugwire-patch.{id}.0.old",
        "a.txt",
        "root",
    ]


@pytest.mark.parametrize("text", ["{", '{"format":2,"id":"0000000000000000","files":[]}'])
def test_a_journal_that_is_not_understood_is_left_alone(tmp_path, text):
    (tmp_path / ".plugwire-patch").write_text(text)
    done = execute(*SERVER, "--root", tmp_path)
    assert done.returncode == 2 and "damaged, or from a later version" in done.stderr
    assert contents(tmp_path) == {".plugwire-patch": text}


def test_the_first_project_is_the_default(tmp_path):
    write(tmp_path, "one/a.txt", "two/a.txt")
    projects = ["--project", f"x={tmp_path}/one", "--project", f"y={tmp_path}/two"]
    with serving(tmp_path, *projects) as (_, plugin):
        assert plugin.patch("a.txt", text="1")["success"]
        assert plugin.patch("a.txt", text="2", project_id="y")["success"]
        assert plugin.patch("a.txt", project_id="proj-1")["code"] == "no_project"
    assert contents(tmp_path) == {"one/a.txt": "1", "two/a.txt": "2"}


def test_a_token_stands_for_an_archive_until_it_lapses(tmp_path):
    write(tmp_path, "src/a.txt", ".git/HEAD")
    with serving(tmp_path, "--preview-lifetime", "3") as (host, plugin):
        ready = plugin.ask("request_preview", project_id="proj-1", file_path="src/a.txt")
        found = host.act("redeem_preview", preview_token=ready["preview_token"])
        with tarfile.open(found["archive"]) as archive:
            assert sorted(archive.getnames()) == [".", "./src", "./src/a.txt"]
        assert not host.act("redeem_preview", preview_token="other")["valid"]
        wait_until(lambda: not os.access(found["archive"], os.F_OK))
        assert not host.act("redeem_preview", preview_token=ready["preview_token"])["valid"]
        assert ready["expires_at"] <= time.time()


def test_a_preview_has_the_refactorings_before_it_and_none_after(tmp_path):
    names = [f"{index:03}.txt" for index in range(100)]
    write(tmp_path, *names)
    with serving(tmp_path) as (host, plugin):
        plugin.send("apply_refactor", changes=changes(names, "one"))
        plugin.send("request_preview", project_id="proj-1", file_path="a")
        plugin.send("apply_refactor", changes=changes(names, "two"))
        ready = [plugin.next() for _ in range(2 * len(names) + 1)][len(names)]
        found = host.act("redeem_preview", preview_token=ready["preview_token"])
        with tarfile.open(found["archive"]) as archive:
            assert {archive.extractfile(f"./{name}").read() for name in names} == {b"one"}


def test_a_plugins_text_is_one_argument_and_meets_no_shell(tmp_path):
    record = (
        "import json, sys; json.dump(sys.argv[1:], open('seen.tmp', 'w')); import "
        "os; os.rename('seen.tmp', 'seen')"
    )
    command = f"{PYTHON} -c \"{record}\" {{file}} id={{diff_id}} 'two words'"
    with serving(tmp_path, "--diff-command", command) as (host, plugin):
        for name, id, pointer in (("../a", "d", "file_path"), ("a", "--help", "diff_id")):
            assert (
                plugin.ask("open_external_diff", file_path=name, diff_id=id)["pointer"]
                == f"/payload/{pointer}"
            )
        plugin.send("open_external_diff", file_path="-a $(b) {diff_id}", diff_id="; c {file}")
        host.expect(event="open_diff")
        wait_until((tmp_path / "seen").exists)
    expected = [f"{tmp_path}/-a $(b) {{diff_id}}", "id=; c {file}", "two words"]
    assert json.loads((tmp_path / "seen").read_text()) == expected


def test_commands_that_cannot_start_are_errors(tmp_path):
    options = ["--preview-command", "no-such-program", "--diff-command", "no-such-program"]
    with serving(tmp_path, *options) as (_, plugin):
        assert (
            plugin.ask("request_preview", project_id="proj-1", file_path="a")["code"]
            == "build_failure"
        )
        assert (
            plugin.ask("open_external_diff", file_path="a", diff_id="d")["code"] == "diff_failure"
        )


def test_shutting_down_ends_the_builds_and_tells_the_plugin(tmp_path):
    with serving(tmp_path, "--preview-command", "sleep 600") as (host, plugin):
        for _ in range(6):
            plugin.send("request_preview", project_id="proj-1", file_path="a")
        assert plugin.ask("ping")["type"] == "pong"
        builds = psutil.Process(host.process.pid).children()
        host.process.send_signal(signal.SIGINT)
        assert plugin.next()["connected"] is False and host.wait() == 0
    assert len(builds) == 4 and not any(each.is_running() for each in builds)


def test_a_broken_frame_closes_only_its_own_connection(tmp_path):
    with serving(tmp_path) as (host, plugin):
        plugin.socket.send(b'{"type":"\xff"}', text=True)
        with pytest.raises(ConnectionClosed) as closed:
            plugin.next()
        assert closed.value.rcvd.code == 1007
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{host.port}/bridge", b'{"type":"\xff"}') as response:
            assert json.load(response)["payload"]["code"] == "invalid_payload"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--project", "a"], "ID=DIR"),
        (["--project", "a=.", "--project", "a=."], "given twice"),
        (["--project", "a=/no/such/folder"], "No such file"),
        (["--diff-command", "a 'b"], "quote"),
        (["--preview-timeout", "0"], "number of seconds"),
    ],
)
def test_a_bad_option_is_named(tmp_path, options, message):
    done = execute(*SERVER, *options, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
