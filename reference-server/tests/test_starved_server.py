"""Each allocation of a whole host fails in turn, while a peer comes, talks and goes. The host may
refuse that peer or exit with an error. It may not crash, leak or hang."""

import contextlib
import re
import subprocess
import sys
import threading

import pytest
from load_peers import Closed
from load_rigs import RIGS, Agent, Hivesync
from support import BUILD

STARVED = BUILD / "bin" / "starved-server"
SANITIZER_EXIT = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def visit(rig):
    """Whatever goes wrong for the peer is expected."""
    with contextlib.suppress(
        Closed, OSError, AssertionError, KeyError, ValueError, pytest.fail.Exception
    ):
        rig.start()
        peer = rig.join()
        rig.ask(peer, size=100_000)
        rig.provoke(peer, 100)
        rig.host.forget_lines()
        return True
    return False


def run(kind, folder, **env):
    """Returns how many allocations were made, and whether the visit went well."""
    rig = kind(folder, program=STARVED, peers=1, env=SANITIZER_EXIT | env)
    visits = []
    visitor = threading.Thread(target=lambda: visits.append(visit(rig)), daemon=True)
    visitor.start()
    # A peer whose message was dropped waits in vain.
    for _ in range(100 if env else 1000):
        visitor.join(0.02)
        if rig.host.process.poll() is not None:
            break
    if visits != [True]:
        with contextlib.suppress(subprocess.TimeoutExpired):
            rig.host.process.wait(0.3)
    rig.host.process.terminate()
    try:
        code = rig.host.wait()
    finally:
        rig.host.process.kill()
        with contextlib.suppress(OSError):
            rig.host.process.stdin.close()
        rig.close_peers()
    log = "".join(rig.host.log)
    # Our signal can meet a host that is on its way out already.
    assert code in (0, 2, 3, -15) and "Sanitizer" not in log, f"{env}: {code}\n{log[-5000:]}"
    counted = re.search(r"allocations: (\d+)", log)
    return int(counted[1]) if counted else 0, visits == [True]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a linker that has --wrap")
@pytest.mark.parametrize(
    ("kind", "stride"),
    [
        (Hivesync, 19),
        (Agent, 19),
        *(pytest.param(each, 1, marks=pytest.mark.full) for each in RIGS),
    ],
)
def test_a_failed_allocation_neither_crashes_nor_leaks(kind, stride, tmp_path):
    count, went_well = run(kind, tmp_path)
    assert went_well and count > 15
    print(f"\n{kind.__name__}: {count} allocations")
    for number in range(1 + stride // 2, count + 1, stride):
        run(kind, tmp_path, STARVE_AT=str(number))
        run(kind, tmp_path, STARVE_AT=str(number), STARVE_FOR_GOOD="1")
