"""Makes a changed copy of a program."""

import json
import shlex
import shutil
import subprocess
import sys

from support import BUILD, ROOT, execute


def holder(files, old):
    """The one file that holds `old`, and only once."""
    counts = {path: path.read_text("utf-8").count(old) for path in files}
    assert sum(counts.values()) == 1, f"{sum(counts.values())} places have {old!r}"
    return max(counts, key=counts.get)


def mutate(files, old, new):
    target = holder(files, old)
    target.write_text(target.read_text("utf-8").replace(old, new), "utf-8")
    return target


def mutant_of(example, folder, old, new):
    """For a change that is not in the catalogue, such as one that keeps the program legal."""
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    copy = shutil.copytree(example, folder / "mutant", ignore=shutil.ignore_patterns("__pycache__"))
    mutate([path for path in copy.rglob("*") if path.is_file()], old, new)
    return copy


def _rebuild(name, changed, folder):
    """Compiles the changed files as the build does, and links them in front of the libraries."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = execute("ninja", "-C", BUILD, "-t", "commands", name).stdout
    linking = [word for word in shlex.split(commands.splitlines()[-1]) if word not in (":", "&&")]
    swaps = {"-Werror": "-w", f"bin/{name}": str(folder / "bin" / name)}
    steps = []
    for copy in changed:
        source = ROOT / copy.relative_to(folder)
        words = shlex.split(
            next(each["command"] for each in entries if each["file"] == str(source))
        )
        original = words[words.index("-o") + 1]
        swaps |= {str(source): str(copy), original: f"{copy}.o"}
        steps.append([*words, "-iquote", str(source.parent)])
        if original not in linking:
            linking.insert(linking.index("-o"), original)
    # A program finds its helpers beside itself.
    (folder / "bin").mkdir()
    for other in (BUILD / "bin").iterdir():
        if other.name != name:
            (folder / "bin" / other.name).symlink_to(other)
    for words in (*steps, linking):
        subprocess.run([swaps.get(word, word) for word in words], cwd=BUILD, check=True)


def plant(program, edits, folder):
    """Lays the program out in `folder` as in the repository. Returns the runner's arguments."""
    for shared in ("node_modules", "schemas"):
        (folder / shared).symlink_to(ROOT / shared)
    copies = []
    for path in program.paths():
        copies.append(folder / path.relative_to(ROOT))
        copies[-1].parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copies[-1])
    changed = {mutate(copies, old, new) for old, new in edits}
    if program.builds:
        _rebuild(program.builds, changed, folder)

    def fill(word):
        if word == "{python}":
            return sys.executable
        return str(folder / word) if "/" in word and (folder / word).exists() else word

    return [fill(word) for word in program.testee]
