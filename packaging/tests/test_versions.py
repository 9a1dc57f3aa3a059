import re

from support import COMPILER, PLUGWIRE, ROOT, execute


def test_the_runner_and_the_c_side_have_one_version():
    version = (ROOT / "VERSION.txt").read_text().strip()
    assert execute(*PLUGWIRE, "--version").stdout == f"plugwire {version}\n"
    assert execute(COMPILER, "--version").stdout == f"plugwirec {version}\n"
    assert f"\n## {version}" in (ROOT / "CHANGELOG.md").read_text()


def test_the_lock_file_names_no_registry():
    assert not re.search(r'"resolved": "\w+://', (ROOT / "package-lock.json").read_text())
