"""What a reader sees first, and which line of a transcript is blamed."""

import json
import re

import pytest
from mutants import mutate
from plugwire import spec
from plugwire.engine.transcript import ACTION, NOTE, RECEIVED, REPORT, SENT, Line, Transcript
from plugwire.engine.verdict import Broken
from plugwire.reports import html, layout, terminal
from support import PEERS, PLUGWIRE, RAW_PLUGIN, WITH_COMPILER, execute, judge

TALK = [
    (SENT, '421["ask", {"n": 1}]'),
    (RECEIVED, '431[{"ok": true}]'),
    (RECEIVED, '432[{"ok": true, "more": 1}]'),
    (REPORT, '{"event":"command","command":"editor.close"}'),
    (RECEIVED, '42["log"]'),
    (NOTE, "the testee exited with code 7"),
]


@pytest.mark.parametrize(
    ("expected", "received", "marked"),
    [
        ("a valid one", '[{"ok":true}]: it lacks much', TALK[1][1]),
        ("a valid one", '[{"ok":true,"more":1}]: it has more', TALK[2][1]),
        ("nothing is run", "editor.close is run", TALK[3][1]),
        ("it runs on", "the testee exited with code 7", TALK[5][1]),
        ('an answer to ["ask",{"n":1}]', "nothing for 6 s", TALK[0][1]),
        ("at most 5 polls a second", "10 in 219 ms", "(at this point X was broken)"),
    ],
)
def test_the_line_that_a_finding_quotes_is_marked_and_no_other(expected, received, marked):
    record = Transcript()
    for direction, text in [*[(RECEIVED, "2")] * 300, *TALK]:
        record.add(direction, text)
    Broken("X", expected, received).mark_in(record)
    assert [each.text for each in record.lines() if each.breaks] == [marked]
    assert sum(each.text == "(106 lines left out)" for each in record.lines()) == 1


def test_json_is_laid_out_with_its_spelling_even_where_it_is_cut():
    text = '42["a",{"b":[1.0,"\\u00e9, ]"],"c":{"d":"long enough to be broken up","e":{}}}]'
    assert layout.json(text, 34) == [
        *("42[", '  "a",', "  {", '    "b": [1.0, "\\u00e9, ]"],', '    "c": {'),
        *('      "d": "long enough to be broken up",', '      "e": {}', "    }", "  }", "]"),
    ]
    for whole in (text, "[" * 400, '{"a":]]}}{"b', 'GET /?a=["b"] and "more'):
        for length in range(0, len(whole), 3):
            shown = "".join(layout.json(whole[:length], 10))
            assert shown.replace(" ", "") == whole[:length].replace(" ", "")


def test_an_excerpt_keeps_the_mark_and_folds_the_driver():
    lines = [Line(0, REPORT, '{"hello":{}}'), *(Line(0, SENT, str(each)) for each in range(99))]
    lines[50:50] = [*[Line(0, ACTION, "{}")] * 9, Line(0, REPORT, '{"id":1,"ok":true}', None, "X")]
    shown = [each.text for each in layout.excerpt(lines)]
    assert shown[:5] == ["0", "1", "2", "3", "(37 lines left out)"] and shown[-1] == "98"
    assert shown[13:18] == ["(6 lines of the driver's)", "{}", "{}", "{}", '{"id":1,"ok":true}']


def test_each_broken_rule_is_told_once_and_first(tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text((PEERS / "raw_plugin.py").read_text())
    mutate([plugin], '"success": True', '"ok": True')
    cases = ["burst", "ack-id-zero", "void-command", "result-is-acked", "failure-is-acked"]
    verdict = judge(tmp_path, *(f"-k{each}" for each in cases), "--", *RAW_PLUGIN[:-1], plugin)
    assert verdict.output.count("SKIP ") == 1 and "3 cases skipped" in verdict.output

    merged = execute(*PLUGWIRE, "merge", tmp_path / "report.json", "--html", tmp_path / "page.html")
    for said in (verdict.output.partition("\n\n")[2], merged.stdout.lstrip()):
        assert re.match(r"Broken rules\n  FAIL  CH-ACK-SHAPE  2 cases\n( {8}.*\n)+\n", said)
        assert said.count("  rule      CH-ACK-SHAPE") == 1
        assert re.search(r'^> *\d+ ms   testee -> runner  43\d+\[\{"ok"', said, re.MULTILINE)
    page, stored = (tmp_path / "page.html").read_text(), (tmp_path / "report.json").read_text()
    head, _, rest = page.partition("<h2>Broken rules</h2>")
    assert str(plugin) in head and json.loads(stored)["date"][:10] in head
    assert rest.count("<article>") == 1 and rest.count("<details open>") == 1


def test_the_list_of_broken_rules_keeps_each_must_and_should():
    pages = ("mcp.md", "lsp.md", "longpoll.md", "wormhole.md")
    rules = {each.id: each for page in pages for each in spec.read_page(page)}
    for rule in rules.values():
        gist = terminal._gist(rule)
        assert re.findall("MUST|SHOULD", gist) == re.findall("MUST|SHOULD", rule.text)
        assert gist.endswith(".") and "See https" not in gist, rule.id
    assert terminal._gist(rules["LP-RETRY"]).endswith("for as long as it is active.")


def test_cases_that_each_lack_a_sample_of_their_own_message_are_told_as_one(tmp_path):
    harmful = {"from": "host", "payload": True, "harmful": True}
    members = {"format": 2, "name": "tool", "version": "1.0.0", "binding": "stdio"}
    members["roles"] = {"host": "editor", "plugin": "helper"}
    members["messages"] = dict.fromkeys(("wipe", "send"), harmful)
    (folder := tmp_path / "tool").mkdir()
    (folder / "protocol.json").write_text(json.dumps(members))
    verdict = judge(tmp_path, "-k", "takes-valid", "--", "cat", profile=folder, env=WITH_COMPILER)
    assert verdict.output.count("SKIP ") == 1
    assert re.search(r"2 cases skipped\n  needs a `NAME` in SAMPLES", verdict.output)
    execute(*PLUGWIRE, "merge", tmp_path / "report.json", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "tool helper: " in verdict.output and "<h1>tool helper: " in page
    assert "<dt>about</dt>" not in page


def test_a_rule_links_to_its_specification():
    assert html._rule_text('Send `<a>`. See https://example.invalid/#a"b') == (
        'Send <code>&lt;a&gt;</code>. <a href="https://example.invalid/#a&quot;b">'
        "See the specification.</a>"
    )
