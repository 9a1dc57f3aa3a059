"""What the real Wormhole extension sent and took is read by the schemas and the C programs."""

import json

import pytest
from plugwire import protocol
from support import COMPILER, ROOT, Host, execute, json_lines, public_data
from wormhole_support import SERVER, Link

ORIGIN = "recordings of the extension of dandavison/wormhole at 6287589 and bbeccbb"
SCHEMAS = ROOT / "schemas" / "wormhole" / "v1"

COMMON = ["repo:feat/x", "my proj", "café"]
PROJECTS = {
    "seed": [*COMMON, "a#b", "a?b", "100%", "C:\\p\\win"],
    # This one encodes neither # nor ?, so both of those folders poll the project "a".
    "head": [*COMMON, "a", "100%", "C:/p/win"],
}
each_capture = pytest.mark.parametrize("commit", PROJECTS)


def sent(commit, direction):
    lines = json_lines(public_data(f"captures/wormhole-{commit}-client.jsonl", ORIGIN).read_text())
    return [line["http"] for line in lines if line.get("dir") == direction and "http" in line]


@each_capture
def test_the_reference_host_reads_every_real_request(commit):
    projects = []
    with Host(*SERVER, env={"PLUGWIRE_TIME_SCALE": "3000"}) as host, Link(host.port) as link:
        for request in sent(commit, "c2s"):
            status, body = link.ask(request.encode())
            if request.startswith("GET"):
                assert (status, body) == (200, [])
                who = host.expect(event="connected", role="editor")
                host.expect(event="disconnected", project=who["project"])
                projects.append(who["project"])
            else:
                assert status == 404
    assert list(dict.fromkeys(projects)) == PROJECTS[commit]


@each_capture
def test_the_oracle_and_plugwirec_agree_on_every_message(commit):
    """The host in the captures is a mock, which left `jsonrpc` out of one message on purpose."""
    bodies = [each.partition("\r\n\r\n")[2] for each in sent(commit, "s2c")]
    messages = [each for body in bodies if body.startswith("[") for each in json.loads(body)]
    valid = ["jsonrpc" in each for each in messages]
    assert len(messages) > 5 and valid.count(False) == 1
    schemas = protocol.Protocol(SCHEMAS).schemas
    for each, is_valid in zip(messages, valid, strict=True):
        schema = schemas.get(each["method"], schemas["notification"])
        assert (schema.fault(each) is None) == is_valid
    options = ["--from", "host", "--format", "json", "-"]
    done = execute(
        COMPILER, "validate", SCHEMAS, *options, input="\n".join(map(json.dumps, messages))
    )
    assert [fault["line"] for fault in json_lines(done.stdout)] == [valid.index(False) + 1]
