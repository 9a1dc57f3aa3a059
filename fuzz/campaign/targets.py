"""Finds and builds the programs that a campaign runs."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from plugwire.errors import UsageError

WORK = ".plugwire-work"
"""In the campaign's folder. It is removed at the end."""
ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT / "build" / "fuzz" / "fuzzers"


@dataclass(frozen=True)
class Target:
    """A libFuzzer program. NAME.dict and NAME_seeds/ may lie beside it."""

    program: Path
    is_own: bool

    @property
    def name(self) -> str:
        return self.program.name

    @property
    def dictionary(self) -> Path:
        return self.program.with_name(f"{self.name}.dict")

    @property
    def seeds(self) -> Path:
        return self.program.with_name(f"{self.name}_seeds")

    @property
    def word(self) -> str:
        """How the command line names it."""
        return self.name if self.is_own else str(self.program)


def own_names() -> list[str]:
    folders = (ROOT / "fuzz" / "targets", ROOT / "fuzz" / "profiles")
    return sorted(source.stem for folder in folders for source in folder.glob("*.c"))


def build(names: list[str]) -> None:
    print("building the fuzz preset", file=sys.stderr)
    steps = [["cmake", "--build", "build/fuzz", "--target", *(f"fuzz_{name}" for name in names)]]
    if not (BUILT.parent / "build.ninja").exists():
        steps.insert(0, ["cmake", "--preset", "fuzz"])
    for step in steps:
        if not shutil.which(step[0]):
            raise UsageError("cmake is missing; scripts/setup installs it")
        done = subprocess.run(step, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode:
            sys.stderr.buffer.write(done.stdout)
            raise UsageError("the build failed; scripts/setup installs what it needs")


def users_target(word: str) -> Target:
    program = Path(word).absolute()
    if not program.is_file() or not os.access(program, os.X_OK):
        raise UsageError(
            f"{word} is neither a program nor one of the targets: {', '.join(own_names())}"
        )
    # Any other program might do anything with libFuzzer's arguments, so it is not run to find out.
    if b"-artifact_prefix" not in program.read_bytes():
        raise UsageError(f"{word} is not linked with libFuzzer; add -fsanitize=fuzzer")
    return Target(program, is_own=False)


def resolve(words: list[str]) -> list[Target]:
    """No words mean all of Plugwire's own targets."""
    known = own_names()
    targets = [
        Target(BUILT / word, is_own=True) if word in known else users_target(word)
        for word in dict.fromkeys(words or known)
    ]
    names = [target.name for target in targets]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"two targets are named {repeated[0]}, and would share a corpus")
    if own := [target.name for target in targets if target.is_own]:
        build(own)
    return targets
