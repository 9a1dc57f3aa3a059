"""Imports run one way, and only a profile's own folders know its name."""

import ast
import re
from pathlib import Path

import pytest
from plugwire import profiles
from plugwire.bindings import REGISTRY
from support import ROOT

PACKAGE = ROOT / "conformance" / "plugwire"
PROFILES = sorted({each.protocol.name for each in profiles.every()})
BINDINGS = ["longpoll", "socketio", "stdio"]

# Each may use those of the rows above it.
C_LAYERS = [
    ["codec/runtime", "codec/include"],
    ["codec/files"],
    ["codec/compiler", "codec/cjson", "codec/fuzzing"],
    ["protocol/common", "protocol/include"],
    [f"protocol/{each}" for each in BINDINGS],
    [f"protocol/{each}" for each in PROFILES],
    ["transport"],
    ["reference-server", "reference-client"],
]
PYTHON_LAYERS = [
    ["confining", "errors", "hiding", "pointer", "resources", "strict_json"],
    ["files"],
    ["oracle", "saving", "spec"],
    ["vectors"],
    ["envelopes"],
    ["protocol"],
    ["engine", "importing"],
    ["adapters", "wire"],
    ["session"],
    ["bindings"],
    ["suites"],
    ["reports"],
    ["cases", "profiles"],
    ["codec", "known_failures"],
    ["fuzz", "mock", "options", "parser"],
    ["commands", "config"],
    ["cli", "pytest_plugin"],
    ["__init__", "__main__"],
]


def ranks(layers):
    return {part: rank for rank, row in enumerate(layers) for part in row}


def c_sources():
    folders = ("codec", "protocol", "transport", "reference-server", "reference-client")
    found = (path.relative_to(ROOT) for each in folders for path in (ROOT / each).rglob("*.[ch]"))
    return [path for path in found if "tests" not in path.parts]


def c_part(path):
    (part,) = [each for each in ranks(C_LAYERS) if Path(each) in path.parents]
    return part


def c_uses():
    sources = c_sources()
    for path in sources:
        for name in re.findall(r'^#include "(.*)"', (ROOT / path).read_text(), re.MULTILINE):
            meant = {c_part(each) for each in sources if f"/{each}".endswith(f"/{name}")}
            if c_part(path) not in meant:
                yield from ((path, c_part(path), each) for each in meant)


def python_imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + each.name).split(".") for each in node.names)
            yield from (each[1:] for each in names if each[0] == "plugwire")


def python_uses():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).with_suffix("").parts[0]
        yield from ((path, own, each[0]) for each in python_imports(path) if each[0] != own)


@pytest.mark.parametrize(
    ("layers", "uses"), [(C_LAYERS, c_uses), (PYTHON_LAYERS, python_uses)], ids=["c", "python"]
)
def test_imports_run_one_way(layers, uses):
    rank, found = ranks(layers), list(uses())
    assert len(found) > 100
    # The folder `include` has the headers of its own row.
    assert [
        (str(path), used)
        for path, own, used in found
        if rank[used] >= rank[own] + used.endswith("/include")
    ] == []


def test_the_references_use_only_public_headers():
    """And their own, those of the generated codecs, and the plumbing of every program."""
    sources = c_sources()
    own = ("reference-server", "reference-client", "transport/program", "transport/support")

    def is_own(path):
        return str(path).startswith(own)

    def is_open(path):
        is_public = path.parts[-3:-1] == ("include", "plugwire")
        return is_public or is_own(path) or c_part(path) == "codec/files"

    included = [
        (path, name)
        for path in filter(is_own, sources)
        for name in re.findall(
            r'^#include (?:"|<(?=plugwire/))(.*)[">]', (ROOT / path).read_text(), re.M
        )
    ]
    assert sum(name.startswith("plugwire/") for _, name in included) > 15
    for path, name in included:
        meant = [each for each in sources if f"/{each}".endswith(f"/{name}")]
        assert ".." not in name and (not meant or any(map(is_open, meant))), (path, name)


def test_only_the_drivers_layer_knows_its_lines():
    machines = [each for each in c_sources() if each.parts[0] == "protocol" and each.suffix == ".c"]
    knows = re.compile(r'#include ".*driver.*\.h"|PLW_EVENT_(ANSWER|REPORT|TASK)')
    found = {each.name for each in machines if knows.search((ROOT / each).read_text())}
    assert found and [name for name in found if not name.startswith("driver")] == []


def test_the_references_do_not_use_the_compiler_and_no_profile_uses_another():
    assert [each for each in c_uses() if each[2] == "codec/compiler"] == []
    for name in PROFILES:
        for path in (PACKAGE / "profiles" / name).rglob("*.py"):
            assert {each[1] for each in python_imports(path) if each[0] == "profiles"} <= {name}


def test_the_general_parts_know_no_profile():
    python = (
        "bindings",
        "engine",
        "envelopes",
        "fuzz",
        "mock",
        "protocol",
        "reports",
        "session",
        "suites",
        "wire",
    )
    general = {
        *C_LAYERS[0],
        *C_LAYERS[1],
        *C_LAYERS[2],
        "protocol/common",
        *C_LAYERS[4],
        "transport",
    }
    paths = [ROOT / each for each in c_sources() if c_part(each) in general]
    paths += [path for each in python for path in (PACKAGE / each).rglob("*.py")]
    named = re.compile(rf"(?<![a-z-])({'|'.join(PROFILES)})(?![a-z])", re.IGNORECASE)
    assert [(path, found[0]) for path in paths if (found := named.search(path.read_text()))] == []


def _names_a_binding(node):
    return any(isinstance(each, ast.Constant) and each.value in REGISTRY for each in ast.walk(node))


def _reads_the_binding(node):
    return any(
        isinstance(each, ast.Attribute) and each.attr == "binding" for each in ast.walk(node)
    )


def uses_of_a_name(source):
    """Comparisons with a binding's name, and tables that have several as their keys."""
    for node in ast.walk(ast.parse(source)):
        is_choice = isinstance(node, ast.Compare | ast.Match | ast.Subscript | ast.Call)
        if is_choice and _reads_the_binding(node) and _names_a_binding(node):
            yield node.lineno
        listed = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", ())
        if sum(isinstance(each, ast.Constant) and each.value in REGISTRY for each in listed) > 1:
            yield node.lineno


def test_only_bindings_and_envelopes_know_a_binding_by_its_name():
    assert [*uses_of_a_name('a.binding == "stdio"\nb = {"stdio": 1, "longpoll": 2}')] == [1, 2]
    inside = {PACKAGE / "bindings", PACKAGE / "envelopes"}
    outside = [path for path in PACKAGE.rglob("*.py") if not inside & set(path.parents)]
    assert [(path, line) for path in outside for line in uses_of_a_name(path.read_text())] == []
    for path in (each for each in outside if PACKAGE / "profiles" not in each.parents):
        modules = {each[1] for each in python_imports(path) if each[0] == "bindings" and each[1:]}
        assert not modules & {each.module for each in REGISTRY.values()}, path
