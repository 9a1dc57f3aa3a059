"""What every command does for a person at a terminal."""

import os
import pty
import re
import subprocess

import pytest
from plugwire import cli
from support import CLIENT_PROGRAM, COMPILER, PLUGWIRE, SERVER_PROGRAM, execute

PROGRAMS = {
    "plugwire": PLUGWIRE,
    "plugwirec": [COMPILER],
    "plugwire-server": [SERVER_PROGRAM],
    "plugwire-client": [CLIENT_PROGRAM],
}
COMMANDS = [
    *PROGRAMS,
    *(f"plugwire {each}" for each in cli._COMMANDS),
    *(f"plugwirec {each}" for each in ("generate", "validate", "diff", "samples", "docs")),
]


def run(line, *more):
    program, *words = line.split()
    return execute(*PROGRAMS[program], *words, *more)


@pytest.mark.parametrize("command", COMMANDS)
def test_it_has_an_example_and_a_version(command):
    helped, version = run(command, "--help"), run(command, "--version")
    assert (helped.returncode, version.returncode) == (0, 0)
    assert command in helped.stdout.partition("\nexample")[2]
    assert re.fullmatch(rf"{command.split()[0]} \d+\.\d+\.\d+\n", version.stdout)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("plugwire tset", "test"),
        ("plugwire test hivesync --qiuck", "--quick"),
        ("plugwire test hivesync --role=hots", "host"),
        ("plugwire test hivesnyc -- true", "hivesync"),
        ("plugwire test hivesync -k newer-majr -- true", "newer-major"),
        ("plugwire check hivesync a --jsno=b", "--json"),
        ("plugwirec valdate", "validate"),
        ("plugwirec diff --agianst main .", "--against"),
        ("plugwire-server wormhoel", "wormhole@1"),
        ("plugwire-server roo --analyse a", "--analyze"),
        ("plugwire-client hivesync --max-dept 1", "--max-depth"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(line, meant):
    done = run(line)
    assert (done.returncode, f"did you mean {meant}?" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_needs_a_terminal_and_no_no_color(no_color):
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", **({"NO_COLOR": "1"} if no_color else {})}
    ours, theirs = pty.openpty()
    command = [*PLUGWIRE, "test", "codehydra", "-k", "CH-PORT", "--", "false"]
    with subprocess.Popen(command, stdout=theirs, env=env), os.fdopen(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        while b"no verdict" not in shown:
            shown += terminal.read(4096)
    assert bool(re.search(rb"\x1b\[(\d+;)*[39]\d[;m]", shown)) == (not no_color)
