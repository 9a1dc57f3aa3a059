"""Measures the suites on mutants of the examples that nobody here has chosen."""

import json
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import tomli

from mutation.mutants import Mutant, sample

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
_MEMORY = ROOT / "build" / "mutate" / "catches.jsonl"
_LIKELY = 4
"""So many cases are tried before the others, since they have caught mutants nearby."""


@dataclass
class Example:
    name: str
    folders: list[str]
    mutated: list[str]
    arguments: list[str]
    harmless: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the mutants that do not matter, by the reason."""

    def paths(self) -> list[Path]:
        return [path for pattern in self.mutated for path in sorted(Path().glob(pattern))]


def _likely(example: Example, mutant: Mutant) -> list[str]:
    catches = map(json.loads, _MEMORY.read_text().splitlines())
    own = [each for each in catches if each["example"] == example.name]
    own.sort(key=lambda each: (each["path"] != str(mutant.path), abs(each["line"] - mutant.line)))
    return list(dict.fromkeys(each["case"] for each in own))[:_LIKELY]


def _judged(example: Example, mutant: Mutant | None, likely: list[str]) -> str:
    """The case that catches it and the rule, or nothing. A mutant may do anything, so it runs with
    no network, no sight of other processes, and only its own folder to write in."""
    with tempfile.TemporaryDirectory(prefix="mutant-") as folder:
        for name in ("conformance", "node_modules", "schemas"):
            Path(folder, name).symlink_to(ROOT / name)
        for name in example.folders:
            shutil.copytree(name, Path(folder, name), ignore=shutil.ignore_patterns("__pycache__"))
        if mutant:
            Path(folder, mutant.path).write_text(mutant.text, "utf-8")
        (temporary := Path(folder, "tmp")).mkdir()
        # bwrap's own /proc is partly covered, and under that no testee can make a sandbox.
        cage = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc", "bwrap"]
        cage += ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", "/proc", "/proc"]
        cage += ["--bind", folder, folder, "--chdir", folder, "--setenv", "TMPDIR", str(temporary)]
        cage += ["--setenv", "PYTHONPATH", str(HERE.parent), "--unshare-net"]
        words = [sys.executable if each == "{python}" else each for each in example.arguments]
        judge = [sys.executable, "-m", "mutation.judge", ",".join(likely)]
        command = [*cage, "--die-with-parent", *judge, "--strict", "--jobs=16", *words]
        return subprocess.check_output(command, text=True).strip()


def _outcome(example: Example, mutant: Mutant) -> str:
    labels = (reason for reason, ids in example.harmless.items() if mutant.id in ids)
    if label := next(labels, None):
        return label
    caught = _judged(example, mutant, _likely(example, mutant))
    # A busy machine must not add to the score, so the same case has to catch it twice.
    if caught:
        caught = _judged(example, mutant, caught.split()[:1])
    if caught:
        catch = {"path": str(mutant.path), "line": mutant.line, "case": caught.split()[0]}
        with _MEMORY.open("a") as memory:
            print(json.dumps({"example": example.name, **catch}), file=memory)
    print(f"  {caught or 'SURVIVED'}: {_shown(mutant)}", flush=True)
    return "caught" if caught else "survived"


def _shown(mutant: Mutant) -> str:
    return f"{mutant.id} {mutant.path.name}:{mutant.line} {mutant.change}"


def _measure(example: Example, arguments: Namespace) -> Counter[str]:
    mutants = sample(example.paths(), arguments.seed, arguments.count)
    mutants = [each for each in mutants if not arguments.only or each.id in arguments.only]
    print(example.name, flush=True)
    if arguments.list:
        harmless = {id for ids in example.harmless.values() for id in ids}
        print(*(f"  {_shown(each)}" for each in mutants if each.id not in harmless), sep="\n")
        return Counter()
    if mutants and (fault := _judged(example, None, [])):
        sys.exit(f"{example.name} fails as it is: {fault}")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        counts = Counter(pool.map(partial(_outcome, example), mutants))
    print(f"{example.name}: {dict(counts)}", flush=True)
    return counts


def main() -> None:
    stated = tomli.loads((HERE / "examples.toml").read_text("utf-8"))
    add = (parser := ArgumentParser(prog="scripts/mutate", description=__doc__)).add_argument
    add("examples", nargs="*", metavar="EXAMPLE", help=f"of {', '.join(stated)} (default: all)")
    add("--seed", type=int, required=True, help="decides the sample")
    add("--count", type=int, default=50, help="of mutants for each example (default: 50)")
    add("--jobs", type=int, default=4, help="mutants at once (default: 4)")
    add("--list", action="store_true", help="print those without a label, and run none")
    add("--only", metavar="ID", action="append", help="run just this one of the sample")
    arguments = parser.parse_args()
    for name in (each for each in arguments.examples if each not in stated):
        parser.error(f"there is no example {name}")
    _MEMORY.touch()
    examples = [Example(name, **stated[name]) for name in arguments.examples or stated]
    total = sum((_measure(each, arguments) for each in examples), Counter[str]())
    if matter := total["caught"] + total["survived"]:
        print(f"caught {total['caught']} of {matter} that matter ({total['caught'] / matter:.1%})")


main()
