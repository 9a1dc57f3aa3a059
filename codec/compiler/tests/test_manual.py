"""The tutorial is run as it is written."""

import os
import re

from codec_harness import succeed
from support import COMPILER, ROOT


def test_the_tutorial_prints_what_it_says(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text)
    sessions = re.findall(r"```console\n(.*?)```", page, re.DOTALL)
    steps = [step for each in sessions for step in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", each)]
    env = {"PATH": f"{COMPILER.parent}{os.pathsep}{os.environ['PATH']}"}
    assert len(steps) >= 5
    for command, output in steps:
        shell = f"exec 2>&1; {command} || [ $? = 1 ]"
        assert succeed("sh", "-c", shell, cwd=tmp_path, env=env) == output, command
