import re
import sys
import zipfile

import pytest
from support import EXTENSION, PLUGWIRE, ROOT, execute


def test_the_runner_and_the_c_side_have_one_version():
    (version,) = re.findall(
        r"project\(Plugwire VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text()
    )
    assert execute(*PLUGWIRE, "--version").stdout == f"plugwire {version}\n"


def test_the_lock_file_names_no_registry():
    assert not re.search(r'"resolved": "\w+://', (ROOT / "package-lock.json").read_text())


@pytest.mark.full
def test_a_wheel_carries_all_that_a_run_needs(tmp_path):
    built = execute(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
    assert built.returncode == 0, built.stderr
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    where = execute(
        sys.executable, "-c", "import plugwire.resources as r; print(r.ROOT)", cwd=tmp_path
    )
    assert where.stdout.startswith(str(tmp_path))
    done = execute(
        *PLUGWIRE, "test", "codehydra", "-k", "every-valid", "--vscode", EXTENSION, cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout
