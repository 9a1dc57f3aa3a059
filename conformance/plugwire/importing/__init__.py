"""Makes a protocol folder from what a team has already."""

import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plugwire import files, strict_json
from plugwire.errors import MachineError, UsageError
from plugwire.importing import documents, unions
from plugwire.importing.draft import Draft, Wishes
from plugwire.importing.published import acp, dap, lsp, mcp
from plugwire.importing.shapes import Shapes

_HERE = Path(__file__).parent
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_LONGEST_SECONDS = 120


def _run(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_LONGEST_SECONDS,
        check=False,
    )


def _bundle(compiler: str, path: Path, flags: Sequence[str], source: Path) -> dict[str, Any]:
    """The compiler reads every notation, draft and reference, and gives plain 2020-12."""
    done = _run([compiler, "bundle", *flags, "--", path])
    if path != source:
        # The user never sees what a module was exported to.
        done.stderr = re.sub(rf"{re.escape(str(path))}[:\d]*", lambda _: f"{source}:", done.stderr)
    if done.returncode:
        kind = UsageError if done.returncode == 2 else MachineError
        raise kind(done.stderr.strip().removeprefix("plugwirec: "))
    print(done.stderr, end="", file=sys.stderr)
    bundle: dict[str, Any] = strict_json.loads(done.stdout)
    return bundle


def _export(source: Path, target: Path) -> None:
    """A module is run by the interpreter on the PATH, since that has the user's packages."""
    files.read_text(source)
    if source.suffix == ".py":
        program = shutil.which("python3") or shutil.which("python") or sys.executable
        command = [program, "-B", str(_HERE / "export_pydantic.py")]
    elif node := shutil.which("node"):
        command = [node, str(_HERE / "export_zod.mjs")]
    else:
        raise MachineError(f"{source} needs Node.js, and `node` is not on the PATH")
    try:
        done = _run([*command, source.absolute(), target])
    except subprocess.TimeoutExpired:
        raise UsageError(f"{source} was still loading after {_LONGEST_SECONDS} s") from None
    if done.returncode or not target.exists():
        cause = "\n".join(done.stderr.strip().splitlines()[-12:]) or "it exited while it was loaded"
        raise UsageError(f"{source}, run by {command[0]}: {cause}")


def _read_bundle(bundle: dict[str, Any], source: Path, wishes: Wishes) -> Draft:
    about = bundle.pop("x-document", None)
    shapes = Shapes(bundle)
    match about and about.get("kind"):
        case "openrpc":
            return documents.read_openrpc(shapes, about, wishes)
        case "asyncapi":
            return documents.read_asyncapi(shapes, about, wishes)
        case "openapi" | "swagger":
            raise UsageError(
                "OpenAPI has no messages to import; `plugwirec diff` takes it as it is"
            )
    if mcp.fits(shapes):
        return mcp.read(shapes, source)
    if dap.fits(shapes):
        return dap.read(shapes)
    if acp.fits(shapes):
        return acp.read(shapes)
    kinds = {".py": "a module of pydantic models"} | dict.fromkeys(_SCRIPTS, "a module of schemas")
    return unions.read(shapes, wishes, kinds.get(source.suffix, "a JSON Schema"))


def read(compiler: str, source: Path, wishes: Wishes, flags: Sequence[str] = ()) -> Draft:
    """`flags` are the compiler's, on how schemas are read."""
    if source.is_dir() or source.name == "protocol.json":
        raise UsageError(
            f"{source} is a folder or a protocol.json; give a JSON Schema, an API document or a "
            "source module"
        )
    model: Any = None
    with contextlib.suppress(UsageError):
        model = files.read_json(source)
    if source.suffix in (".py", *_SCRIPTS):
        with tempfile.TemporaryDirectory(prefix="plugwire-") as folder:
            _export(source, exported := Path(folder, "exported.json"))
            model = _bundle(compiler, exported, flags, source)
    elif not lsp.fits(model):
        model = _bundle(compiler, source, flags, source)
    try:
        draft = lsp.read(model) if lsp.fits(model) else _read_bundle(model, source, wishes)
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None
    if not draft.messages:
        raise UsageError(f"{source}: it is {draft.kind} without any message")
    return draft
