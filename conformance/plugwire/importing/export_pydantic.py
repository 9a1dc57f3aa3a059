"""Writes the JSON Schema of a module's pydantic models. It runs in the user's own Python.

usage: python export_pydantic.py MODULE.py OUTPUT
"""

import importlib
import json
import sys
import typing
from pathlib import Path
from types import ModuleType
from typing import Any


def _load(path: Path) -> ModuleType:
    """Under its package's name, so that relative imports work."""
    parts = [] if path.stem == "__init__" else [path.stem]
    folder = path.parent
    while (folder / "__init__.py").exists():
        parts.insert(0, folder.name)
        folder = folder.parent
    # This script's own folder has modules that could hide the user's.
    sys.path[0] = str(folder)
    sys.modules.pop(parts[0], None)
    return importlib.import_module(".".join(parts))


def main(source: str, output: str) -> None:
    module = _load(Path(source).resolve())
    pydantic = sys.modules.get("pydantic")
    if pydantic is None or not hasattr(pydantic, "TypeAdapter"):
        sys.exit("it has no models of pydantic 2")

    def is_of_models(value: Any) -> bool:
        if isinstance(value, type) and typing.get_origin(value) is None:
            is_own = value.__module__.partition(".")[0] != "pydantic"
            return is_own and hasattr(value, "__pydantic_core_schema__")
        # The statement `type` makes an alias, with the union as its value.
        is_alias = type(value).__name__ == "TypeAliasType"
        return any(map(is_of_models, [value.__value__] if is_alias else typing.get_args(value)))

    adapters = {
        name: each if isinstance(each, pydantic.TypeAdapter) else pydantic.TypeAdapter(each)
        for name, each in vars(module).items()
        if not name.startswith("_")
        and (isinstance(each, pydantic.TypeAdapter) or is_of_models(each))
    }
    schemas, shared = pydantic.TypeAdapter.json_schemas(
        [(name, "validation", each) for name, each in adapters.items()]
    )
    definitions = {name: each for (name, _), each in schemas.items()} | shared.get("$defs", {})
    Path(output).write_text(json.dumps({"$defs": definitions}), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
