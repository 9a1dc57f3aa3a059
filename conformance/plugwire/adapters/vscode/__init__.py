"""--vscode: finds an extension's parts, and makes the command that runs it under our stand-in."""

import contextlib
import itertools
import json
import shutil
import tempfile
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from plugwire import files
from plugwire.adapters.vscode import advice
from plugwire.engine.settings import Fill
from plugwire.errors import UsageError, is_of_the_machine

_LOADER = Path(__file__).with_name("main.cjs")
_MOST_UNPACKED = 1 << 30
_MOST_ENTRIES = 100_000


def _unpack(package: Path, into: Path) -> Path:
    try:
        with zipfile.ZipFile(package) as archive:
            entries = archive.infolist()
            if (
                len(entries) > _MOST_ENTRIES
                or sum(each.file_size for each in entries) > _MOST_UNPACKED
            ):
                raise UsageError(f"{package} holds more than 1 GiB or {_MOST_ENTRIES} files")
            if "extension/package.json" not in archive.namelist():
                raise UsageError(f"{package} is not a .vsix: it has no extension/package.json")
            # This keeps every entry inside the folder, whatever its name.
            archive.extractall(into)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UsageError(f"{package} is neither a folder nor a readable .vsix: {error}") from None
    except OSError as error:
        if is_of_the_machine(error):
            raise
        raise UsageError(f"cannot unpack {package}: {error.strerror}") from None
    return into / "extension"


def _entry_point(folder: Path, manifest: object, shown: Path) -> Path:
    main = manifest.get("main") if isinstance(manifest, dict) else None
    if not isinstance(main, str) or not main:
        raise UsageError(f'the package.json of {shown} has no "main", so there is no code to run')
    for ending in ("", ".js", ".cjs", ".mjs", "/index.js"):
        if (candidate := folder / f"{main.lstrip('/')}{ending}").is_file():
            return candidate
    raise UsageError(
        f'{shown} is not built: its "main", {main}, does not exist. Build the extension first.'
    )


@contextlib.contextmanager
def prepare(arguments: Namespace) -> Iterator[tuple[Callable[[Fill], list[str]], str]]:
    """Gives the command, and the advice for an extension that does not connect."""
    extension, shims, settings = arguments.vscode, arguments.vscode_shim, dict(arguments.setting)
    node = shutil.which("node")
    if node is None:
        raise UsageError("--vscode needs Node.js, and there is no `node` on the PATH")
    for path in (extension, *shims):
        if not path.exists():
            raise UsageError(f"{path} does not exist")

    with tempfile.TemporaryDirectory(prefix="plugwire-") as scratch:
        folder = (extension if extension.is_dir() else _unpack(extension, Path(scratch))).resolve()
        manifest = files.read_json(folder / "package.json")
        plan = {
            "folder": str(folder),
            "main": str(_entry_point(folder, manifest, extension)),
            "manifest": manifest,
            "shims": [str(shim.resolve()) for shim in shims],
            "run": arguments.vscode_run,
            "skip": arguments.vscode_skip,
        }
        # This folder is `env.appRoot`, where extensions look up which editor they are in.
        Path(scratch, "product.json").write_text('{"nameShort": "Plugwire"}', encoding="utf-8")
        numbers = itertools.count()

        def command(fill: Fill) -> list[str]:
            """Other users can read a process's arguments, so the settings go into the file."""
            filled = {"settings": {key: fill(value) for key, value in settings.items()}}
            plan_file = Path(scratch, f"plan-{next(numbers)}.json")
            plan_file.write_text(json.dumps(plan | filled, default=float), encoding="utf-8")
            return [node, str(_LOADER), str(plan_file)]

        yield command, advice.on_silence(manifest, settings, bool(arguments.vscode_run))
