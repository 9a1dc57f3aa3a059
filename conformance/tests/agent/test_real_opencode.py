"""Runs real_opencode.py against the release that the adapter names, and one of version 2."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, execute

HEADER = (ROOT / "protocol/include/plugwire/agent.h").read_text()
VERSION = re.search(r'OPENCODE_VERSION "(.+)"', HEADER)[1]
PACKAGES = {VERSION: "opencode-ai", "2.2.5": "@opencode/cli"}


def installed_opencode(version):
    folder = ROOT / "build" / f"opencode-{version}"
    done = folder / ".done"
    if not done.exists():
        options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
        folder.mkdir(exist_ok=True)
        result = execute("npm", "install", *options, f"{PACKAGES[version]}@{version}", timeout=600)
        assert result.returncode == 0, result.stderr
        done.touch()
    # A baseline build runs on any processor.
    builds = folder.glob("node_modules/**/*-linux-*/bin/opencode")
    return min(
        builds, key=lambda path: ("musl" in path.parts[-3], "baseline" not in path.parts[-3])
    )


@pytest.mark.full
@pytest.mark.parametrize("version", PACKAGES)
def test_three_real_servers_work_ask_restart_and_crash(tmp_path, version):
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap, to keep OpenCode off the network")
    isolated = "--dev-bind / / --proc /proc --unshare-net --unshare-pid --die-with-parent"
    script = Path(__file__).with_name("real_opencode.py")
    result = execute(
        *("bwrap", *isolated.split(), sys.executable, script),
        *(installed_opencode(version), version[0], tmp_path),
        env={"PYTHONPATH": str(ROOT / "conformance/tests")},
        timeout=900,
    )
    assert (result.returncode, result.stdout) == (0, "all went well\n"), result.stderr
