"""Schemas and values in YAML, and in JSON with comments."""

import json

import pytest
from support import COMPILER, execute, json_lines


def validate(folder, name, schema, value, value_name="value.json"):
    (folder / name).write_text(schema, "utf-8")
    (folder / value_name).write_text(value, "utf-8")
    return execute(COMPILER, "validate", name, value_name, "--format=json", cwd=folder)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (
            "[no, on, yes, y, 2024-01-02, 1:30, 1_000, 0b1, 1.2.3, -, ., 1e]",
            ["no", "on", "yes", "y", "2024-01-02", "1:30", "1_000", "0b1", "1.2.3", "-", ".", "1e"],
        ),
        (
            "[true, False, ~, null, 'null', \"1\", !!str 1, !!int '1']",
            [True, False, None, None, "null", "1", "1", 1],
        ),
        (
            "[010, +1, -.5, 1., 1e3, 0x1F, 0o17, 123456789012345678901234567890]",
            [10, 1, -0.5, 1, 1000, 31, 15, 123456789012345678901234567890],
        ),
        ("{200: a, null: b, c: }", {"200": "a", "null": "b", "c": None}),
        (
            "[&a {x: 1, y: 2}, *a, {<<: *a, y: 3}]",
            [{"x": 1, "y": 2}, {"x": 1, "y": 2}, {"x": 1, "y": 3}],
        ),
        ("|\n  two\n  lines\n", "two\nlines\n"),
    ],
)
def test_yaml_has_the_values_of_version_1_2(tmp_path, written, meant):
    assert validate(tmp_path, "s.yaml", f"const: {written}", json.dumps(meant)).returncode == 0
    assert validate(tmp_path, "s.yaml", f"const: {written}", "0").returncode == 1


def test_a_value_in_yaml_has_its_lines_and_columns(tmp_path):
    schema = '{"additionalProperties": {"items": {"type": "string"}}}'
    done = validate(tmp_path, "s.json", schema, "# Größe 🔌\nä:\n  [ö, 1]\n", "value.yml")
    (fault,) = json_lines(done.stdout)
    assert (fault["line"], fault["column"], fault["pointer"]) == (3, 7, "/ä/1")


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("s.yaml", "title: é\nproperties:\n  a: {type: text}", '3:13: error: "type" must be'),
        ("s.yaml", "properties:\n  a: {type: null}", '"null" in quotes (at /properties/a/type)'),
        ("s.yaml", "a: 1\na: 2", "2:1: error: the key is repeated"),
        ("s.yaml", "a: [1", "did not find expected"),
        ("s.yaml", "a: 1\n---\nb: 2", "2:1: error: a second document"),
        ("s.yaml", "# Nothing.", "expected a value"),
        ("s.yaml", "maximum: .inf", "no such number"),
        ("s.yaml", "a: !include b", "no value with this tag"),
        ("s.yaml", "a: &a [*a]", "has this anchor"),
        ("s.yaml", "? [a]\n: 1", "only strings as keys"),
        ("s.yaml", "[" * 200, "deeper than the limit"),
        ("s.yaml", LAUGHS, "aliases stand for more"),
        ("s.json", '{"type": /* open', "1:10: error"),
        ("s.jsonc", '{"enum": [,]}', "1:11: error"),
    ],
    ids=lambda text: text[:16],
)
def test_a_faulty_file_is_refused_with_its_place(tmp_path, name, text, complaint):
    done = validate(tmp_path, name, text, "1")
    assert done.returncode == 2 and complaint in done.stderr


@pytest.mark.parametrize(("name", "comma"), [("s.json", ""), ("s.jsonc", ",")])
def test_a_schema_may_have_comments(tmp_path, name, comma):
    schema = f'// "One\n{{"enum": [/* a, */ "//\\"/*"{comma} // b\n]{comma}}} // End'
    assert validate(tmp_path, name, schema, '"//\\"/*"').returncode == 0
    assert validate(tmp_path, name, schema, '"//\\"/*" // Only schemas may.').returncode == 1


@pytest.mark.parametrize(
    "annotation", ['"description": null', '"examples": "x"', '"title": {"a": 1}']
)
def test_a_faulty_annotation_is_only_a_warning(tmp_path, annotation):
    done = validate(tmp_path, "s.json", f'{{"type": "string", {annotation}}}', "1")
    assert done.returncode == 1 and "warning" in done.stderr
    for words in (["generate", "-o", "."], ["samples"], ["docs"]):
        assert execute(COMPILER, *words, "s.json", cwd=tmp_path).returncode == 0
