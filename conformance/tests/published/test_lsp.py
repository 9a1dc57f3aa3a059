"""The profile lsp, as its users call it."""

import json
import shutil
import sys
import sysconfig

import pytest
from mutants import mutant_of
from plugwire import profiles
from plugwire.profiles.lsp.text import Text, as_range
from plugwire.session.monitor import Monitor
from support import PLUGWIRE, ROOT, WITH_COMPILER, assert_passes, execute, judge

SERVER = ROOT / "examples" / "lsp" / "python-server"
SAMPLE = ["--file", SERVER / "sample.txt"]
PYTHON = 'import os\n\n\ndef greet(name):\n    return "Hello " + name\n\n\ngreet(os.sep)\n'
full = pytest.mark.full


def server(folder=SERVER):
    return [sys.executable, "-S", folder / "server.py"]


def lsp(folder, *words, **options):
    return judge(folder, *words, profile="lsp", env=WITH_COMPILER, **options)


def pylsp(folder, *words):
    (folder / "sample.py").write_text(PYTHON)
    program = shutil.which("pylsp", path=sysconfig.get_path("scripts"))
    return lsp(folder, "--file", folder / "sample.py", *words, "--", program)


def test_a_real_server_gets_its_verdict(tmp_path):
    verdict = pylsp(tmp_path, "-kcolumns-count-utf-16")
    assert (verdict.code, verdict.broken) == (1, {"LSP-ENCODING"}), verdict.output


@full
def test_a_real_server_has_just_its_known_faults(tmp_path):
    known = ("VALID", "ENCODING", "CAPABILITIES", "UNINITIALIZED", "EXIT", "BAD-MESSAGE")
    verdict = pylsp(tmp_path)
    assert verdict.broken == {f"LSP-{each}" for each in known}
    # This SHOULD is broken in a case that a MUST has failed.
    assert "  WARN  LSP-CAPABILITIES" in verdict.output and "  FAIL  LSP-VALID" in verdict.output


@full
def test_rules_about_a_feature_that_it_lacks_are_not_counted_as_checked(tmp_path):
    plain = mutant_of(SERVER, tmp_path, '"semanticTokensProvider":', '"experimental":')
    verdict = lsp(tmp_path, *SAMPLE, "--", *server(plain))
    assert verdict.report["requirements"]["unchecked"] == ["LSP-TOKENS", "LSP-DELTA"]
    assert "not offered: semantic tokens\n      LSP-TOKENS" in verdict.output
    merged = execute(*PLUGWIRE, "merge", tmp_path / "report.json")
    assert "not offered: semantic tokens\n      LSP-TOKENS" in merged.stdout


@full
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_example_passes_strictly(tmp_path, saved):
    sample = tmp_path / "my notes é.txt"
    text = (SERVER / "sample.txt").read_text()
    sample.write_text(text, saved, newline="\n" if saved == "utf-8" else "\r\n")
    assert_passes(lsp(tmp_path, "--strict", "--file", sample, "--", *server()))


@full
def test_a_server_that_lags_behind_its_edits_is_not_blamed(tmp_path):
    old = "        document = self.documents.get(uri) or"
    lagging = (
        "        now = __import__('time').monotonic()\n"
        "        text = getattr(self.documents.get(uri), 'text', '')\n"
        "        if getattr(self, 'seen', ('',))[0] != text:\n"
        "            self.seen = (text, now, getattr(self, 'seen', (text,))[0])\n"
        "        late = now < self.seen[1] + 0.05 and Document(self.seen[2], self.encoding)\n"
        "        document = late or self.documents.get(uri) or"
    )
    copy = mutant_of(SERVER, tmp_path, old, lagging)
    verdict = lsp(tmp_path, *SAMPLE, "-kline-ends", "-kcolumns", "-kedits-", "--", *server(copy))
    assert verdict.broken == set(), verdict.output


@full
def test_without_a_sample_there_is_no_verdict(tmp_path):
    verdict = lsp(tmp_path, "-kfeatures-work", "--", *server())
    assert verdict.code == 3 and "--file" in verdict.output


@full
@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--file", "missing.py"], "is not a file"),
        (["--file", "binary.py"], "binary.py"),
        (["--file", "long.py"], "1 MiB"),
        (["--file", "empty.py"], "empty.py is empty"),
        (["--role", "client"], "no cases for a client"),
        (["--init-options", "{"], "not a JSON object"),
    ],
)
def test_wrong_usage_is_named(tmp_path, words, said):
    (tmp_path / "binary.py").write_bytes(b"a = '\xff\xfe\xfd'\n")
    (tmp_path / "empty.py").write_text("\n")
    (tmp_path / "long.py").write_text("a\n" * 600_000)
    done = execute(*PLUGWIRE, "test", "lsp", *words, "--", "x", cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr, done.stdout + done.stderr


@full
def test_listing_the_cases_of_a_client_says_that_there_are_none():
    done = execute(*PLUGWIRE, "list", "lsp", "--role", "client")
    assert done.returncode == 2 and "no cases for a client" in done.stderr


@full
def test_the_fuzzer_tells_a_crash_from_the_exit_code_that_is_asked_for(tmp_path):
    options = [
        *SAMPLE,
        "--rounds",
        "12",
        "--seed",
        "1",
        "--shrink-seconds",
        "1",
        "--save",
        tmp_path,
    ]
    assert lsp(tmp_path, *options, "--", *server(), command="fuzz").code == 0
    crashing = mutant_of(SERVER, tmp_path, "except MISTAKES:", "except ZeroDivisionError:")
    verdict = lsp(tmp_path, *options, "--", *server(crashing), command="fuzz")
    assert verdict.code == 1 and "exited with code 1" in verdict.output


@full
def test_a_recorded_run_is_judged_alike(tmp_path):
    faulty = mutant_of(SERVER, tmp_path, "for each in uses]", "for each in uses * 2]")
    recording = tmp_path / "session.jsonl"
    relay = [*PLUGWIRE, "record", "lsp", "-o", recording, "--", *server(faulty)]
    assert lsp(tmp_path, *SAMPLE, "-kfeatures-work", "--", *relay).broken == {"LSP-EDITS"}
    verdict = lsp(tmp_path, recording, command="check")
    assert {each["requirement"] for each in verdict.report["findings"]} == {"LSP-EDITS"}


@full
def test_silence_after_empty_params_leaves_the_other_rules_checked(tmp_path):
    old = 'send(id=message["id"], error={"code": -32602, "message": "the params are invalid"})'
    silent = server(mutant_of(SERVER, tmp_path, old, "pass"))
    verdict = lsp(tmp_path, *SAMPLE, "--time-scale", "10", "-kodd-requests", "--", *silent)
    assert verdict.broken == {"LSP-INVALID-PARAMS"}
    assert {"LSP-DOLLAR", "LSP-HEADERS"} <= {*verdict.report["requirements"]["checked"]}


@full
def test_the_mock_takes_documents_and_exits_as_it_should(tmp_path):
    cases = ("-kstarts-", "-kexit-", "-kfeatures-work", "-kline-ends")
    verdict = lsp(tmp_path, *SAMPLE, *cases, "--", *PLUGWIRE, "mock", "lsp")
    assert verdict.broken <= {"LSP-IN-DOCUMENT"}, verdict.output
    assert set(verdict.outcomes.values()) <= {"passed", "warned"}


URI = "file:///a"
AT = {"textDocument": {"uri": URI}, "position": {"line": 0, "character": 1}}
ITEM = {"uri": URI, "languageId": "a", "version": 1, "text": "one\ntwo"}
OPEN = ("host", {"method": "textDocument/didOpen", "params": {"textDocument": ITEM}})
HOVER = {"registrations": [{"id": "1", "method": "textDocument/hover"}]}


def exchange(method, params, result, *between):
    asking = {"id": 9, "method": f"textDocument/{method}", "params": params}
    return [OPEN, ("host", asking), *between, ("plugin", {"id": 9, "result": result})]


def edits(*spans):
    return {"changes": {URI: [{"range": as_range(*each), "newText": "x"} for each in spans]}}


def renaming(*spans):
    return exchange("rename", AT | {"newName": "x"}, edits(*spans))


def working(*kinds):
    reports = ({"token": 1, "value": {"kind": each, "title": "a"}} for each in kinds)
    sent = (("plugin", {"method": "$/progress", "params": each}) for each in reports)
    return exchange("rename", AT | {"newName": "x", "workDoneToken": 1}, None, *sent)


FOLD = ("foldingRange", {"textDocument": {"uri": URI}}, [{"startLine": 0, "endLine": 2}])
CHANGE = {"textDocument": {"uri": URI, "version": 2}, "contentChanges": [{"text": "a"}]}


@pytest.mark.parametrize(
    ("messages", "broken"),
    [
        (renaming(((0, 1), (0, 2)), ((0, 1), (0, 1)), ((0, 2), (0, 3)), ((0, 1), (0, 1))), []),
        (renaming(((0, 0), (0, 99)), ((0, 50), (1, 1))), []),
        (renaming(((0, 0), (2**31 - 1, 0))), []),
        (renaming(((0, 0), (1, 1)), ((1, 0), (1, 0))), ["LSP-EDITS"]),
        (exchange(*FOLD), ["LSP-FOLDING"]),
        (exchange(*FOLD, ("host", {"method": "textDocument/didChange", "params": CHANGE})), []),
        (exchange("hover", AT, None), ["LSP-CAPABILITIES"]),
        (
            [
                ("plugin", {"id": 1, "method": "client/registerCapability", "params": HOVER}),
                *exchange("hover", AT, None),
            ],
            [],
        ),
        ([("host", {"id": 2, "method": "shutdown"}), OPEN], ["LSP-CLIENT-ORDER"]),
        (working("begin", "report", "end"), []),
        (working("report", "end"), ["LSP-PROGRESS"]),
        (working("end"), ["LSP-PROGRESS-TOKEN"]),
    ],
    ids=[
        *("touching", "beyond-a-line", "to-the-end", "insert-inside", "fold", "fold-of-old-text"),
        *("undeclared", "registered", "after-shutdown"),
        *("progress", "report-without-begin", "end-without-begin"),
    ],
)
def test_the_watcher(messages, broken):
    protocol = profiles.find("lsp").protocol
    client = {"textDocument": {"hover": {"dynamicRegistration": True}}}
    start = {"processId": None, "rootUri": None, "capabilities": client}
    offers = {"renameProvider": True, "foldingRangeProvider": True}
    opening = [
        ("host", {"id": 1, "method": "initialize", "params": start}),
        ("plugin", {"id": 1, "result": {"capabilities": offers}}),
        ("host", {"method": "initialized", "params": {}}),
    ]
    monitor, found = Monitor(protocol), []
    for sender, value in json.loads(json.dumps([*opening, *messages])):
        found += monitor.take(protocol.envelope.read(sender, {"jsonrpc": "2.0"} | value), 0)
    assert [each.rule for each in found] == broken


def test_an_invalid_initialize_is_one_finding():
    protocol = profiles.find("lsp").protocol
    client = {"workspace": {"configuration": True}, "general": {"positionEncodings": 7}}
    settings = {"id": 1, "method": "workspace/configuration", "params": {"items": []}}
    monitor, found = Monitor(protocol), []
    for sender, value in [
        ("host", {"id": 1, "method": "initialize", "params": {"capabilities": client}}),
        ("plugin", {"id": 1, "result": {"capabilities": {}}}),
        ("host", {"method": "initialized", "params": {}}),
        ("plugin", settings),
        OPEN,
    ]:
        found += monitor.take(protocol.envelope.read(sender, {"jsonrpc": "2.0"} | value), 0)
    assert [each.rule for each in found] == ["LSP-VALID"]


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
def test_an_edit_is_placed_in_its_encoding(encoding, column):
    change = {"range": as_range((1, column), (1, 99)), "text": "!"}
    assert Text("a\r\né😀xyz\rb", encoding).changed(change).content == "a\r\né😀x!\rb"
