"""What `plugwirec generate` writes, as a C programmer and a build system meet it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from codec_harness import CC, INCLUDE, WARNINGS
from support import COMPILER, ROOT, execute, json_lines, succeed

NOTES = Path(__file__).with_name("notes")


def header_of(folder, schema):
    (folder / "s.json").write_text(json.dumps(schema))
    succeed(COMPILER, "generate", "s.json", "-o", ".", cwd=folder)
    return (folder / "s.h").read_text()


def assert_compiles(folder):
    succeed(CC, "-std=c11", *WARNINGS, INCLUDE, "-fsyntax-only", folder / "s.c")
    succeed("clang", "-std=c11", *WARNINGS, INCLUDE, "-fsyntax-only", folder / "s.c")
    succeed("c++", "-std=c++11", *WARNINGS, INCLUDE, "-fsyntax-only", "-xc++", folder / "s.h")


def struct(header, name):
    body = header.partition(f"struct {name} {{")[2].partition("\n};")[0]
    return {line.strip() for line in body.split("\n") if line.endswith(";")}


def object_of(**properties):
    return {"type": "object", "properties": properties}


def test_any_name_and_any_text_compiles(tmp_path):
    names = ["class", "a-b", "a_b", "$ref", "名前", "値", "", "1", "NULL", "errno", "s_root_kind"]
    names += ["kind", "extra", "has_kind", "st_mtime", "_Bool", "__x", "a\0b", "x" * 5000]
    awkward = {"description": "*/ ??/ \u202e \\", "enum": names, "default": "a-b"}
    schema = object_of(**dict.fromkeys(names, awkward))
    header = header_of(tmp_path, schema | {"$defs": dict.fromkeys(names, object_of())})
    assert_compiles(tmp_path)
    assert len(struct(header, "s_root")) == 2 * len(names) + 1
    assert header_of(tmp_path, schema | {"$defs": dict.fromkeys(names, object_of())}) == header


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a-b", "a_b"),
        ("a_b", "a-b"),
        ("class", "class_"),
        ("a", "has_a"),
        ("has_a", "the_has_a"),
        ("aB", "a_b"),
        ("名", "値"),
    ],
)
def test_adding_a_member_renames_no_other(tmp_path, old, new):
    def members(*names):
        kinds = {old: "array", new: "string"}
        schema = object_of(**{name: {"type": kinds[name]} for name in names})
        return struct(header_of(tmp_path, schema), "s_root")

    assert members(old) < members(new, old)


def test_of_two_inner_types_with_one_name_the_later_yields_and_is_told(tmp_path):
    nested = object_of(b={"type": "array"})
    before = struct(header_of(tmp_path, object_of(a=nested)), "s_root_a")
    after = struct(header_of(tmp_path, object_of(a=nested, a_b={"type": "array"})), "s_root_a")
    assert before == after and "s_root_a_b b;" in after
    warning = execute(COMPILER, "generate", "s.json", "-o", ".", cwd=tmp_path).stderr
    assert "s_root_a_b is taken" in warning and "(at /properties/a_b)" in warning


@pytest.mark.parametrize(
    "member",
    [
        {"allOf": [{"$ref": "#/$defs/left"}, {"$ref": "#/$defs/right"}]},
        {"allOf": [{"$ref": "place.json"}], "description": "A place."},
        {"$ref": "place.json", "type": "object"},
    ],
)
def test_a_second_member_of_the_same_schema_leaves_the_first_its_type(tmp_path, member):
    def first(**others):
        bases = {side: object_of(**{side: {"type": "integer"}}) for side in ("left", "right")}
        schema = object_of(outer=object_of(first=member), **others) | {"$defs": bases}
        return struct(header_of(tmp_path, schema), "s_root_outer")

    (tmp_path / "place.json").write_text(json.dumps(object_of(line={"type": "integer"})))
    assert len(first()) == 3 and first() == first(second=member)


def test_values_that_differ_only_in_their_signs_keep_their_constants(tmp_path):
    def constants(*values):
        tagged = [object_of(k={"const": each}) | {"required": ["k"]} for each in values]
        header = header_of(tmp_path, object_of(one={"enum": values}, two={"oneOf": tagged}))
        return [re.findall(rf"S_ROOT_{each}_\w+", header) for each in ("ONE", "TWO")]

    before = constants("<", "c", "")
    assert [each[2:] for each in constants("<=", "c++", "<", "c", "")] == before
    assert [each[1] for each in before] == ["S_ROOT_ONE_C", "S_ROOT_TWO_C"]


def test_a_message_that_is_called_like_a_role_is_the_fuzzers_only_type_of_that_name(tmp_path):
    """The judge finds a message's schema by its name, and a testee is told nothing else."""
    messages = {"host-message": {"from": "plugin", "schema": "s.json"}}
    manifest = {"name": "p", "version": "1.0", "messages": messages}
    (tmp_path / "protocol.json").write_text(json.dumps(manifest))
    (tmp_path / "s.json").write_text("{}")
    succeed(COMPILER, "generate", ".", "-o", ".", "--fuzzer", cwd=tmp_path)
    rows = re.findall(
        r'"(\w+)-message"\), PLW_FUZZ_(\w+)', (tmp_path / "p_v1_fuzzer.c").read_text()
    )
    assert rows == [("plugin", "ROLE"), ("host", "MESSAGE")]


def test_a_constant_that_loses_its_name_is_told(tmp_path):
    header = header_of(tmp_path, object_of(state={"enum": ["a_b", "a-b"]}))
    warning = execute(COMPILER, "generate", "s.json", "-o", ".", cwd=tmp_path).stderr
    given = re.search(r'S_ROOT_STATE_A_B is taken, so the constant for "a-b" is (\w+)', warning)
    assert given[1] in header and "(at /properties/state)" in warning


def test_a_member_at_the_end_takes_no_constant_from_a_deeper_one(tmp_path):
    nested = object_of(b={"enum": ["c_d", "e"]})
    header = header_of(tmp_path, object_of(a=nested, a_b_c={"enum": ["d", "f"]}))
    assert "enum s_root_a_b {\n    S_ROOT_A_B_C_D,\n" in header


def test_no_prefix_meets_a_private_name(tmp_path):
    """`read.json` or `layout.json` must not give a type the name of a static function or table."""
    tagged = [object_of(k={"const": k}) | {"required": ["k"]} for k in "ab"]
    schema = object_of(
        again={"$ref": "#"},
        word={"enum": ["a", "b"]},
        text={"type": "string", "pattern": "a"},
        list={"type": "array", "uniqueItems": True},
        either={"oneOf": tagged},
    )
    header_of(tmp_path, schema)
    declared = re.findall(
        r"^static [^=({]*?(\w+)(?:\[\])?(?: =|\(|;)", (tmp_path / "s.c").read_text(), re.M
    )
    assert len(declared) > 20 and [name for name in declared if not name.startswith("plw_")] == []
    succeed(COMPILER, "generate", "s.json", "-o", ".", "--prefix", "read", cwd=tmp_path)
    succeed(CC, "-std=c11", *WARNINGS, INCLUDE, "-fsyntax-only", tmp_path / "read.c")


def test_a_header_that_would_hide_the_systems_gets_a_warning(tmp_path):
    (tmp_path / "time.json").write_text('{"type": "string"}')
    assert "<time.h>" in execute(COMPILER, "generate", "time.json", "-o", ".", cwd=tmp_path).stderr


def test_a_type_is_named_after_where_it_is_written_not_after_its_first_user(tmp_path):
    (tmp_path / "place.json").write_text(json.dumps(object_of(line={"type": "integer"})))
    derived = {"allOf": [{"$ref": "#/$defs/base"}, object_of(at={"$ref": "place.json"})]}
    base = object_of(state={"enum": ["on", "off"]})
    header = header_of(tmp_path, {"$defs": {"derived": derived, "base": base}})
    assert {"s_base_state state;", "s_place at;"} < struct(header, "s_derived")


def test_structs_do_not_double_at_every_level(tmp_path):
    def level(number):
        inner = {"$ref": f"#/$defs/d{number + 1}"}
        return object_of(left=inner, right=inner)

    levels = {f"d{number}": level(number) for number in range(80)} | {"d80": object_of()}
    assert re.search(r"const s_d\d+ \*left;", header_of(tmp_path, {"$defs": levels}))
    assert_compiles(tmp_path)


def test_only_keeps_what_a_type_holds_under_the_same_names(tmp_path):
    inner = object_of(size={"type": "integer", "default": 1})
    rivals = {"a": object_of(b=inner), "a_b": object_of(c={"type": "string", "default": "x"})}
    whole = header_of(tmp_path, {"$defs": rivals})
    succeed(COMPILER, "generate", "s.json", "-o", ".", "--only", "a", cwd=tmp_path)
    part = (tmp_path / "s.h").read_text()
    assert_compiles(tmp_path)
    assert struct(part, "s_a") == struct(whole, "s_a") and "_SIZE_DEFAULT" in part
    assert not any(each in part for each in ("struct s_a_b ", "s_a_b_decode", "_C_DEFAULT"))
    done = execute(COMPILER, "generate", "s.json", "-o", ".", "--only", "ab", cwd=tmp_path)
    assert done.returncode == 2 and '"ab"' in done.stderr


def test_titled_integers_get_constants(tmp_path):
    levels = [{"const": 1, "title": "Error"}, {"const": -2, "title": "Deep hint"}, {"const": 3}]
    schema = object_of(own={"anyOf": levels}) | {"$defs": {"Severity": {"oneOf": levels}}}
    assert set(re.findall(r"#define (S_\w+ .*)", header_of(tmp_path, schema))) == {
        f"S_{owner}_{rest}"
        for owner in ("SEVERITY", "ROOT_OWN")
        for rest in ("ERROR 1", "DEEP_HINT (-2)")
    }


def test_members_that_stay_text_for_the_limit_are_told(tmp_path):
    """Each path merges another subset of the definitions."""

    def link(number):
        return {"$ref": f"#/$defs/d{number}"}

    chain = {f"d{n}": object_of(a=link(n + 1), b=link(n + 1)) for n in range(1, 12)}
    first = object_of(a={"allOf": [link(0), link(1)]}, b=link(0))
    schema = link(0) | {"$defs": chain | {"d0": first, "d12": {"required": ["end"]}}}
    (tmp_path / "s.json").write_text(json.dumps(schema))
    done = execute(COMPILER, "generate", "s.json", "-o", ".", cwd=tmp_path)
    assert done.returncode == 0
    assert re.search(r"s.json:1:\d+: warning: .* \d+ of them, .* stay JSON text", done.stderr)


def test_a_long_chain_of_definitions_needs_no_deep_stack(tmp_path):
    chain = {f"d{n}": object_of(next={"$ref": f"#/$defs/d{n + 1}"}) for n in range(2000)}
    (tmp_path / "s.json").write_text(json.dumps({"$defs": chain | {"d2000": {}}}))
    succeed("sh", "-c", 'ulimit -s 256 && exec "$0" generate s.json -o .', COMPILER, cwd=tmp_path)


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    """Built with nothing but the folder, so this is also the test of --standalone."""
    folder = tmp_path_factory.mktemp("standalone")
    succeed(COMPILER, "generate", NOTES, "-o", folder, "--standalone", "--tool")
    succeed(CC, "-std=c11", *WARNINGS, *folder.glob("*.c"), "-o", folder / "tool")
    return folder / "tool"


def test_the_tool_answers_each_line_as_the_wire_would(tool):
    lines = ['{"type":"save", "path":"a","x":[\r1]}\r', " ", "\ufeff{}", '{"a\\"":01}']
    lines += ['"' + "x" * (16 << 20) + '"', '{"type":"save","path":7}']
    answers = json_lines(succeed(tool, "save", input="\n".join(lines)))
    assert answers[0] == {"ok": True, "value": {"type": "save", "path": "a", "x": [1]}}
    assert [(each["ok"], *each["error"].values()) for each in answers[1:]] == [
        (False, "", 0, "a byte order mark is not JSON"),
        (False, '/a"', 7, "a number has a leading zero"),
        (False, "", 0, "the text is larger than the size limit"),
        (False, "/path", 22, "expected a string"),
    ]


def test_without_a_type_the_tool_takes_what_either_role_sends(tool):
    lines = '{"type":"saved","id":1}\n{"type":"save","path":"a"}\n{"type":"save"}\n'
    answers = json_lines(succeed(tool, input=lines))
    assert [each["ok"] for each in answers] == [True, True, False]
    assert '"path" is missing' in answers[2]["error"]["reason"]
    wrong = execute(tool, "sav")
    assert wrong.returncode == 2 and "  save\n" in wrong.stderr


def test_the_tool_answers_before_it_waits(tool):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([tool, "ping"], bufsize=0, **pipes) as running:
        running.stdin.write(b'{"type":"ping"}\n{"ty')
        assert json.loads(running.stdout.readline())["ok"]
        running.stdin.write(b'pe":1}\n')
        assert not json.loads(running.stdout.readline())["ok"]
    assert running.returncode == 0


@pytest.mark.full
def test_another_project_generates_with_cmake_and_follows_its_schemas(tmp_path):
    (tmp_path / "remote").mkdir()
    (tmp_path / "remote" / "day.json").write_text('{"type": "string", "format": "date"}')
    (tmp_path / "days.json").write_text('{"items": [{"$ref": "https://example.org/day.json"}]}')
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(Theirs C)
        set(PLUGWIRE_PROGRAMS OFF)
        add_subdirectory("{ROOT}" plugwire EXCLUDE_FROM_ALL)
        plugwire_generate(days days.json days
                          DRAFT 7 ASSERT_FORMATS REF_ROOTS https://example.org/=remote TOOL)
    """)

    def verdicts():
        succeed("cmake", "--build", "build", cwd=tmp_path)
        lines = '["2024-02-29"]\n["2023-02-29"]\n'
        return [
            each["ok"] for each in json_lines(succeed(tmp_path / "build/days_tool", input=lines))
        ]

    succeed("cmake", "-G", "Ninja", "-B", "build", cwd=tmp_path)
    assert verdicts() == [True, False]
    (tmp_path / "remote" / "day.json").write_text('{"type": "string"}')
    assert verdicts() == [True, True]
