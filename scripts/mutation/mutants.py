"""The mutants of an example, as the two tools make them, and a seeded sample of those."""

import ast
import hashlib
import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from random import Random
from typing import Any


@dataclass(frozen=True)
class Mutant:
    path: Path
    source: str
    start: int
    end: int
    new: str

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.start) + 1

    @property
    def text(self) -> str:
        return self.source[: self.start] + self.new + self.source[self.end :]

    @property
    def change(self) -> str:
        """On one line, with the rest of the lines that it touches."""
        before = self.source[: self.start].rpartition("\n")[2]
        after = self.source[self.end :].partition("\n")[0]
        old = self.source[self.start : self.end]
        old, new = (" ".join(each.split()) for each in (old, self.new))
        return f"{before.lstrip()}«{old[:60]} → {new[:60]}»{after}"

    @property
    def id(self) -> str:
        """It outlasts a change elsewhere in the file."""
        context = self.source[: self.start].rsplit("\n", 2)[-2:]
        return hashlib.sha256(f"{self.path.name}{context}{self.change}".encode()).hexdigest()[:6]


def _of_javascript(paths: Sequence[Path]) -> Iterator[Mutant]:
    lister = Path(__file__).with_name("stryker.mjs")
    for each in json.loads(subprocess.check_output(["node", lister, *paths])):
        path = Path(each["fileName"])
        lines = (source := path.read_text("utf-8")).split("\n")
        start, end = (
            sum(len(line) + 1 for line in lines[: place["line"]]) + place["column"]
            for place in (each["location"]["start"], each["location"]["end"])
        )
        # Stryker swaps nodes of a tree, so an operator of another precedence needs brackets.
        is_operation = each["mutatorName"] in ("LogicalOperator", "ArithmeticOperator")
        new = f"({each['replacement']})" if is_operation else each["replacement"]
        yield Mutant(path, source, start, end, new)


def _without_annotations(source: str) -> str | None:
    """None for what is no Python, as when the `**` of a call is taken for an operator."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        for name in ("annotation", "returns"):
            if getattr(node, name, None):
                setattr(node, name, ast.Constant(None))
    return ast.dump(tree)


def _shared(one: str, other: str) -> int:
    """The length of their common beginning."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _of_python(path: Path) -> Iterator[Mutant]:
    """One for each place and kind. cosmic-ray has a dozen for each operator, which would crowd the
    sample with changes that fail at once."""
    parsing, mutating = import_module("cosmic_ray.ast"), import_module("cosmic_ray.mutating")
    provider = import_module("cosmic_ray.operators.provider").OperatorProvider()
    source = path.read_text("utf-8")
    places: dict[object, list[tuple[Any, int]]] = {}
    nodes = list(parsing.ast_nodes(parsing.get_ast(source)))
    for name in (each for each in provider if not provider[each].arguments()):
        operator: Any = provider[name]()
        spots = (spot for node in nodes for spot in operator.mutation_positions(node))
        for occurrence, spot in enumerate(spots):
            places.setdefault((spot, name.partition("_")[0]), []).append((operator, occurrence))
    plain = _without_annotations(source)
    for place, variants in places.items():
        text = mutating.mutate_code(source, *Random(str(place)).choice(variants))
        if _without_annotations(text) not in (plain, None):
            start = _shared(source, text)
            kept = _shared(source[start:][::-1], text[start:][::-1])
            yield Mutant(path, source, start, len(source) - kept, text[start : len(text) - kept])


def sample(paths: Sequence[Path], seed: int, count: int) -> list[Mutant]:
    """By a hash of each, so that a change to an example keeps most of the sample."""
    scripts = [each for each in paths if each.suffix != ".py"]
    every = [mutant for each in paths if each.suffix == ".py" for mutant in _of_python(each)]
    every += _of_javascript(scripts) if scripts else ()
    distinct = {each.id: each for each in every}.values()
    drawn = sorted(distinct, key=lambda each: Random(f"{seed}/{each.id}").random())[:count]
    return sorted(drawn, key=lambda each: (each.path, each.start))
