"""What a sandbox shows of whoever started the host, and of the workspace."""

import json
import platform
import signal
import socket
import sys

import pytest
from support import execute

KEY_CALLS = {"x86_64": (248, 250), "aarch64": (217, 219)}
"""The numbers of add_key and keyctl."""

# It makes a descriptor, a terminal, signal settings and a keyring of its own, and becomes the host.
STARTER = """
import ctypes, fcntl, os, signal, sys, termios
private, add_key, keyctl, *host = sys.argv[1:]
for number in (7, 200):
    os.dup2(os.open(private, os.O_RDONLY), number)
os.setsid()
keyboard, terminal = os.openpty()
os.set_inheritable(keyboard, True)
fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
for number in (signal.SIGUSR2, signal.SIGRTMIN + 1):
    signal.signal(number, signal.SIG_IGN)
call = ctypes.CDLL(None).syscall
if call(int(keyctl), 1, None) < 0:
    sys.exit(77)
assert call(int(add_key), b"user", b"made-by-this-test", b"hidden", 6, -3) > 0
os.execv(host[0], host)
"""

# It runs before the extension host, since Node.js tidies up what it inherits.
INSPECTOR = """
import ctypes, json, os, sys
seen = {"descriptors": [each for each in range(3, 256) if os.path.exists(f"/proc/self/fd/{each}")]}
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
seen |= {name: int(status[name], 16) for name in ("SigBlk", "SigIgn")}
seen["terminal"] = int(open("/proc/self/stat").read().rpartition(")")[2].split()[4])
try:
    seen["key is listed"] = "made-by-this-test" in open("/proc/keys").read()
except OSError:
    seen["key is listed"] = False
search = (int(sys.argv[1]), 10, -3, b"user", b"made-by-this-test", 0)
seen["key is found"] = ctypes.CDLL(None).syscall(*search) > 0
print("seen", json.dumps(seen), file=sys.stderr)
"""


def test_a_sandbox_inherits_nothing(desk):
    if platform.machine() not in KEY_CALLS:
        pytest.skip("needs the numbers of this processor's system calls")
    add_key, keyctl = KEY_CALLS[platform.machine()]
    folder = desk.write("a")
    manifest = json.loads((folder / "package.json").read_text())
    del manifest["main"]
    manifest["command"] = ["python3", "inspector.py", str(keyctl)]
    (folder / "package.json").write_text(json.dumps(manifest))
    (folder / "inspector.py").write_text(INSPECTOR)
    (desk.folder / "private").write_text("hidden")
    (desk.workspace / "a.txt").touch()
    starter = [sys.executable, "-c", STARTER, desk.folder / "private", add_key, keyctl]
    words = ["--extensions", folder, "--analyze", "a.txt"]
    done = execute(*starter, *desk.command, *words, env=desk.env, cwd=desk.workspace)
    if done.returncode == 77:
        pytest.skip("needs the right to make a keyring")
    assert "seen " in done.stderr, done.stderr
    assert json.loads(done.stderr.partition("seen ")[2].splitlines()[0]) == {
        "descriptors": [],
        "SigBlk": 0,
        # Python itself ignores these two.
        "SigIgn": 1 << signal.SIGPIPE - 1 | 1 << signal.SIGXFSZ - 1,
        "terminal": 0,
        "key is listed": False,
        "key is found": False,
    }


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def each_of(names, work):
    """A detector that gives those of `names` for which `work` succeeds on the `path`."""
    return f"""
      const done = [];
      for (const name of {json.dumps(names)}) {{
        const path = task.workspaceRoot + "/" + name;
        if (await attempt(async () => {work}) !== "denied") done.push(name);
      }}
      return found(JSON.stringify(done));"""


@pytest.mark.parametrize("permission", ["workspace:read", "workspace:write"])
def test_a_workspace_permission_shows_no_secrets(desk, permission):
    shown = ["src/main.c", ".git/HEAD", ".vscode/tasks.json", "config"]
    hidden = [".env", "a/b/.env.local", "id_rsa", ".ssh/key", ".git/config", "values.txt"]
    hidden += [".git/modules/a/config", ".env.js", "id_rsa.gz", "deploy.pem"]
    fill(desk.workspace, *shown, *hidden)
    (desk.workspace / "deploy.pem").write_text("-----BEGIN PRIVATE KEY-----\n")
    (desk.workspace / ".envrc").symlink_to("values.txt")
    (desk.workspace / "notes").symlink_to(".env")
    names = [*shown, *hidden, ".envrc", "notes"]
    desk.install("a", each_of(names, "fs.readFileSync(path)"), permissions=[permission])
    assert json.loads(desk.findings()["a"]) == shown


def test_a_workspace_permission_leads_to_no_socket(desk, monkeypatch):
    monkeypatch.chdir(desk.workspace)
    connect = """new Promise((resolve, reject) => (process.chdir(task.workspaceRoot),
      require("node:net").connect(name, resolve).on("error", reject)))"""
    desk.install("a", each_of(["service"], connect), permissions=["workspace:read"])
    with socket.create_server("service", family=socket.AF_UNIX):
        assert desk.findings() == {"a": "[]"}


def test_what_runs_unasked_cannot_be_written(desk):
    kept = [".git/config", ".git/hooks/pre-push", "sub/.git", ".vscode/tasks.json", ".envrc"]
    kept += [".bashrc"]
    fill(desk.workspace, "src/main.c", *kept)
    names = ["src/main.c", "new", *kept, ".git/hooks/pre-commit"]
    desk.install("a", each_of(names, "fs.writeFileSync(path, '')"), permissions=["workspace:write"])
    move = each_of([".git", ".envrc"], "fs.renameSync(path, path + '2')")
    desk.install("b", move, permissions=["workspace:write"])
    assert desk.findings() == {"a": '["src/main.c","new"]', "b": "[]"}
    assert {(desk.workspace / name).read_text() for name in kept} == {"mine"}


def test_a_workspace_with_too_much_to_hide_is_not_shown(desk):
    fill(desk.workspace, *(f"{number}/.env" for number in range(1001)))
    desk.install("a", permissions=["workspace:read"])
    (desk.workspace / "a.txt").touch()
    assert "more than 1000" in desk.run("--analyze", "a.txt", code=3).stderr


@pytest.mark.parametrize("setting", ["0", "1"])
def test_apparmors_refusal_is_explained(desk, setting):
    """As on Ubuntu 24.04, with a failing bubblewrap and a setting that only the host sees."""
    desk.install("a")
    fill(desk.folder, "bin/bwrap", "kernel/apparmor_restrict_unprivileged_userns")
    (desk.folder / "kernel/apparmor_restrict_unprivileged_userns").write_text(f"{setting}\n")
    refusal = "bwrap: setting up uid map: Permission denied"
    (desk.folder / "bin/bwrap").write_text(f"#!/bin/sh\necho '{refusal}' >&2; exit 1")
    (desk.folder / "bin/bwrap").chmod(0o755)
    under = ["bwrap", "--dev-bind", "/", "/", "--bind", desk.folder / "kernel", "/proc/sys/kernel"]
    under += ["--setenv", "PATH", desk.folder / "bin"]
    done = execute(*under, *desk.command, "--analyze", "a.txt", env=desk.env)
    assert done.returncode == 3 and refusal in done.stderr, done.stderr
    assert ("sudo apparmor_parser" in done.stderr) == (setting == "1"), done.stderr
