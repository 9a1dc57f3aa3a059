"""The JSON Schema organisation's test suite, for every draft that the data folder has."""

import json

import pytest
from codec_harness import exact
from plugwire import strict_json
from support import COMPILER, execute, json_lines, public_data

DRAFTS = ["4", "6", "7", "2019-09", "2020-12"]
REQUIRED_CASES = {"7": 927, "2020-12": 1299}
# What docs/schemas.md lists as not checked, and draft 4's view that 1.0 is no integer.
UNCHECKED = {"content", "idn-email", "idn-hostname", "regex", "zeroTerminatedFloats"}


def suite_cases(draft, pattern):
    """The schemas, each case as (index, text, valid), and the flags that read them."""
    suite = public_data("json-schema-test-suite", "json-schema-org/JSON-Schema-Test-Suite")
    folder = suite / "tests" / f"draft{draft}"
    if not folder.exists():
        pytest.skip(f"this copy of the test suite has no draft {draft}")
    schemas, labelled = [], []
    for path in sorted(folder.glob(pattern)):
        for group in strict_json.loads(path.read_text()):
            about_regex = group["schema"] is not True and "'regex'" in str(group["schema"])
            unchecked = path.stem in UNCHECKED or about_regex or "punycode" in group["description"]
            if path.parent == folder or not unchecked:
                labelled += [
                    (len(schemas), exact(case["data"]), case["valid"]) for case in group["tests"]
                ]
                schemas.append(group["schema"])
    flags = ["--draft", draft, "--ref-root", f"http://localhost:1234/={suite}/remotes"]
    return schemas, labelled, flags + ["--assert-formats"] * ("format" in pattern)


@pytest.mark.parametrize("pattern", ["*.json", "optional/*.json", "optional/format/*.json"])
@pytest.mark.parametrize("draft", DRAFTS)
def test_the_validator(tmp_path, draft, pattern):
    schemas, labelled, flags = suite_cases(draft, pattern)
    assert len(labelled) >= (REQUIRED_CASES.get(draft, 500) if pattern == "*.json" else 50)
    for index, schema in enumerate(schemas):
        (tmp_path / f"s{index}.json").write_text(exact(schema))
    properties = {f"s{index}": {"$ref": f"s{index}.json"} for index in range(len(schemas))}
    (tmp_path / "all.json").write_text(json.dumps({"properties": properties}))
    lines = "".join(f'{{"s{index}":{text}}}\n' for index, text, _ in labelled)
    done = execute(
        COMPILER, "validate", tmp_path / "all.json", *flags, "--format", "json", "-", input=lines
    )
    assert done.returncode == 1, done.stderr
    invalid = {finding["line"] for finding in json_lines(done.stdout)}
    assert [case for line, case in enumerate(labelled, 1) if case[2] == (line in invalid)] == []
