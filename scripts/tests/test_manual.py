"""The manual's sessions run, its other commands parse, and its links lead somewhere."""

import re
import shlex
from itertools import pairwise

import manual
import pytest
from plugwire import cli
from support import CLIENT_PROGRAM, COMPILER, ROOT, SERVER_PROGRAM, execute

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("spec/*.md")])
# The tests of those pages go on from where each ends.
SESSIONS = [
    each
    for each in PAGES
    if "```console" in each.read_text()
    and each.name not in ("own-protocol.md", "from-your-code.md", "types.md")
]


@pytest.mark.parametrize("page", SESSIONS, ids=lambda each: each.name)
def test_a_session_prints_what_its_page_says(tmp_path, page):
    for name in ("build", "examples", "node_modules", "schemas"):
        (tmp_path / name).symlink_to(ROOT / name)
    manual.follow(page.read_text(), tmp_path)


def command_lines(program):
    """Those of every block of code, but for the synopses."""
    for page in PAGES:
        code = "".join(manual.blocks(page.read_text(), r"\w+")).replace("\\\n", " ")
        for line in re.findall(rf"^(?:\$ | *run: )?(?:\S*/)?{program} ([^\[(\n]*)$", code, re.M):
            words = shlex.split(re.split(r" [>|] ", line)[0], comments=True)
            yield page.name, words[: words.index("--")] if "--" in words else words


def test_every_line_for_the_runner_is_one_that_it_takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [each for each in command_lines("plugwire") if each[1][0] in cli._COMMANDS]
    assert len(lines) > 40
    for name, words in lines:
        for sample in (word for flag, word in pairwise(words) if flag == "--file"):
            (tmp_path / sample).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / sample).touch()
        try:
            cli._parser().parse_args(words)
        except SystemExit:
            pytest.fail(f"{name}: {words}")


@pytest.mark.parametrize("program", [str(COMPILER), SERVER_PROGRAM, CLIENT_PROGRAM], ids=str.lower)
def test_every_flag_for_a_c_program_is_in_its_help(program):
    for name, words in command_lines(program.rpartition("/")[2]):
        known = set(re.findall(r"-[\w-]+", execute(program, words[0], "--help").stdout))
        assert {each for each in words if re.fullmatch(r"--?[a-z][\w-]*", each)} <= known, name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S), re.M)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "x", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_the_index_leads_to_every_page():
    docs = ROOT / "docs"
    linked = (docs / "README.md").read_text()
    pages = [each.relative_to(docs).as_posix() for each in docs.glob("*/**/*.md")]
    assert pages and [each for each in pages if f"({each})" not in linked] == []
