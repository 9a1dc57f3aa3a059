"""Each allocation of each scripted machine test fails in turn; see starve.c."""

import re
import sys

import pytest
from support import BUILD, ROOT, execute

SCRIPTED = sorted(
    f"{path.parents[1].name}_{path.stem}"
    for path in (ROOT / "protocol").glob("*/tests/*_test.c")
    if re.search(r'(script|frames|pair)\.h"', path.read_text())
)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a linker that has --wrap")
@pytest.mark.parametrize("most", [10, pytest.param(1000, marks=pytest.mark.full)])
@pytest.mark.parametrize("name", SCRIPTED)
def test_a_failed_allocation_neither_crashes_nor_leaks(name, most):
    done = execute(BUILD / "tests" / name, "--starve", most, timeout=900)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-6000:]
    counts = [line.split() for line in done.stdout.splitlines() if " allocations failed " in line]
    failed, total = (sum(int(words[at]) for words in counts) for at in (0, 2))
    print(f"{name}: {failed} of {total} allocations failed")
    assert failed >= 10
