"""Loads what an author has put beside protocol.json: cases.py and spec.md."""

import ast
import asyncio
import contextlib
import inspect
import sys
import traceback
import types
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from plugwire import files, spec
from plugwire.engine.case import Case
from plugwire.engine.verdict import Broken, NoVerdict, Skip
from plugwire.errors import UsageError, suggestion
from plugwire.protocol import Protocol
from plugwire.session.peer import Peer
from plugwire.spec import Requirement
from plugwire.strict_json import dumps

CASES = "cases.py"
SPEC = "spec.md"

Body = Callable[[Peer], Awaitable[None]]


@dataclass(frozen=True)
class Written:
    body: Body
    role: str
    covers: tuple[str, ...]
    waits: float


def case(*, role: str, covers: Sequence[str] = (), waits: float = 0) -> Callable[[Body], Written]:
    """`role` is the testee's. A failed `assert` breaks the first of `covers`."""
    listed = (covers,) if isinstance(covers, str) else tuple(covers)
    return lambda body: Written(body, role, listed, waits)


def _place(error: BaseException, path: Path) -> traceback.FrameSummary | None:
    frames = traceback.extract_tb(error.__traceback__)
    return next((each for each in reversed(frames) if each.filename == str(path)), None)


def _fault(error: BaseException, path: Path) -> str:
    place = _place(error, path)
    line = place.lineno if place else getattr(error, "lineno", None)
    text = error.msg if isinstance(error, SyntaxError) else error
    return f"{path}{f':{line}' if line else ''}: {type(error).__name__}: {text}"


def _check_names(tree: ast.Module, path: Path) -> None:
    """Python would let a second function of a name replace the first, and its case with it."""
    lines: dict[str, int] = {}
    for each in (each for each in tree.body if isinstance(each, ast.AsyncFunctionDef)):
        if (first := lines.setdefault(each.name, each.lineno)) != each.lineno:
            raise UsageError(f"{path}:{each.lineno}: {each.name} is also defined on line {first}")


def _execute(path: Path) -> dict[str, Any]:
    module = types.ModuleType(f"plugwire_cases_{abs(hash(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    source = files.read_text(path)
    sys.path.insert(0, str(path.parent))
    try:
        tree = ast.parse(source, path)
        exec(compile(tree, path, "exec", optimize=0), vars(module))
    except (Exception, SystemExit) as error:
        raise UsageError(_fault(error, path)) from None
    finally:
        sys.path.remove(str(path.parent))
    _check_names(tree, path)
    return vars(module)


@contextlib.contextmanager
def _watched(peer: Peer, rule: str) -> Iterator[list[Any]]:
    """Gathers the peer's coroutines. One that is never awaited would let its case pass."""
    calls: list[Any] = []

    def call(method: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        calls.append(method(*arguments, **named))
        return calls[-1]

    before = {
        name: getattr(peer, name)
        for name in ("rule", "request", "expect", "reconnect", "act", "event")
    }
    vars(peer).update({name: partial(call, each) for name, each in before.items()}, rule=rule)
    try:
        yield calls
    finally:
        vars(peer).update(before)


async def _call(body: Body, peer: Peer, rule: str, path: Path) -> None:
    try:
        with _watched(peer, rule) as calls:
            await body(peer)
    except AssertionError as error:
        place = _place(error, path)
        expected = f"{place.line} ({path.name}:{place.lineno})" if place else "its assertion holds"
        last = dumps(peer.link.history[-1]) if peer.link.history else "nothing"
        raise Broken(rule, expected, str(error) or last) from None
    except (Broken, NoVerdict, Skip, asyncio.CancelledError, GeneratorExit, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise NoVerdict(f"a fault in the case: {_fault(error, path)}") from None
    for each in calls:
        if inspect.getcoroutinestate(each) == inspect.CORO_CREATED:
            raise NoVerdict(f"a fault in the case: {path}: {each.__name__}() lacks its `await`")


@dataclass
class Folder:
    requirements: dict[str, Requirement] = field(default_factory=dict)
    cases: dict[str, list[Case]] = field(default_factory=lambda: {each: [] for each in spec.ROLES})
    samples: Mapping[str, Any] = field(default_factory=dict)
    prepare: Body | None = None


def _check_samples(protocol: Protocol, samples: Any, path: Path) -> Mapping[str, Any]:
    if not isinstance(samples, dict):
        raise UsageError(f"{path}: SAMPLES must be a dict, by the name of a message or type")
    for name, value in samples.items():
        if name not in protocol.schemas:
            hint = suggestion(str(name), protocol.schemas)
            raise UsageError(
                f"{path}: SAMPLES has {name}, which the protocol does not declare{hint}"
            )
        if fault := protocol.schemas[name].fault(value):
            raise UsageError(f"{path}: SAMPLES has an invalid {name}: {fault}")
    return samples


def _add_case(folder: Folder, written: Written, known: Mapping[str, Any], path: Path) -> None:
    name = written.body.__name__.replace("_", "-")
    summary = " ".join((inspect.getdoc(written.body) or name).split())
    if written.role not in spec.ROLES or not inspect.iscoroutinefunction(written.body):
        raise UsageError(f"{path}: {name} must be an `async def`, with the role plugin or host")
    if not isinstance(written.waits, int | float):
        raise UsageError(f"{path}: {name} must give `waits` as a number of seconds")
    covers = written.covers or (name.upper(),)
    if not written.covers:
        own = Requirement(covers[0], "MUST", (written.role,), "ours", summary, str(path))
        folder.requirements[own.id] = own
    for each in covers:
        rule = folder.requirements.get(each) or known.get(each)
        if rule is None:
            hint = suggestion(each, [*folder.requirements, *known])
            raise UsageError(f"{path}: {name} covers {each}, which {SPEC} does not state{hint}")
        if written.role not in rule.roles:
            raise UsageError(
                f"{path}: {name} covers {each}, which does not apply to a {written.role}"
            )

    async def body(peer: Peer) -> None:
        await peer.meet()
        await _call(written.body, peer, covers[0], path)

    body.__doc__ = summary
    folder.cases[written.role].append(Case(name, body, covers, (), written.waits))


def read_page(
    protocol: Protocol, known: Mapping[str, Requirement]
) -> tuple[dict[str, Requirement], dict[tuple[str, str], str]]:
    """The folder's own requirements, and why it waives some of the `known` ones for a role."""
    page, found = protocol.folder / SPEC, {}
    if not page.exists():
        return {}, {}
    for rule in spec.read_file(page, str(page)):
        if rule.id in found or rule.id in known:
            raise UsageError(f"{page}: there is a requirement {rule.id} already")
        found[rule.id] = replace(rule, roles=tuple(map(protocol.role_named, rule.roles)))
        if not {*found[rule.id].roles} <= {*spec.ROLES, "codec"}:
            raise UsageError(
                f"{page}: {rule.id} binds the {rule.roles[0]}, and the protocol has no such role"
            )
    waived = {(id, protocol.role_named(role)): why for id, role, why in spec.read_waivers(page)}
    for id, _ in waived:
        if id not in known:
            raise UsageError(
                f"{page}: there is no requirement {id} to waive{suggestion(id, known)}"
            )
    return found, waived


def load(protocol: Protocol, known: Mapping[str, Requirement]) -> Folder:
    """`known` are the requirements that its cases may cover."""
    folder, path = Folder(), protocol.folder / CASES
    members = _execute(path) if path.exists() else {}
    folder.samples = _check_samples(protocol, members.get("SAMPLES", {}), path)
    if prepare := members.get("prepare"):
        if not inspect.iscoroutinefunction(prepare):
            raise UsageError(f"{path}: prepare must be an `async def`")
        folder.prepare = lambda peer: _call(prepare, peer, "MSG-TAKES", path)
    for each in members.values():
        if isinstance(each, Written):
            _add_case(folder, replace(each, role=protocol.role_named(each.role)), known, path)
    return folder
