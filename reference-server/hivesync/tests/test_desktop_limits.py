"""The desktop's limits of docs/reference/limits.md, from just below and from just above."""

import json

import pytest
from load_rigs import MIB, OPTIMISED, Hivesync

PREVIEW = ("request_preview", {"project_id": "proj-1", "file_path": "a"})
DIFF = ("open_external_diff", {"file_path": "a", "diff_id": "d"})


def framed(peer, kind, payload, padding=0):
    message = {"type": kind, "payload": payload, "padding": "x" * padding}
    return peer.frame(json.dumps(message).encode())


def ask(peer, *request):
    peer.write(framed(peer, *request))
    return json.loads(peer.receive())["payload"]


@pytest.mark.parametrize(
    ("option", "asked", "most", "words"),
    [
        ("--preview-command", PREVIEW, 1024, "too many previews"),
        ("--diff-command", DIFF, 32, "too many diff viewers"),
    ],
)
def test_the_number_of_previews_and_of_viewers(option, asked, most, words, tmp_path):
    with Hivesync(tmp_path, option, "sleep 600") as rig:
        peer, bystander = rig.join(), rig.join()
        peer.write(framed(peer, *asked) * most)
        # A refusal would come before the pong.
        assert rig.ask(peer) == "answered"
        refusal = ask(peer, *asked)
        assert refusal["code"] == "busy" and words in refusal["message"]
        assert len(rig.process.children()) == (4 if asked is PREVIEW else 32)
        assert rig.ask(bystander) == "answered"


def test_the_open_requests_of_all_plugins(tmp_path):
    with Hivesync(tmp_path, "--preview-command", "sleep 600", "--max-queued", 100_000) as rig:
        peers = [rig.join(), rig.join()]
        for peer in peers:
            peer.write(framed(peer, *PREVIEW, 49_700))
            assert rig.ask(peer) == "answered"
        assert ask(peers[0], *PREVIEW, 300)["message"] == "Too many requests are open."
        assert rig.ask(peers[1]) == "answered"


@pytest.mark.parametrize("asked", [PREVIEW, DIFF])
def test_a_preview_or_viewer_does_not_keep_its_request(asked, tmp_path):
    """Once it is answered, no limit counts that memory."""
    options = ["--preview-command", "true", "--diff-command", "sleep 600"]
    with Hivesync(tmp_path, *options, program=OPTIMISED) as rig:
        peer = rig.join()
        for _ in range(30):
            peer.write(framed(peer, *asked, 2 * MIB))
            if asked is PREVIEW:
                assert b"preview_token" in peer.receive()
        assert rig.ask(peer) == "answered"
        assert rig.memory() < 40 * MIB


def insertions(names, text=""):
    span = {"start": 0, "end": 0}
    changes = [{"file": name, "range": span, "replacement": text} for name in names]
    return "apply_refactor", {"changes": changes}


def assert_refactors_only(rig, allowed, *refused):
    """Each of `refused` is a request, and words of the reason."""
    peer, bystander = rig.join(), rig.join()
    # Each file is synced, which takes as long as the disk likes.
    peer.socket.settimeout(600)
    for request, words in refused:
        assert words in ask(peer, *request)["reason"]
    peer.write(framed(peer, *allowed))
    assert rig.ask(bystander) == "answered"
    for change in allowed[1]["changes"]:
        reply = json.loads(peer.receive())["payload"]
        assert reply == {"success": True, "file_path": change["file"]}


@pytest.mark.full
def test_the_files_of_one_refactoring(tmp_path):
    names = [str(number) for number in range(10_001)]
    for name in names:
        (tmp_path / name).touch()
    with Hivesync(tmp_path, program=OPTIMISED) as rig:
        refused = (insertions(names, "no"), "more than 10,000 files")
        assert_refactors_only(rig, insertions(names[1:], "yes"), refused)
    assert [(tmp_path / name).read_text() for name in names] == [""] + ["yes"] * 10_000


@pytest.mark.full
def test_the_bytes_of_one_refactoring(tmp_path):
    sizes = dict.fromkeys("abcd", 64 * MIB) | {"e": 1, "f": 64 * MIB + 1}
    for name, size in sizes.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    with Hivesync(tmp_path, program=OPTIMISED) as rig:
        assert_refactors_only(
            rig,
            insertions("abcd"),
            (insertions("f"), "is larger than 64 MiB"),
            (insertions("a", "x"), "would be larger than 64 MiB"),
            (insertions("abcde"), "256 MiB together"),
        )
    for name, size in sizes.items():
        assert (tmp_path / name).stat().st_size == size
        (tmp_path / name).unlink()


def test_a_flood_of_refused_refactorings_is_not_all_logged(tmp_path):
    with Hivesync(tmp_path, program=OPTIMISED) as rig:
        peer = rig.join()
        for _ in range(8):
            peer.write(framed(peer, *insertions(["missing"])) * 500)
            assert all(b"refactor_failed" in peer.receive() for _ in range(500))
    notices = sum("further lines like that are dropped" in line for line in rig.host.log)
    assert sum("changed 0 files" in line for line in rig.host.log) < 1500 * (notices + 1)
