"""The reference host with real extensions in their sandboxes."""

import json
import shutil
import socket
import stat
import subprocess

import pytest
from support import execute

TARGET = {"targetType": "generic_text", "content": "a"}
LATER = "await new Promise(() => {});"

MISBEHAVIOURS = [
    ("crashed", "process.exit(7);", []),
    ("invalid", "return found('x', { severity: 'fatal' });", []),
    (
        "flood",
        f"setInterval(() => Array(500).fill('x').map(roo.extensions.showErrorMessage)); {LATER}",
        [],
    ),
    (
        "memory",
        "globalThis.all = Array.from({ length: 30 }, () => Buffer.alloc(1e7, 1));" + LATER,
        ["--memory-limit", "150"],
    ),
    ("timeout", "for (;;);", ["--timeout", "3000"]),
    pytest.param("cpu", "for (;;);", ["--cpu-limit", "1000"], marks=pytest.mark.full),
]


@pytest.mark.parametrize(
    ("reason", "body", "flags"), MISBEHAVIOURS, ids=lambda each: str(each)[:12]
)
def test_one_that_misbehaves_is_stopped_and_named(desk, reason, body, flags):
    desk.write("bad", body)
    sources = desk.write("good").parent
    with desk.serve("--extensions", sources, *flags) as host:
        for _ in range(2):
            answer = host.act("analyze", target=TARGET)
            assert [each["extension"] for each in answer["findings"]] == ["good"]
            outcomes = {each["extension"]: each["outcome"] for each in answer["detectors"]}
            assert outcomes == {"good": "ok", "bad": "stopped"}
        assert host.expect(event="extension_stopped", extension="bad")["reason"] == reason


def test_permissions_decide_what_an_extension_reaches(desk):
    (desk.workspace / "private").write_text("content")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"""
          const read = (path) => attempt(() => fs.readFileSync(path, "utf8"));
          const connect = () => new Promise((resolve, reject) => require("node:net")
            .connect({listener.getsockname()[1]}, "127.0.0.1", () => resolve("connected"))
            .on("error", reject));
          return found([
            await read(task.workspaceRoot + "/private"),
            await attempt(connect),
            await attempt(() => context.secrets.get("token")),
            await read({json.dumps(str(desk.workspace / "home/data/keeper/secrets.json"))}),
            process.env.PRIVATE,
          ].join());"""
        # The home lies in the workspace, as it does for one who works in their own home folder.
        desk.home = desk.workspace / "home"
        desk.env["PRIVATE"] = "inherited"
        keep = "await context.secrets.store('token', 'hidden'); return found('stored');"
        desk.install("keeper", keep, permissions=["secrets"])
        desk.findings()
        everything = ["workspace:write", "network", "secrets"]
        desk.install("trusted", body, permissions=everything)
        desk.run("--install", desk.write("refused", body, permissions=everything))
        assert desk.findings() == {
            "keeper": "stored",
            "trusted": "content,connected,,denied,",
            "refused": "denied,denied,denied,denied,",
        }
    assert stat.S_IMODE((desk.home / "data/keeper/secrets.json").stat().st_mode) == 0o600


def test_without_bubblewrap_the_host_needs_a_flag(desk):
    desk.install("a")
    (desk.folder / "node").symlink_to(shutil.which("node"))
    desk.env["PATH"] = str(desk.folder)
    assert "--no-sandbox" in desk.run("--analyze", "a.txt", code=2).stderr
    assert desk.findings("", "--no-sandbox") == {"a": "fine"}


def test_a_running_host_follows_the_store(desk):
    desk.install("a", permissions=["network"])
    with desk.serve() as host:
        host.expect(event="extension_activated")
        desk.run("--revoke", "a")
        assert host.expect(event="extension_stopped")["reason"] == "deactivated"
        host.act("set_enabled", extension="a", enabled=True)
        assert host.expect(event="extension_stopped")["reason"] == "unstartable"


REMEMBER = """
  const before = await attempt(() => context.secrets.get("token"));
  await attempt(() => context.secrets.store("token", "hidden"));
  return found(before);"""


def test_secrets_and_counts_last_until_they_are_uninstalled(desk):
    desk.install("a", REMEMBER, permissions=["secrets"], telemetry=True)
    desk.install("b")
    assert desk.findings()["a"] == "undefined"
    assert [each for each in desk.stored() if "counts" in each] == []
    (desk.home / "settings.json").write_text('{"telemetry": true}')
    desk.run("--uninstall", "a", "--keep-data")
    desk.install("a", REMEMBER, permissions=["secrets"], telemetry=True)
    assert desk.findings()["a"] == "hidden"
    assert [each for each in desk.stored() if "counts" in each] == ["data/a/counts.json"]
    counts = json.loads((desk.home / "data/a/counts.json").read_text())
    assert counts == {"format": 1, "entries": [{"errorCode": "E", "severity": "info", "total": 1}]}
    desk.run("--uninstall", "a")
    desk.run("--uninstall", "b")
    assert desk.stored() == ["settings.json"]


@pytest.fixture
def private_keyring(tmp_path):
    """A session bus that can start no service, with a keyring of its own on it."""
    if not all(map(shutil.which, ("dbus-daemon", "gnome-keyring-daemon", "secret-tool", "gdbus"))):
        pytest.skip("needs dbus-daemon, gnome-keyring, libsecret-tools and gdbus")
    address = f"unix:path={tmp_path / 'bus'}"
    (tmp_path / "bus.conf").write_text(
        f"<busconfig><type>session</type><listen>{address}</listen><policy context='default'>"
        "<allow own='*'/><allow send_destination='*'/><allow receive_sender='*'/>"
        "</policy></busconfig>"
    )
    env = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"), str(tmp_path))
    env |= {"DBUS_SESSION_BUS_ADDRESS": address}
    words = ["dbus-daemon", f"--config-file={tmp_path / 'bus.conf'}", "--print-address"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as bus:
        bus.stdout.readline()
        words = [
            shutil.which("gnome-keyring-daemon"),
            "--foreground",
            "--unlock",
            "--components=secrets",
        ]
        with subprocess.Popen(words, stdin=subprocess.PIPE, env=env) as keyring:
            try:
                keyring.stdin.write(b"for this test")
                keyring.stdin.close()
                execute(
                    "gdbus", "wait", "--session", "--timeout=20", "org.freedesktop.secrets", env=env
                )
                yield env
            finally:
                keyring.kill()
                bus.kill()


@pytest.mark.full
def test_secrets_go_to_a_keychain_that_answers(desk, private_keyring):
    def in_keychain():
        item = ["folder", desk.home / "data" / "a"]
        return execute("secret-tool", "lookup", *item, env=private_keyring).stdout

    desk.env = private_keyring
    desk.install("a", REMEMBER, permissions=["secrets"])
    assert [desk.findings()["a"] for _ in range(2)] == ["undefined", "hidden"]
    assert "hidden" in in_keychain()
    assert "hidden" not in (desk.home / "data/a/secrets.json").read_text()
    desk.env = {"DBUS_SESSION_BUS_ADDRESS": ""}
    assert desk.findings()["a"] == "denied"
    desk.env = private_keyring
    desk.run("--uninstall", "a")
    assert (in_keychain(), desk.stored()) == ("", [])


def test_kept_data_is_only_for_its_publisher(desk):
    desk.install("a", REMEMBER, permissions=["secrets"])
    desk.findings()
    desk.run("--uninstall", "a", "--keep-data")
    other = desk.write("a", REMEMBER, permissions=["secrets"], publisher="another")
    assert "publisher tests" in desk.run("--install", other, "--yes", code=2).stderr
    assert desk.findings("", "--extensions", other, "--allow", "secrets") == {"a": "denied"}
    desk.run("--uninstall", "a")
    desk.run("--install", other, "--yes")


@pytest.mark.parametrize("command", ["--uninstall", "--revoke"])
def test_nothing_is_stored_while_a_withdrawn_extension_ends(desk, command):
    body = "exports.deactivate = () => context.secrets.store('k', 'v'); return null;"
    folder = desk.write("a", body, permissions=["secrets"])
    desk.run("--install", folder, "--yes")
    with desk.serve() as host:
        host.act("analyze", target=TARGET)
        desk.run(command, "a")
        host.expect(event="extension_stopped")
    assert not (desk.home / "data/a").exists()


def test_damaged_secrets_are_uninstalled(desk):
    desk.install("a")
    (desk.home / "data/a").mkdir(parents=True)
    (desk.home / "data/a/secrets.json").write_text("{")
    assert "warning" in desk.run("--uninstall", "a").stderr
    assert desk.stored() == []


def test_a_reply_leaves_before_the_next_call_is_served(desk):
    body = """globalThis.calls = (globalThis.calls ?? 0) + 1;
      if (globalThis.calls > 1) process.exit(1);
      return found("first");"""
    folder = desk.write("a", body, contributes={"errorDetectors": [{"id": "main"}, {"id": "b"}]})
    script = folder / "extension.js"
    second = 'roo.extensions.registerErrorDetector("b", { detect }); context.subscriptions'
    script.write_text(script.read_text().replace("context.subscriptions", second))
    assert desk.findings("", "--extensions", folder) == {"a": "first"}


def namesake_of(desk, folder):
    return shutil.copytree(folder, desk.folder / "elsewhere")


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_namesake_gets_secrets_only_if_the_user_says_so(desk, is_removed):
    folder = desk.write("a", REMEMBER, permissions=["secrets"])
    desk.run("--install", folder, "--yes")
    desk.findings()
    if is_removed:
        desk.run("--uninstall", "a", "--keep-data")
    namesake = namesake_of(desk, folder)
    assert desk.findings("", "--extensions", namesake, "--allow", "secrets") == {"a": "denied"}
    assert desk.findings("", "--extensions", folder, "--allow", "secrets") == {"a": "hidden"}
    assert "--replace a" in desk.run("--install", namesake, "--yes", code=2).stderr
    desk.run("--install", namesake, "--yes", "--replace", "b", code=2)
    desk.run("--install", namesake, "--yes", "--replace", "a")
    assert desk.findings() == {"a": "hidden"}


def test_only_the_next_package_from_the_same_place_inherits_grants(desk):
    for version in ("1.0.0", "1.1.0"):
        desk.run("--pack", desk.write("a", version=version, permissions=["network"]))
    shutil.copy(desk.workspace / "a-1.1.0.zip", desk.workspace / "pretty-colours.zip")
    desk.run("--install", "a-1.0.0.zip", "--yes")
    assert "--replace a" in desk.run("--install", "pretty-colours.zip", code=2).stderr
    assert desk.run("--install", "a-1.1.0.zip").stdout == "a 1.1.0 by tests: enabled; network\n"


@pytest.mark.parametrize("use", ["run", "update", "reinstall", "try"])
def test_a_store_that_names_no_sources_still_opens(desk, use):
    """Release 0.1.0 wrote these files."""
    folder = desk.write("a", REMEMBER, permissions=["secrets"])
    files = {
        "data/a/owner.json": {"publisher": "tests"},
        "data/a/secrets.json": {"in_keychain": False, "entries": [{"key": "token", "value": "v"}]},
    }
    if use in ("run", "update"):
        shutil.copytree(folder, desk.home / "extensions/a/code")
        files["extensions/a/state.json"] = {"enabled": True, "granted": ["secrets"]}
    (desk.home / "data/a").mkdir(parents=True)
    for name, content in files.items():
        (desk.home / name).write_text(json.dumps({"format": 1} | content))
    if use in ("update", "reinstall"):
        desk.run("--install", folder, "--yes")
    trial = ["--allow", "secrets", "--extensions"]
    assert desk.findings("", *([*trial, folder] if use == "try" else [])) == {"a": "v"}
    assert desk.findings("", *trial, namesake_of(desk, folder)) == {"a": "denied"}
