"""plugwire init"""

import json
import re
from argparse import Namespace
from pathlib import Path

from plugwire import bindings, files, saving, vectors
from plugwire.engine import system
from plugwire.errors import Exit, UsageError

_TEMPLATES = Path(__file__).parents[1] / "templates"


def _manifest(template: Path, name: str, binding: str) -> str:
    manifest = files.read_json(template)
    manifest |= {"name": name, "binding": binding}
    if "discovery" in manifest:
        manifest["discovery"]["port_env"] = f"{re.sub('[.-]', '_', name).upper()}_PORT"
    return json.dumps(manifest, indent=2) + "\n"


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]*", name):
        rule = "a letter, and then letters, digits, `.`, `_` and `-`"
        raise UsageError(f"{name!r} cannot name a protocol; give a --name of {rule}")


def as_argument(folder: Path) -> str:
    """A bare name could be taken for a shipped profile's."""
    return system.shell_words([f"./{folder}" if str(folder) == folder.name else str(folder)])


def run(arguments: Namespace) -> Exit:
    folder: Path = arguments.folder
    name = arguments.name or folder.resolve().name
    check_name(name)
    templates = {"spec.md": _TEMPLATES / "spec.md"} | {
        each.name.removesuffix(".in"): each
        for shape in bindings.REGISTRY[arguments.binding].templates
        for each in (_TEMPLATES / shape).iterdir()
    }
    if taken := [each for each in (*templates, "vectors.jsonl") if (folder / each).exists()]:
        raise UsageError(
            f"{folder} has {', '.join(sorted(taken))} already, and nothing was written"
        )
    for target, template in templates.items():
        is_manifest = target == "protocol.json"
        text = (
            _manifest(template, name, arguments.binding)
            if is_manifest
            else files.read_text(template)
        )
        saving.save(folder / target, text)

    shown = as_argument(folder)
    print(f"{folder} has a protocol of two requests, to change into yours.")
    if compiler := vectors.compiler():
        saving.save(folder / "vectors.jsonl", vectors.make(compiler, folder))
    else:
        print("It has no vectors yet, since plugwirec is not on the PATH.")
    print("After a change to its schemas, and then to test a host:\n")
    print(f"  plugwirec samples {shown} > {shown}/vectors.jsonl")
    print(f"  plugwire test {shown} --role host -- COMMAND")
    return Exit.FINE
