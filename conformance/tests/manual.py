"""Runs a page of the manual as it is written."""

import os
import re
import sys
from pathlib import Path

from support import COMPILER, ROOT, execute

GIT = {
    f"GIT_{role}_{part}": "tester" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
} | {"GIT_CONFIG_GLOBAL": os.devnull}


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def steps(text):
    """Each command of a `console` block, with its output. There `...` stands for any text."""
    pattern = r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)"
    return [step for each in blocks(text, "console") for step in re.findall(pattern, each, re.M)]


def shell(command, folder, **env):
    folders = (COMPILER.parent, Path(sys.executable).parent, os.environ["PATH"])
    usual = {"PATH": os.pathsep.join(map(str, folders)), "XDG_DATA_HOME": str(folder), **GIT}
    return execute("sh", "-c", f"exec 2>&1; {command}", cwd=folder, env=usual | env)


def follow(text, folder):
    """Saves the files that the page gives under a name, and then takes its steps."""
    for name, content in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", text, re.DOTALL):
        (folder / name).write_text(content)
    assert steps(text)
    for command, output in steps(text):
        done = shell(command, folder)
        expected = ".*".join(map(re.escape, output.split("...")))
        assert done.returncode in (0, 1), f"{command}\n{done.stdout}"
        assert re.fullmatch(expected, done.stdout, re.DOTALL), f"{command}\n{done.stdout}"
