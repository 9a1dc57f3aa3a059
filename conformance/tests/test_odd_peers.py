"""Legal peers always pass: the references do so behind a relay that makes them odd.

The relay changes nothing that they are sent, so these runs stand in for the plain runs of these
references, which are left to --full.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from plugwire import profiles
from support import CLIENT_PROGRAM, ROOT, SERVER_PROGRAM, assert_passes, judge

RELAY = Path(__file__).with_name("odd") / "relay.py"
PROGRAMS = {"plugin": CLIENT_PROGRAM, "host": SERVER_PROGRAM}
SUITES = {
    ("codehydra", "plugin"): 5,
    ("codehydra", "host"): 5,
    ("hivesync", "plugin"): 4,
    ("hivesync", "host"): 4,
    ("wormhole", "plugin"): 10,
    ("wormhole", "host"): 5,
    ("roo", "plugin"): 2,
    ("agent", "host"): 4,
}
"""Each binding in both roles, with its time scale."""
COSTLY = {("codehydra", "host"), ("codehydra", "plugin"), ("hivesync", "plugin")}
"""Other quick tests run those references: in codehydra@2's suites, and against the examples."""


def run_odd(folder, profile, role, program, seed):
    protocol = profiles.find(profile).protocol
    relay = [RELAY, seed, protocol.binding, role, protocol.discovery.get("port_env", "")]
    testee = [sys.executable, "-S", *relay, program, profile]
    options = ["--strict", "--no-skips", "--role", role, "--time-scale", SUITES[profile, role]]
    return judge(folder, *options, "--", *testee, profile=profile, timeout=600)


@pytest.mark.parametrize(
    ("profile", "role"),
    [pytest.param(*each, marks=[pytest.mark.full] * (each in COSTLY)) for each in SUITES],
)
def test_an_odd_peer_passes(tmp_path, profile, role):
    # The relay takes all that a host writes, so no write of the host's can fail.
    assert_passes(run_odd(tmp_path, profile, role, PROGRAMS[role], 0), "WH-UNSENT")


@pytest.fixture
def busy_cores():
    """The runs themselves want more than all the cores, and these take any time that they leave.
    Each ends with its parent, however that ends."""
    spin = f"import os\nos.nice(19)\nwhile os.getppid() == {os.getpid()}: sum(range(10**6))"
    spinners = [subprocess.Popen([sys.executable, "-S", "-c", spin]) for _ in range(os.cpu_count())]
    yield
    for each in spinners:
        each.kill()
        each.wait()


@pytest.mark.full
@pytest.mark.alone
def test_twenty_runs_on_busy_cores_agree(tmp_path, busy_cores):
    def run_twenty(profile, role):
        # The runner is under test here, so this is the cheaper build without sanitizers.
        program = ROOT / "build" / "bin" / Path(PROGRAMS[role]).name
        for seed in range(1, 21):
            (folder := tmp_path / f"{profile}-{role}-{seed}").mkdir()
            yield run_odd(folder, profile, role, program, seed)

    def disagreements(suite):
        return [each.output for each in run_twenty(*suite) if each.code != 0]

    with ThreadPoolExecutor(len(SUITES)) as pool:
        found = [output for outputs in pool.map(disagreements, SUITES) for output in outputs]
    assert not found, "\n".join(found)
