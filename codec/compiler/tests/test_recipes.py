"""The recipes of docs/guides/types.md. Each takes its generator from its language's registry."""

import re
import shutil

import manual
import pytest

START, *SECTIONS = re.split(r"^## ", manual.page("guides/types.md"), flags=re.M)
PROGRAMS = {"TypeScript": "npm", "Python": "python3", "Go": "go", "Rust": "cargo"}


@pytest.mark.full
@pytest.mark.parametrize("section", SECTIONS, ids=lambda each: each.split()[0])
def test_a_recipe_reads_a_message(tmp_path, section):
    if not shutil.which(program := PROGRAMS[section.split()[0]]):
        pytest.skip(f"needs {program} on the PATH")
    manual.follow(START, tmp_path)
    manual.follow(section, tmp_path)
