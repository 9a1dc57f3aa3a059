"""The example extensions get the same verdicts inside a real VS Code as under the adapter."""

import sys
from pathlib import Path

import pytest
from plugwire import profiles
from support import OWN_NETWORK, ROOT, judge, succeed

HERE = Path(__file__).parent
CODE_SERVER = ROOT / "build" / "code-server" / "bin" / "code-server"
OWN_PROCESSES = ("--unshare-pid", "--proc", "/proc")
SCALE = "5"
UNSEEN = {"prompt", "status_bar"}
"""The editor's API shows these to no other extension."""


@pytest.mark.full
@pytest.mark.parametrize(
    ("profile", "example"),
    [
        ("codehydra", "codehydra/vscode-extension"),
        ("codehydra@2", "codehydra/vscode-extension-2"),
        ("wormhole", "wormhole/vscode-extension"),
    ],
)
def test_the_verdicts_are_those_of_the_adapter(tmp_path_factory, profile, example):
    assert CODE_SERVER.exists(), "scripts/setup --full installs it"
    # A short name, since a socket's path is limited.
    folder, extension = tmp_path_factory.mktemp("editor"), ROOT / "examples" / example
    options = ["--strict", "--time-scale", SCALE]
    adapted = judge(folder, *options, "--vscode", extension, profile=profile)
    assert set(adapted.outcomes.values()) == {"passed"}, adapted.output

    session = [sys.executable, HERE / "session.py", CODE_SERVER, extension, folder]
    real = judge(
        folder,
        *(*options, "--jobs", 1, "--start-timeout", 600),
        *("--", sys.executable, "-S", HERE / "launcher.py"),
        profile=profile,
        under=[*OWN_NETWORK, *OWN_PROCESSES, *session],
        env={"PLUGWIRE_TIME_SCALE": SCALE},
        timeout=3600,
    )
    cases = profiles.find(profile).cases(["plugin"])
    unseen = {case.name: "skipped" for case in cases if UNSEEN & set(case.needs)}
    assert real.outcomes == adapted.outcomes | unseen, real.output


@pytest.mark.full
def test_the_facts_that_the_adapter_is_held_to_are_those_of_the_editor(tmp_path_factory):
    assert CODE_SERVER.exists(), "scripts/setup --full installs it"
    folder = tmp_path_factory.mktemp("editor")
    session = [sys.executable, HERE / "session.py", CODE_SERVER, HERE / "probe", folder]
    wait = ["sh", "-c", 'until [ -e "$EDITOR_SCRATCH/facts.txt" ]; do sleep 1; done']
    succeed(*OWN_NETWORK, *OWN_PROCESSES, *session, *wait, timeout=600)
    assert (folder / "facts.txt").read_text() == (HERE / "probe" / "facts.txt").read_text()
