"""What the reference host keeps from being changed, and from being seen."""

import json
import os
import struct
import tarfile
import urllib.request
from contextlib import contextmanager

import pytest
from support import SERVER_PROGRAM, TIMEOUT, Host, succeed


@contextmanager
def serving(root):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    # On the slow clock a POST waits for its reply however busy the machine is.
    env = {"PLUGWIRE_TIME_SCALE": "0.05"}
    with Host(SERVER_PROGRAM, "hivesync", "--port", 0, "--root", root, env=env) as host:

        def ask(type, **payload):
            body = json.dumps({"type": type, "payload": payload}).encode()
            with direct.open(f"http://127.0.0.1:{host.port}/bridge", body, TIMEOUT) as response:
                return json.load(response)["payload"]

        yield host, ask


def patch(ask, file):
    change = {"file": str(file), "range": {"start": 0, "end": 0}, "replacement": "new"}
    return ask("apply_refactor", changes=[change])


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("old")


def test_no_spelling_patches_a_repository(tmp_path):
    succeed("git", "init", "-q", tmp_path)
    succeed("git", "init", "-q", "--separate-git-dir", tmp_path / "store", tmp_path / "apart")
    write(tmp_path, "src/a", "other/.GIT/config", "kept/config", "linked/a", "hook")
    write(tmp_path, ".gitignore", ".github/a", "a.git/b")
    (tmp_path / "folder").symlink_to(".git")
    (tmp_path / "file").symlink_to(".git/config")
    (tmp_path / "linked/.git").symlink_to("../kept")
    (tmp_path / ".git/pre-commit").symlink_to("../hook")
    names = [".git/config", "./.git//config", "src/../.git/HEAD", tmp_path / ".git/config"]
    names += ["folder/config", "file", "other/.GIT/config", "apart/.git", "store/config"]
    names += ["linked/.git/config", ".git/pre-commit"]
    with serving(tmp_path) as (_, ask):
        for name in names:
            assert "repository" in patch(ask, name).get("reason", ""), name
            assert not (tmp_path / name).read_text().startswith("new")
        for name in (".gitignore", ".github/a", "a.git/b", "hook"):
            assert patch(ask, name)["success"]
    with serving(tmp_path / ".git") as (_, ask):
        assert "repository" in patch(ask, "config")["reason"]


def test_no_reply_tells_whether_a_path_outside_exists(tmp_path):
    write(tmp_path, "root/a", "there/file")
    for name in ("there", "absent"):
        (tmp_path / f"root/to-{name}").symlink_to(tmp_path / name)
    (tmp_path / "alias").symlink_to("root")
    shapes = ["../%s", "../%s/file", "../%s/file/x", "../%s/../root/a", f"{tmp_path}/%s/file"]
    shapes += ["to-%s", "to-%s/file", "to-%s/../root/a", "../%s/" + "x" * 300]
    with serving(tmp_path / "root") as (_, ask):

        def replies(path):
            return [
                patch(ask, path) | {"file_path": ""},
                ask("request_preview", project_id="proj-1", file_path=path).get("code"),
            ]

        for shape in shapes:
            assert replies(shape % "there") == replies(shape % "absent"), shape
        assert patch(ask, "missing")["reason"] == "There is no such file."
        assert patch(ask, "../root/a")["success"] and patch(ask, tmp_path / "alias/a")["success"]


def test_a_patched_file_does_not_gain_its_folders_access_list(tmp_path):
    write(tmp_path, "a")
    (tmp_path / "a").chmod(0o640)
    entries = [(0x01, 6, -1), (0x02, 6, 54321), (0x04, 4, -1), (0x10, 6, -1), (0x20, 0, -1)]
    default = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    try:
        os.setxattr(tmp_path, "system.posix_acl_default", default)
    except OSError:
        pytest.skip("needs a file system with access lists")
    with serving(tmp_path) as (_, ask):
        assert patch(ask, "a")["success"]
    assert "system.posix_acl_access" not in os.listxattr(tmp_path / "a")
    assert (tmp_path / "a").stat().st_mode & 0o7777 == 0o640


def test_what_another_program_writes_to_an_open_file_is_not_lost(tmp_path):
    write(tmp_path, "a")
    with serving(tmp_path) as (_, ask), (tmp_path / "a").open() as reader:
        with (tmp_path / "a").open("a") as writer:
            assert patch(ask, "a").get("code") == "patch_conflict"
            writer.write(" later")
        assert patch(ask, "a")["success"] and reader.read() == "old later"
    assert (tmp_path / "a").read_text() == "newold later"


def test_the_default_preview_leaves_out_secrets_and_says_so(tmp_path):
    secrets = [".env", ".envrc", "deploy/id_rsa", "app/.env.local", "\x1b[2J\n.env"]
    ordinary = ["app/env.js", "-C", "two\nlines", "back\\slash", "*"]
    write(tmp_path, *secrets, *ordinary, ".ssh/config", "plugwire-original.0.0")
    succeed("git", "init", "-q", "--bare", tmp_path / ".bare")
    (tmp_path / "settings").symlink_to(".env")
    (tmp_path / "link").symlink_to("app")
    with serving(tmp_path) as (host, ask):
        token = ask("request_preview", project_id="proj-1", file_path="a")["preview_token"]
        with tarfile.open(host.act("redeem_preview", preview_token=token)["archive"]) as archive:
            packed = {name.removeprefix("./") for name in archive.getnames()}
    assert packed == {".", "app", "deploy", "link", *ordinary}
    (said,) = [line for line in host.log if "usually hold secrets" in line]
    assert all(name in said for name in [*secrets[:-1], ".ssh", "settings"]) and "\x1b" not in said


def test_undoing_replaces_no_file_that_has_the_name_of_its_keepsake(tmp_path):
    id = "0" * 16
    write(tmp_path, "a", f".plugwire-patch.{id}.0.old")
    (tmp_path / f"plugwire-original.{id}.0").write_text("mine")
    journal = {"format": 1, "id": id, "files": [{"path": "a", "before": id, "after": id}]}
    (tmp_path / ".plugwire-patch").write_text(json.dumps(journal))
    with serving(tmp_path):
        kept = [each.read_text() for each in sorted(tmp_path.glob("plugwire-original.*"))]
    assert kept == ["mine", "old"]
