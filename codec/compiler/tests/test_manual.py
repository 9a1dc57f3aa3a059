import re

from codec_harness import INCLUDE, WARNINGS
from support import CODEHYDRA, COMPILER, ROOT, execute


def test_the_manuals_program_prints_what_the_manual_says(tmp_path):
    page = (ROOT / "docs" / "codec.md").read_text()
    program, output = re.search(r"```c\n(.*?)```\s+```text\n(.*?)```", page, re.DOTALL).groups()
    (tmp_path / "main.c").write_text(program)
    assert execute(COMPILER, "generate", CODEHYDRA, "-o", tmp_path).returncode == 0
    sources = [*tmp_path.glob("*.c"), *(ROOT / "codec" / "runtime").glob("*.c")]
    built = execute("cc", "-std=c11", *WARNINGS, INCLUDE, *sources, "-o", tmp_path / "main")
    assert built.returncode == 0, built.stderr
    assert execute(tmp_path / "main").stdout == output
