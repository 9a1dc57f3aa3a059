"""plugwirec's command line, as its users meet it."""

import json
import shutil
from pathlib import Path

import pytest
from support import CODEHYDRA, COMPILER, execute, json_lines

NOTES = Path(__file__).with_name("notes")


def plugwirec(*arguments, **options):
    return execute(COMPILER, *arguments, **options)


def findings(source, *options, lines):
    done = plugwirec("validate", source, *options, "--format", "json", "-", input="\n".join(lines))
    found = [
        (each["line"], each["column"], each["pointer"], each["keyword"])
        for each in json_lines(done.stdout)
    ]
    assert done.returncode == bool(found), done.stderr
    return found


def test_every_fault_is_reported_with_its_place():
    lines = [
        '{"type":"save","path":"a"}',
        "",
        '{"é":0,"line":0,"tags":[1],"type":"save"}',
        '{"type":',
    ]
    assert findings(NOTES, "--from", "plugin", lines=lines) == [
        (3, 1, "", "required"),
        (3, 15, "/line", "minimum"),
        (3, 25, "/tags/0", "type"),
        (4, 9, "/type", "syntax"),
    ]


def test_a_tagged_union_reports_only_the_chosen_branch():
    lines = ['{"kind":"leaf","weight":0}', '{"kind":"bud"}', "{}"]
    assert findings(NOTES, "--type", "tree", lines=lines) == [
        (1, 25, "/weight", "exclusiveMinimum"),
        (2, 9, "/kind", "enum"),
        (3, 1, "", "required"),
    ]


def test_the_text_format_says_what_was_expected(tmp_path):
    (tmp_path / "ack.json").write_text('[\n  {"success": "yes\\u001b"}\n]')
    done = plugwirec("validate", CODEHYDRA, "--type", "command.reply", "ack.json", cwd=tmp_path)
    assert done.stdout == "ack.json:2:15: /0/success: expected one of true, false [enum]\n"
    assert (done.returncode, done.stderr) == (1, "0 valid, 1 invalid\n")


def test_unknown_is_not_invalid_unless_the_protocol_rejects_it(tmp_path):
    lines = ['{"type":"new"}', '{"type":"saved","id":1}', '{"TYPE":"ping"}']
    others = [(2, 9, "/type", "tag"), (3, 1, "", "required")]
    assert findings(NOTES, "--from", "plugin", lines=lines) == others
    strict = shutil.copytree(NOTES, tmp_path / "notes") / "protocol.json"
    strict.write_text(json.dumps(json.loads(strict.read_text()) | {"unknown_messages": "reject"}))
    assert findings(strict, "--from", "plugin", lines=lines) == [(1, 9, "/type", "tag"), *others]


def test_a_role_sends_replies_too():
    lines = ['[{"success":true}]', '["api:log",{}]', '[{"success":false}]', "[]"]
    assert findings(CODEHYDRA, "--from", "plugin", lines=lines) == [
        (3, 2, "/0", "required"),
        (4, 1, "", "minItems"),
    ]


def test_limits_are_refused_and_the_next_line_is_judged():
    lines = ["[[[]]]", '"' + "x" * 100 + '"', "1"]
    found = findings(
        CODEHYDRA, "--type", "auth", "--max-depth", "2", "--max-size", "50", lines=lines
    )
    assert [keyword for *_, keyword in found] == ["limit", "limit", "type"]


def test_a_value_of_several_lines_gets_a_hint():
    done = plugwirec("validate", NOTES, "-", input='{\n"type": "ping"\n}')
    assert done.returncode == 1 and "needs a .json file" in done.stderr


def test_nothing_judged_is_no_verdict():
    assert plugwirec("validate", NOTES, "-", input="\n \n").returncode == 3


def test_a_file_of_definitions_does_not_pass_every_value():
    done = plugwirec("validate", NOTES / "messages.json", "-", input="1")
    assert done.returncode == 2 and "pick a definition with --type" in done.stderr


def test_a_file_that_is_no_schema_does_not_pass_every_value(tmp_path):
    (tmp_path / "data.json").write_text('{"name": "notes"}')
    done = plugwirec("validate", tmp_path / "data.json", "-", input="1")
    assert done.returncode == 2 and "asserts nothing" in done.stderr


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [
        ("utf-8-sig", "\n"),
        ("utf-8", "\r\n"),
        ("utf-8", "\r"),
        ("utf-16", "\r\n"),
        ("utf-16-be", "\n"),
        ("utf-32", "\n"),
    ],
)
def test_files_as_people_save_them_give_the_same_results(tmp_path, encoding, line_end):
    def results(folder, encoding, line_end):
        shutil.copytree(NOTES, folder)
        (folder / "log.jsonl").write_text('{"type":"ping"}\n\n{"🔌":1,"type":"save","path":7}\n')
        for path in folder.iterdir():
            path.write_bytes(path.read_text().replace("\n", line_end).encode(encoding))
        commands = (
            ["validate", ".", "log.jsonl"],
            ["samples", "."],
            ["docs", "."],
            ["generate", ".", "-o", "out"],
        )
        outputs = [plugwirec(*command, cwd=folder).stdout for command in commands]
        return outputs + [path.read_bytes() for path in sorted((folder / "out").iterdir())]

    clean = results(tmp_path / "clean", "utf-8", "\n")
    assert clean[0].startswith("log.jsonl:3:29: /path")
    assert results(tmp_path / "saved", encoding, line_end) == clean


def test_characters_and_line_ends_survive_the_edges_of_reads(tmp_path):
    line = json.dumps({"type": "save", "path": "🔌é" * 3}, ensure_ascii=False)
    text = f"{line}\r\n" * 20_000 + '{"type":"save","path":7}'
    (tmp_path / "log.jsonl").write_bytes(text.encode("utf-16"))
    done = plugwirec("validate", NOTES, "log.jsonl", cwd=tmp_path)
    assert done.stdout.startswith("log.jsonl:20001:23: /path")
    assert done.stderr == "20000 valid, 1 invalid\n"


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("end", [b"\0", b"\x00\xdc"])
def test_broken_utf_16_gets_no_verdict(tmp_path, name, end):
    (tmp_path / name).write_bytes('{"type":"ping"}'.encode("utf-16") + end)
    done = plugwirec("validate", NOTES, name, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"{name}: error: cannot read it: it is neither UTF-8 nor UTF-16\n"


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        (
            '{"properties":\n {"a": {"not": []}}}',
            '2:16: error: "not" must be a schema: an object, true or false (at /properties/a/not)',
        ),
        ('{"$ref": "#/$defs/absent"}', '1:10: error: the reference "#/$defs/absent" leads nowhere'),
        ('{"$ref": "absent.json"}', "1:10: error: cannot read absent.json"),
        ('{"$ref": "https://example.org/s"}', "nothing is downloaded"),
        ('{"anyOf": [{"$ref": "#"}]}', "without descending into the value"),
        ('{"minLength": -1}', '"minLength" must be an integer'),
        ('{"required": "a"}', '"required" must be an array'),
        ('{"type": "text"}', '"type" must be null, boolean'),
        ('{"items": [{}]}', "prefixItems"),
        ('{"items": 1}', '"items" must be a schema'),
        ('{"$ref": "#/title", "title": "a"}', "a schema must be an object"),
        ('{"$ref": "#a"}', 'no schema has the anchor "a"'),
        ('{"if": {"not": {"$ref": "#"}}}', "without descending into the value"),
        ('{"multipleOf": 0}', "a number above 0"),
        ('{"patternProperties": {"(": {}}}', "1:24: error: the pattern"),
        ('{"$ref": "x:y", "$defs": {"a": {"$id": "x:y"}, "b": {"$id": "x:y"}}}', "several schemas"),
        ('{"$schema": "http://json-schema.org/draft-03/schema#"}', "is not draft 4, 6, 7"),
        ('{"type": "object",\n}', "1:18: error: JSON has no trailing commas"),
        ('{"items":' * 200, "nested deeper than the limit"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_schema_is_refused_with_its_place_and_no_output(tmp_path, schema, complaint):
    (tmp_path / "bad.json").write_text(schema)
    done = plugwirec("generate", "bad.json", "-o", "out", cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.startswith("bad.json:") and complaint in done.stderr
    assert not (tmp_path / "out").exists()


def test_schemas_that_multiply_are_cut_short(tmp_path):
    fans = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 10} for n in range(14)}
    (tmp_path / "fans.json").write_text(json.dumps({"$defs": fans | {"d14": {}}}))
    refused = plugwirec("docs", tmp_path / "fans.json")
    assert refused.returncode == 2 and "100000 schemas apply to one value" in refused.stderr

    nest = {"type": "null"}
    for _ in range(8):
        nest = {"type": "array", "minItems": 30, "items": nest}
    (tmp_path / "nest.json").write_text(json.dumps(nest))
    sampled = plugwirec("samples", tmp_path / "nest.json")
    assert sampled.returncode == 0 and "found no valid value" in sampled.stderr


def test_a_misspelt_keyword_gets_a_warning(tmp_path):
    (tmp_path / "s.json").write_text('{"type": "object", "requierd": ["a"], "x-mine": 1}')
    done = plugwirec("docs", "s.json", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("warning")) == (0, 1)
    assert '1:20: warning: "requierd"' in done.stderr and 'mean "required"?' in done.stderr


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"version": "one"}, "(at /version)"),
        (
            {"messages": {"a": {"from": "server", "schema": "save.json"}}},
            'one of "host", "plugin", "both"',
        ),
        (
            {"messages": {"a": {"from": "host", "schema": "save.json", "answered_by": ["b"]}}},
            'no message "b"',
        ),
        ({"types": {"save": "save.json"}}, 'the name "save" is taken'),
        ({"format": 3}, "this version reads 1 and 2 (at /format)"),
    ],
)
def test_a_bad_protocol_json_is_refused(tmp_path, change, complaint):
    manifest = shutil.copytree(NOTES, tmp_path / "notes") / "protocol.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    done = plugwirec("samples", manifest.parent)
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "usage:"),
        ("check .", 'no command "check"'),
        ("generate .", "needs -o DIR"),
        ("generate . -o /dev/null/x", "cannot write"),
        ("generate . -o /dev/null --prefix plw", "the runtime's"),
        ("generate . -o /dev/null --prefix a-b", "not a C identifier"),
        ("validate .", "needs a FILE"),
        ("validate . absent.json", "absent.json: error: cannot read it"),
        ("validate . .", "Is a directory"),
        ("validate . --type sav -", "it has: ping, save, saved"),
        ("validate . --from server -", "host or plugin"),
        ("validate . --type", "needs a value"),
        ("docs . --from host", "no option --from"),
        ("docs . --typ save", "no option --typ; did you mean --type?"),
        ("docs . --draft 5", "--draft takes 4, 6, 7"),
        ("docs . --ref-root here", "takes URL=DIR"),
        ("docs . --assert-formats=no", "takes no value"),
        ("docs absent", "cannot read it"),
    ],
)
def test_wrong_usage_exits_2(words, complaint):
    done = plugwirec(*words.split(), cwd=NOTES)
    assert done.returncode == 2 and complaint in done.stderr


def test_a_command_has_its_own_help():
    overview, own = plugwirec("--help").stdout, plugwirec("diff", "--help").stdout
    assert "\n  diff " in overview and "--against" not in overview
    assert "\n  --against " in own and "\n  --draft " in own and "--standalone" not in own


def test_samples_reach_every_member_branch_and_rule():
    samples = json_lines(plugwirec("samples", NOTES, "--type", "save").stdout)
    valid = [json.loads(each["text"]) for each in samples if each["valid"]]
    assert {name for each in valid for name in each} > set(
        json.loads((NOTES / "save.json").read_text())["properties"]
    )
    assert {each["outline"]["kind"] for each in valid if "outline" in each} == {"leaf", "fork"}
    assert {each["rule"] for each in samples if not each["valid"]} == {
        *(
            "type",
            "const",
            "enum",
            "required",
            "minimum",
            "exclusiveMinimum",
            "maxLength",
        ),
        *("pattern", "maxItems", "anyOf", "oneOf", "syntax"),
    }
