"""Builds fuzzers as a user does: from an installed Plugwire, with clang."""

import json
import shlex

from support import ROOT, succeed

FUZZ = ROOT / "scripts" / "fuzz"


def install(prefix):
    """Returns the environment in which its compiler and libraries are found."""
    for component in ("compiler", "codec"):
        succeed("cmake", "--install", ROOT / "build", "--prefix", prefix, "--component", component)
    return {"PKG_CONFIG_PATH": str(next(prefix.rglob("plugwire-fuzz.pc")).parent)}


def build(folder, source, testee, *flags):
    env = install(folder / "installed")
    compiler = folder / "installed" / "bin" / "plugwirec"
    succeed(compiler, "generate", source, "-o", folder, "--prefix", "own_", "--fuzzer")
    libraries = succeed("pkg-config", "--cflags", "--libs", "plugwire-fuzz", "libcjson", env=env)
    program = folder / "own_fuzzer"
    succeed(
        *("clang", "-g", "-fsanitize=fuzzer", "-DPLW_FUZZ_TESTEE", "-Wall", "-Wextra", "-Werror"),
        *(*flags, f"{program}.c", testee, *shlex.split(libraries), "-o", program),
    )
    return program


def summary_of(corpus):
    return json.loads((corpus / "summary.json").read_text())
