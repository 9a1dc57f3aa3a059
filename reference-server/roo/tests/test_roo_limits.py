"""The problems list from just below and just above its limits, and many starts at once."""

import json
import subprocess

import pytest
from load_rigs import MIB, OPTIMISED, Roo
from support import SERVER_PROGRAM, TIMEOUT, json_lines


def found(peer, count):
    finding = {"errorCode": "E", "description": "", "severity": "info", "confidenceScore": 1}
    return {"result": [finding | {"extensionId": peer.name}] * count}


def analyze(rig, names, reply, size=0):
    """Each target gets that reply from the only extension, filled up with blanks to `size`."""
    peer = rig.peers[0]
    for name in names:
        target = {"targetType": "generic_text", "content": "", "filePath": str(name)}
        action = rig.host.begin("analyze", target=target)
        text = json.dumps({"jsonrpc": "2.0", "id": peer.receive()["id"], **reply})
        peer.write(peer.frame(text.ljust(size).encode()))
        assert rig.host.expect(id=action)["detectors"][0]["outcome"] != "stopped"


def listed(rig):
    """The targets that have a problem, oldest first."""
    paths = (each["error"]["filePath"] for each in rig.host.act("list_problems")["findings"])
    return [int(path.rpartition("/")[2]) for path in dict.fromkeys(paths)]


@pytest.mark.full
@pytest.mark.parametrize(
    ("targets", "findings", "size"),
    [(4096, 1, 0), (10, 10_000, 0), (8, 1, 8 * MIB)],
    ids=["targets", "findings", "bytes"],
)
def test_past_a_limit_only_the_oldest_target_leaves_the_list(targets, findings, size, tmp_path):
    with Roo(tmp_path, program=OPTIMISED, peers=1) as rig:
        analyze(rig, range(targets), found(rig.peers[0], findings), size)
        assert listed(rig) == list(range(targets))
        analyze(rig, [targets], found(rig.peers[0], 1))
        assert listed(rig) == list(range(1, targets + 1))


@pytest.mark.full
def test_the_messages_of_failures_count_as_well(tmp_path):
    with Roo(tmp_path, program=OPTIMISED, peers=1) as rig:
        failure = {"error": {"code": -32000, "message": "x" * 8 * MIB}}
        analyze(rig, [0], found(rig.peers[0], 1))
        analyze(rig, range(1, 8), failure)
        assert listed(rig) == [0]
        analyze(rig, [8], failure)
        assert listed(rig) == []


def test_the_host_reads_on_while_many_extensions_start(tmp_path):
    """The action is there from the first moment, so it must overtake most of the starts."""
    manifest = {
        "version": "1.0.0",
        "publisher": "tests",
        "engines": {"rooCode": "^1.0.0"},
        "command": ["sh", "-c", ": >started; exec cat >/dev/null"],
        "activationEvents": ["onStartup"],
    }
    for number in range(30):
        home = tmp_path / "extensions" / f"e{number}"
        home.mkdir(parents=True)
        (home / "package.json").write_text(json.dumps(manifest | {"name": home.name}))
    (tmp_path / "actions").write_text('{"id":1,"action":"shutdown"}\n')
    options = ["--extensions", "extensions", "--home", "home", "--no-sandbox"]
    with (tmp_path / "actions").open() as actions:
        printed = subprocess.check_output(
            [SERVER_PROGRAM, "roo", *options],
            stdin=actions,
            cwd=tmp_path,
            text=True,
            timeout=TIMEOUT,
        )
    assert sum(line.get("reason") == "deactivated" for line in json_lines(printed)) == 30
    assert len(list(tmp_path.glob("extensions/*/started"))) < 5
