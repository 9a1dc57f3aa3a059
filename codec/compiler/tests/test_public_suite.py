"""The JSON Schema organisation's test suite, for every draft that the data folder has."""

import itertools

import pytest
from codec_harness import Codec, exact
from plugwire import strict_json
from support import public_data

DRAFTS = ["4", "6", "7", "2019-09", "2020-12"]
REQUIRED_CASES = {"7": 927, "2020-12": 1299}
# What docs/reference/schemas.md lists as unchecked, and draft 4's view that 1.0 is not an integer.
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
            about_regex = "'regex'" in str(group["schema"])
            unchecked = path.stem in UNCHECKED or about_regex or "punycode" in group["description"]
            if path.parent == folder or not unchecked:
                labelled += [
                    (len(schemas), exact(case["data"]), case["valid"]) for case in group["tests"]
                ]
                schemas.append(group["schema"])
    flags = ["--draft", draft, "--ref-root", f"http://localhost:1234/={suite}/remotes"]
    return schemas, labelled, flags + ["--assert-formats"] * ("format" in pattern)


PARTS = ["*.json", "optional/*.json", "optional/format/*.json"]


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("draft", DRAFTS)
def test_the_validator(tmp_path, draft, part):
    schemas, labelled, flags = suite_cases(draft, part)
    assert len(labelled) >= (REQUIRED_CASES.get(draft, 500) if part == PARTS[0] else 50)
    verdicts = Codec(tmp_path, schemas, flags).validates([case[:2] for case in labelled])
    assert [case for case, valid in zip(labelled, verdicts, strict=True) if case[2] != valid] == []


@pytest.mark.parametrize(
    ("draft", "part"),
    [
        pytest.param(*pair, marks=() if pair == ("2020-12", PARTS[0]) else pytest.mark.full)
        for pair in itertools.product(DRAFTS, PARTS)
    ],
)
def test_the_generated_code(tmp_path, draft, part):
    schemas, labelled, flags = suite_cases(draft, part)
    Codec(tmp_path, schemas, flags).assert_verdicts(labelled, past_limits=part != PARTS[0])
