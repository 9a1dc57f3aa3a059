"""Version 2 is covered, and its programs work with each other and with the real recordings."""

import json

import pytest
from plugwire import profiles, protocol
from plugwire.bindings.socketio.packets import Decoder, Kind
from plugwire.session.samples import probe_names
from support import (
    CLIENT_PROGRAM,
    CODEHYDRA,
    COMPILER,
    ROOT,
    SERVER_PROGRAM,
    Host,
    Program,
    assert_passes,
    execute,
    json_lines,
    judge,
    public_data,
)
from websocket import create_connection

PROFILE = "codehydra@2"
SCHEMAS = CODEHYDRA.with_name("v2")
EXAMPLES = ROOT / "examples" / "codehydra"
TESTEES = {
    "reference-plugin": ["--", CLIENT_PROGRAM, PROFILE],
    "reference-host": ["--role", "host", "--", SERVER_PROGRAM, PROFILE],
    "example-extension": ["--vscode", EXAMPLES / "vscode-extension-2"],
    "example-host": ["--role", "host", "--", "node", EXAMPLES / "node-host-2" / "main.js"],
}


@pytest.mark.parametrize(
    ("testee", "scale"),
    [
        pytest.param(testee, scale, marks=[pytest.mark.full] * (scale == 1 or "example" in testee))
        for testee in TESTEES
        for scale in (5, 1)
    ],
)
def test_our_own_programs_pass_strictly(tmp_path, testee, scale):
    options = ["--strict", "--no-skips", "--time-scale", scale]
    assert_passes(judge(tmp_path, *options, *TESTEES[testee], profile=PROFILE))


@pytest.mark.parametrize(
    ("testee", "cases"),
    [
        (
            "example-extension",
            "host-is-told notification-gives quick-pick input-box status-bar-follows "
            "exported-functions shutdown-closes",
        ),
        ("example-host", "requests-are-sent calls-reach"),
    ],
)
def test_the_examples_pass_a_case_of_each_part(tmp_path, testee, cases):
    patterns = [word for each in cases.split() for word in ("-k", each)]
    verdict = judge(tmp_path, "--strict", *patterns, *TESTEES[testee], profile=PROFILE)
    assert list(verdict.outcomes.values()) == ["passed"] * len(cases.split()), verdict.output


def test_every_case_and_requirement_of_version_1_is_kept():
    first, second = profiles.find("codehydra"), profiles.find(PROFILE)
    old, new = ({case.body.__code__ for case in each.cases()} for each in (first, second))
    assert old < new
    assert first.requirements.keys() < second.requirements.keys()


def test_a_relay_asks_for_nothing_destructive():
    probes = [probe_names(protocol.built_in("codehydra", 2), role) for role in ("host", "plugin")]
    assert probes == [["command"], ["api:workspace:getMetadata"]]


def test_the_gate_finds_one_break_and_what_goes_unanswered():
    done = execute(COMPILER, "diff", CODEHYDRA, SCHEMAS, "--format", "json")
    report = json.loads(done.stdout)
    assert (report["verdict"], done.returncode) == ("breaking", 0)
    (broken,) = (each for each in report["findings"] if each["kind"] != "note")
    assert broken["rule"] == "discovery-changed"
    messages = protocol.built_in("codehydra", 2).messages
    acked = {name for name, each in messages.items() if "reply" in each}
    noted = {each["subject"] for each in report["findings"] if each["kind"] == "note"}
    assert noted == acked - {"command"}


def test_the_references_work_together(tmp_path):
    with Host(SERVER_PROGRAM, PROFILE) as host:
        env = {"_CH_PLUGIN_PORT": str(host.port), "PLUGWIRE_WORKSPACE": str(tmp_path)}
        with Program(CLIENT_PROGRAM, PROFILE, env=env) as plugin:
            workspace = plugin.expect(event="connected")["workspace"]

            def call(function, *args):
                return plugin.begin(
                    "call_api", function=f"codehydra.workspace.{function}", args=args
                )

            call("setMetadata", "title", "é")
            assert plugin.expect(id=call("getMetadata"))["result"]["data"] == {"title": "é"}

            restart, result = call("restartAgentServer"), {"success": True, "data": 4096}
            number = host.expect(event="api_call")["call"]
            assert host.act("answer_call", workspace=workspace, call=number, result=result)["ok"]
            assert plugin.expect(id=restart)["result"] == result

            asking = host.begin(
                "send_request", workspace=workspace, name="ui:showInputBox", request={}
            )
            plugin.act(
                "answer_prompt", prompt=plugin.expect(event="prompt")["prompt"], answer="Ada"
            )
            assert host.expect(id=asking)["result"]["data"] == {"value": "Ada"}

            ended = host.act("send_request", workspace=workspace, name="shutdown")
            assert (ended["result"], plugin.wait()) == ({"success": True}, 0)


def capture(program):
    """Each packet with its connection and direction. The other side of a capture is a mock."""
    path = public_data(
        f"captures/codehydra-head-{program}.jsonl",
        "recordings of stefanhoelzl/codehydra at 84cd5784",
    )
    decoders = {}
    for line in json_lines(path.read_text()):
        if line.get("op") in (1, 2) and line.get("text") != "42[oops":
            message = line["text"] if line["op"] == 1 else bytes.fromhex(line["hex"])
            place = line["conn"], line["dir"]
            if packet := decoders.setdefault(place, Decoder()).take(message):
                yield *place, packet


def real_payloads(program, direction):
    """By the name of their schema."""
    asked = {}
    for connection, way, packet in capture(program):
        if packet.kind is Kind.EVENT and way != direction:
            asked[connection, packet.id] = packet.payload[0]
        elif packet.kind is Kind.EVENT:
            yield packet.payload[0], packet.payload
        elif packet.kind is Kind.ACK and way == direction:
            yield f"{asked[connection, packet.id]}.reply", packet.payload
        elif packet.kind is Kind.CONNECT and way == direction == "c2s":
            yield "auth", packet.payload


def invalid_among(payloads):
    """By the verdicts of the oracle and of plugwirec, which must agree."""
    schemas = protocol.built_in("codehydra", 2).schemas
    invalid = []
    for name in dict(payloads):
        values = [payload for each, payload in payloads if each == name]
        done = execute(
            COMPILER,
            "validate",
            SCHEMAS,
            "--type",
            name,
            "--format",
            "json",
            "-",
            input="\n".join(map(json.dumps, values)),
        )
        refused = [at for at, value in enumerate(values, 1) if schemas[name].fault(value)]
        assert sorted({each["line"] for each in json_lines(done.stdout)}) == refused
        assert done.returncode == bool(refused)
        invalid += [values[at - 1] for at in refused]
    return invalid


def test_the_real_plugin_sent_one_invalid_event():
    payloads = list(real_payloads("client", "c2s"))
    assert len(dict(payloads)) == 14
    assert invalid_among(payloads) == [["api:workspace:getStatus"]]


def test_all_that_the_real_host_sent_is_valid():
    # The recording's stub stood for the application, and made up the data of these acks.
    payloads = [each for each in real_payloads("server", "s2c") if '"stub"' not in json.dumps(each)]
    assert set(dict(payloads)) == {"config", "command", "api:workspace:setMetadata.reply"}
    assert invalid_among(payloads) == []


def test_the_reference_host_takes_the_real_plugins_events():
    sent = [packet for number, way, packet in capture("client") if (number, way) == (1, "c2s")]
    events = [packet for packet in sent if packet.kind is Kind.EVENT]
    with Host(SERVER_PROGRAM, PROFILE) as host:
        link = create_connection(f"ws://127.0.0.1:{host.port}/socket.io/?EIO=4&transport=websocket")
        for packet in (sent[0], *events):
            link.send(packet.text)
        for name, *request in (packet.payload for packet in events):
            if request and "Metadata" not in name:
                host.expect(event="api_call", name=name, request=request[0])
        assert [link.recv() for _ in range(6)][3:] == [
            '430[{"success":false,"error":"Invalid call at /1: the argument is missing"}]',
            '432[{"success":true,"data":{}}]',
            '433[{"success":true}]',
        ]
        link.close()
