"""A slip in cases.py never lets a run pass."""

import pytest
from plugwire import profiles
from plugwire.errors import UsageError
from support import judge

HEAD = "import sys\nfrom plugwire.cases import case\n"
CASE = '@case(role="host")\nasync def slip(host):\n    {}\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sys.exit(0)", "cases.py:3: SystemExit"),
        (CASE.format("assert False") + CASE.format("pass"), ":7: slip is also defined on line 4"),
        ("def prepare(peer): pass", "prepare must be an `async def`"),
        ('@case(role="host", waits="5")\nasync def slip(host): pass', "`waits` as a number"),
    ],
)
def test_a_file_is_refused(tmp_path, text, words):
    (tmp_path / "protocol.json").write_text(
        '{"name":"a","version":"1.0","messages":{"m":{"from":"both","schema":"m.json"}}}'
    )
    (tmp_path / "m.json").write_text("{}")
    (tmp_path / "cases.py").write_text(HEAD + text)
    with pytest.raises(UsageError, match=words):
        profiles.find(str(tmp_path))


@pytest.mark.full
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('host.expect("saved")', "expect() lacks its `await`"),
        ("sys.exit(0)", "cases.py:5: SystemExit"),
        ("await host.request({})", "a name at /type"),
    ],
)
def test_a_case_gets_no_verdict(tmp_path, notes, peer, line, words):
    folder = notes("websocket")
    (folder / "cases.py").write_text(HEAD + CASE.format(line))
    command = ["--role", "host", "-k", "slip", "--", *peer("websocket", "host")]
    verdict = judge(tmp_path, *command, profile=folder)
    assert (verdict.code, words in verdict.report["cases"][0]["message"]) == (3, True)
