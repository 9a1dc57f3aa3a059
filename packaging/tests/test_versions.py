import re

from support import PLUGWIRE, ROOT, execute


def test_the_runner_and_the_c_side_have_one_version():
    (version,) = re.findall(
        r"project\(Plugwire VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text()
    )
    assert execute(*PLUGWIRE, "--version").stdout == f"plugwire {version}\n"
    assert f'version = "{version}"' in (ROOT / "packaging/plugwirec/pyproject.toml").read_text()


def test_the_lock_file_names_no_registry():
    assert not re.search(r'"resolved": "\w+://', (ROOT / "package-lock.json").read_text())
