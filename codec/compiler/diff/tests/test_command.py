"""The command line, its reports, and exceptions."""

import json
import re

import pytest
from support import COMPILER, ROOT, execute

from .harness import INTEGER, STRING, gate, message, record, write_protocol


@pytest.fixture
def run(tmp_path):
    return lambda *arguments: execute(COMPILER, "diff", *arguments, cwd=tmp_path)


def write_pair(folder, old, new):
    for name, schema in (("old", old), ("new", new)):
        (folder / f"{name}.json").write_text(json.dumps(schema, indent=2))
    return folder / "old.json", folder / "new.json"


def write_break(folder, version="1.0.0"):
    """The member `a` is now required, and `b` an integer."""
    write_protocol(
        folder / "old", message("save", "plugin", record(a=STRING, b=True)), version=version
    )
    write_protocol(
        folder / "new", message("save", "plugin", record({"a": STRING}, b=INTEGER)), version=version
    )


def write_exceptions(folder, *exceptions):
    (folder / "accept.json").write_text(json.dumps({"format": 1, "exceptions": exceptions}))


def test_directions_and_strictness(tmp_path):
    files = write_pair(tmp_path, record(a=STRING), record(a=STRING, b=STRING))
    assert gate(*files).report["findings"] == []
    assert gate(*files, "--strict", "--direction=forward").code == 0
    assert gate(*files, "--strict", "--direction=backward").findings[0]["witness"] == {"b": None}


def test_definitions_are_compared_by_name(tmp_path):
    old = {"$defs": {"id": STRING, "same": STRING, "gone": STRING}}
    files = write_pair(tmp_path, old, {"definitions": {"id": INTEGER, "same": STRING}})
    outcome = gate(*files)
    assert outcome.places == ["definition-lost gone", "type-refused id", "type-refused id"]
    assert gate(*files, "--type=same").code == 0
    assert gate(*files, "--strict").code == gate(*files, "--strict", "--type=id").code == 1


def test_strictly_a_root_that_asserts_something_is_compared_alone(tmp_path):
    files = write_pair(
        tmp_path, *(record(a=STRING) | {"$defs": {"id": s}} for s in (STRING, False))
    )
    assert (gate(*files).code, gate(*files, "--strict").code) == (1, 0)


@pytest.mark.parametrize(
    ("old", "new", "flags"),
    [
        ({"fields": {"a": "string"}}, {"fields": {}}, []),
        ({"fields": {"a": "string"}}, {"fields": {}}, ["--strict"]),
        ({"title": "A", "$defs": {"a": {}}}, {"title": "B"}, []),
    ],
)
def test_what_asserts_nothing_is_not_called_compatible(tmp_path, run, old, new, flags):
    done = run(*write_pair(tmp_path, old, new), *flags)
    assert (done.returncode, done.stdout) == (2, "") and "asserts nothing" in done.stderr


def test_folders_of_plain_schemas_are_compared_file_by_file(tmp_path, run):
    for side, name in (("old", STRING), ("new", INTEGER)):
        files = {
            "common/name.json": name,
            "user.json": record(id={"$ref": "common/name.json"}),
            "same.json": record(far={"$ref": "https://example.org/elsewhere.json"}),
            f"only-{side}.json": STRING,
            "package.json": {"type": "module", "version": side},
        }
        (tmp_path / side / "common").mkdir(parents=True)
        for path, schema in files.items():
            (tmp_path / side / path).write_text(json.dumps(schema))
    sources = gate("old", "new", cwd=tmp_path).report["sources"]
    breaking = {each["source"] for each in sources if each["verdict"] == "breaking"}
    assert breaking == {"new/common/name.json", "new/user.json", "new/only-old.json"}
    done = run("old", "new")
    assert "new: 1 schema is unchanged" in done.stdout
    assert "new/package.json is not compared" in done.stderr


def test_a_witness_has_examples_for_the_strings_that_do_not_matter(tmp_path):
    members = {"a": STRING | {"format": "date"}, "b": STRING | {"examples": ["x.c"]}}
    old = record(members | {"c": members["b"]})
    new = record(members | {"c": STRING | {"minLength": 1}})
    (finding,) = gate(*write_pair(tmp_path, old, new)).findings
    assert finding["witness"] == {"a": "2024-02-29", "b": "x.c", "c": ""}


def test_drafts_and_formats_are_compared_by_meaning(tmp_path):
    old = {"$schema": "http://json-schema.org/draft-04/schema#", "format": "date-time"}
    old |= {"minimum": 0, "exclusiveMinimum": True, "items": [STRING], "additionalItems": False}
    new = {"exclusiveMinimum": 0, "prefixItems": [STRING], "maxItems": 1, "format": "date"}
    files = write_pair(tmp_path, old, new)
    assert gate(*files, "--ignore-formats").code == gate(*files, "--strict").code == 0
    assert gate(*files).rules == ["pattern-refused"] * 2
    assert gate(*files, "--strict", "--assert-formats").rules == ["pattern-refused"] * 2


@pytest.mark.parametrize(
    ("old", "new", "flags", "reason"),
    [
        (
            record(a=STRING),
            record(a=STRING | {"pattern": "^"}),
            ["--budget=9"],
            "budget of 9 steps",
        ),
        (STRING, {"maxLength": 10**9}, [], "too large"),
        ({"type": "array"}, {"maxItems": 10**9}, [], "too large"),
    ],
)
def test_what_is_not_proved_is_undecided(tmp_path, old, new, flags, reason):
    outcome = gate(*write_pair(tmp_path, old, new), "--direction=backward", *flags)
    assert (outcome.code, outcome.verdict) == (3, "undecided")
    assert reason in outcome.findings[0]["reason"] and outcome.findings[0]["line"] == 1


def test_a_break_outranks_what_is_undecided(tmp_path):
    outcome = gate(*write_pair(tmp_path, STRING, {"maxLength": 10**9}))
    assert (outcome.code, outcome.verdict) == (1, "breaking") and "undecided" in outcome.rules


def test_the_manual_has_every_rule():
    table = (ROOT / "codec" / "compiler" / "diff" / "rules" / "findings.c").read_text()
    rules = re.findall(r'\{"([a-z-]+)", KIND_([A-Z]+)', table)
    page = (ROOT / "docs/reference/gate-rules.md").read_text()
    assert len(rules) > 20
    assert [id for id, kind in rules if f"| `{id}` | {kind.lower()} |" not in page] == []


def test_a_finding_points_at_the_keyword_in_both_versions(tmp_path):
    files = write_pair(tmp_path, record(n={"maximum": 9}), record(x=True, n={"maximum": 5}))
    (finding,) = gate(*files).findings
    for path, line in zip(files, (finding["old_line"], finding["line"]), strict=True):
        assert '"maximum"' in path.read_text().split("\n")[line - 1]


def test_a_schemas_text_stays_text_in_every_form(tmp_path, run):
    name = "a`b\n::error::%0A\x1b[2J ```<b>,"
    write_pair(tmp_path, record(x=STRING), record({name: STRING}, x=STRING))
    text, github, markdown = (
        run("old.json", "new.json", "--direction=backward", "--format", form).stdout
        for form in ("text", "github", "markdown")
    )
    assert "\x1b" not in text + github + markdown and "\n::error" not in text + markdown
    annotation, _ = github.splitlines()
    assert re.fullmatch(
        r"::error file=new.json,line=\d+,col=\d+,title=[^:,]+::refused .*", annotation
    )
    assert "%250A" in annotation
    assert "```` the root, at /a`b" in markdown
    assert len(re.findall(r"^ *```", markdown, re.MULTILINE)) == 2


def test_one_change_in_many_messages_is_shown_once(tmp_path, run):
    for name, payload in (("old", record(a=STRING)), ("new", record({"a": STRING}))):
        write_protocol(
            tmp_path / name, message("one", "host", payload) | message("two", "host", payload)
        )
    report = run("old", "new").stdout
    assert report.count("breaking: one") == report.count("witness") == 1
    assert "also in   two" in report
    assert run("old", "new", "--format=github").stdout.count("::error") == 2


REQUIRED = {"base": "1.0", "rule": "member-required", "subject": "save", "reason": "All send it."}
TYPED = REQUIRED | {"rule": "type-refused", "pointer": "/payload/b"}


@pytest.mark.parametrize(
    ("version", "exceptions", "standing", "notes"),
    [
        ("1.0.0", [REQUIRED], ["type-refused"], []),
        ("1.0.0", [REQUIRED, TYPED], [], []),
        ("1.0.0", [REQUIRED, TYPED | {"pointer": "/b"}], ["type-refused"], ["exception-unused"]),
        ("1.0.0", [REQUIRED, TYPED | {"protocol": "other"}], ["type-refused"], []),
        ("1.1.0", [REQUIRED, TYPED], ["member-required", "type-refused"], []),
    ],
)
def test_an_exception_covers_its_finding_and_version(
    tmp_path, version, exceptions, standing, notes
):
    write_break(tmp_path, version)
    write_exceptions(tmp_path, *exceptions)
    outcome = gate("old", "new", "--accept=accept.json", cwd=tmp_path)
    assert sorted(each["rule"] for each in outcome.findings if "accepted" not in each) == standing
    assert (outcome.code, outcome.verdict, outcome.notes) == (bool(standing), "breaking", notes)


def test_accepting_a_required_member_does_not_hide_a_loss(tmp_path):
    write_protocol(tmp_path / "old", message("save", "plugin", record(gone=STRING)))
    write_protocol(tmp_path / "new", message("save", "plugin", record({"a": STRING})))
    write_exceptions(tmp_path, REQUIRED)
    outcome = gate("old", "new", "--accept=accept.json", cwd=tmp_path)
    assert (outcome.code, outcome.rules) == (1, ["member-removed", "member-required"])


def test_the_printed_exception_accepts_what_is_undecided_until_the_old_file_changes(tmp_path, run):
    arguments = ["old.json", "new.json", "--direction=backward", "--accept=accept.json"]
    write_pair(tmp_path, STRING, {"maxLength": 10**9})
    offered = json.loads(run(*arguments[:3]).stdout.splitlines()[-1])
    write_exceptions(tmp_path, offered | {"reason": "No message is that long."})
    assert run(*arguments).returncode == 0
    write_pair(tmp_path, STRING | {"minLength": 1}, {"maxLength": 10**9})
    assert run(*arguments).returncode == 3


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"reason": " "}, "needs a reason"),
        ({"rule": "member-needed"}, 'no rule "member-needed"'),
        ({"base": "soon"}, "/exceptions/0/base"),
        ({"pionter": "/a"}, '"pionter" is not allowed'),
    ],
)
def test_a_faulty_exception_is_refused(tmp_path, run, change, complaint):
    write_break(tmp_path)
    write_exceptions(tmp_path, REQUIRED | change)
    done = run("old", "new", "--accept=accept.json")
    assert done.returncode == 2 and "accept.json:1:" in done.stderr and complaint in done.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("old", "takes OLD and NEW"),
        ("old new.json", "cannot be compared"),
        ("old nowhere", "nowhere"),
        ("old new --upgrade=soon", "--upgrade takes"),
        ("old new --direction=forward", "--direction is for schema files"),
        ("old.json new.json --upgrade=any", "--upgrade is for protocol folders"),
        ("old new --type=svae", 'no type "svae"'),
        ("old new --format=xml", "--format takes"),
        ("old new --budget=0", "--budget takes"),
    ],
)
def test_wrong_usage_exits_2(tmp_path, run, arguments, complaint):
    write_break(tmp_path)
    write_pair(tmp_path, STRING, STRING)
    done = run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr


def test_text_cannot_reorder_a_line_or_command_a_ci_service(tmp_path):
    (tmp_path / "old.json").write_text(json.dumps({"enum": ["a", "\u202e##[error]x"]}))
    (tmp_path / "new.json").write_text(json.dumps({"enum": ["a"]}))
    done = execute(COMPILER, "diff", tmp_path / "old.json", tmp_path / "new.json")
    assert done.returncode == 1 and "error]x" in done.stdout
    assert "\u202e" not in done.stdout and "##[" not in done.stdout
