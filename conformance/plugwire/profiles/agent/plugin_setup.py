"""The set-up interface, for any agent."""

import itertools
import os
import re
from pathlib import Path
from typing import Any

from plugwire import strict_json
from plugwire.engine.case import case
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import code_of, error_code
from plugwire.profiles.agent.adapter import Adapter
from plugwire.strict_json import dumps

SYSTEMS = list(itertools.product(("linux", "darwin", "win32"), ("x64", "arm64")))

_PLACEHOLDER = re.compile(r"\{env:([^}]+)\}")
_NO_PLACEHOLDER = "needs an adapter whose configuration template has an {env:NAME} placeholder"


async def generate(adapter: Adapter, path: Path, variables: dict[str, str]) -> str:
    params = {"path": str(path), "variables": variables}
    await adapter.link.call("generateConfigFile", params, "AG-CONFIG")
    try:
        return path.read_bytes().decode(errors="replace")
    except OSError as error:
        raise Broken("AG-CONFIG", "the file is there", str(error.strerror)) from None


async def _template(adapter: Adapter) -> tuple[str, list[str]]:
    """Without variables, what is written is the template."""
    await adapter.meet()
    text = await generate(adapter, adapter.scene.folder / "template", {})
    names = sorted(set(_PLACEHOLDER.findall(text)))
    if not names:
        raise Skip(_NO_PLACEHOLDER)
    return text, names


def _filled(value: Any, variables: dict[str, str]) -> Any:
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda match: variables.get(match[1], match[0]), value)
    if isinstance(value, list):
        return [_filled(each, variables) for each in value]
    if isinstance(value, dict):
        return {_filled(name, variables): _filled(each, variables) for name, each in value.items()}
    return value


@case(covers=["AG-METHODS"])
async def unknown_workspace_has_nothing(adapter: Adapter) -> None:
    """The runner queries, disconnects and stops a workspace that was never started, and expects
    each request to succeed."""
    await adapter.meet()
    await adapter.expect_result("isRunning", {"running": False}, "AG-METHODS")
    await adapter.expect_result("getStatus", {"status": "none"}, "AG-METHODS")
    await adapter.expect_result("getSession", {"session": None}, "AG-METHODS")
    await adapter.expect_result("getEnvironmentVariables", {"variables": {}}, "AG-METHODS")
    await adapter.ask("disconnect", "AG-METHODS")
    await adapter.ask("stopServer", "AG-METHODS")


@case(covers=["AG-INFO"])
async def setup_info_is_given(adapter: Adapter) -> None:
    """The runner sends `getSetupInfo` for each system, and checks that the wrapper for this system
    is an executable file."""
    await adapter.meet()
    link = adapter.link
    for platform, arch in SYSTEMS:
        await link.call("getSetupInfo", {"platform": platform, "arch": arch}, "AG-INFO")
    wrapper = Path((await link.call("getSetupInfo", {}, "AG-INFO"))["wrapperEntryPoint"])
    if not os.access(wrapper, os.X_OK) or not wrapper.is_file():
        raise Broken("AG-INFO", "a wrapper that can be run", f"{wrapper}, which cannot")


@case(covers=["JSON-NULL"])
async def null_is_not_absent(adapter: Adapter) -> None:
    """The runner sends null for an optional member whose schema does not allow null, and expects
    the error `invalid_params`."""
    link = await adapter.meet_working()
    id = link.begin("getSetupInfo", {"platform": None})
    response = await link.response(id, "RPC-ANSWER", "a response")
    if error_code(response) != code_of("invalid_params"):
        raise Broken("JSON-NULL", f"the error {code_of('invalid_params')}", dumps(response))


@case(covers=["AG-CONFIG"])
async def variables_are_replaced(adapter: Adapter) -> None:
    """The runner has a configuration generated in a new folder, and expects the given variables in
    it. It expects variables of the adapter's own environment not to be used."""
    template, names = await _template(adapter)
    variables = {name: str(4100 + at) for at, name in enumerate(names)} | {"PLUGWIRE_UNUSED": "1"}
    text = await generate(adapter, adapter.scene.folder / "new" / "é €" / "config", variables)
    if text != _filled(template, variables):
        raise Broken("AG-CONFIG", _filled(template, variables), text)
    await adapter.meet({name: "4200" for name in names if name not in os.environ})
    text = await generate(adapter, adapter.scene.folder / "again", {})
    if text != template:
        raise Broken("AG-CONFIG", f"names without a value stay: {template}", text)


@case(covers=["AG-CONFIG-ESCAPE"])
async def values_are_escaped(adapter: Adapter) -> None:
    """The runner has a configuration generated with values that hold quotes, a backslash, a line
    end, `$&` and a placeholder. It expects valid JSON with exactly those values."""
    template, names = await _template(adapter)
    try:
        tree = strict_json.loads(template)
    except ValueError:
        raise Skip("needs an adapter whose configuration template is JSON") from None
    variables = {name: f'"\\\n é🔌 $& {name} {{env:PLUGWIRE_INNER}}' for name in names}
    variables["PLUGWIRE_INNER"] = "replaced twice"
    text = await generate(adapter, adapter.scene.folder / "config", variables)
    try:
        is_right = strict_json.same(strict_json.loads(text), _filled(tree, variables))
    except ValueError:
        is_right = False
    if not is_right:
        raise Broken("AG-CONFIG-ESCAPE", dumps(_filled(tree, variables)), text)


@case(covers=["AG-CONFIG-ATOMIC"])
async def old_file_is_replaced_at_a_stroke(adapter: Adapter) -> None:
    """The runner has a configuration file generated twice, and uses a hard link to see whether it
    was replaced or overwritten in place."""
    await adapter.meet()
    path = Path(adapter.workspace, "config")
    witness = adapter.scene.folder / "witness"
    template = await generate(adapter, path, {})
    names = _PLACEHOLDER.findall(template)
    try:
        witness.hardlink_to(path)
    except OSError:
        raise Skip("needs a file system with hard links") from None
    text = await generate(adapter, path, dict.fromkeys(names, "4100"))
    if names and text == template:
        raise Broken("AG-CONFIG", "the file is replaced", "its old text")
    # An adapter need not write a text that has not changed.
    if names and witness.samefile(path):
        raise Broken("AG-CONFIG-ATOMIC", "a new file takes its name", "it was written in place")
    if others := sorted(each.name for each in path.parent.iterdir() if each != path):
        raise Broken("AG-CONFIG-ATOMIC", "nothing else in the folder", ", ".join(others))
    if not names:
        raise Skip(_NO_PLACEHOLDER)


@case(covers=["AG-CONFIG-FOREIGN"])
async def users_file_is_not_replaced(adapter: Adapter) -> None:
    """The runner asks for a configuration at the path of a file that the adapter did not write. It
    expects the error `CONFIG_ERROR`, and the file to be unchanged."""
    await adapter.meet()
    link = adapter.link
    path = Path(adapter.workspace, "config.json")
    path.write_bytes(text := b'{"model": "written by hand"}')
    id = link.begin("generateConfigFile", {"path": str(path), "variables": {}})
    await adapter.expect_error(id, "CONFIG_ERROR", "AG-CONFIG-FOREIGN")
    if not path.is_file() or path.read_bytes() != text:
        raise Broken("AG-CONFIG-FOREIGN", "the file is as it was", "it has changed")


@case(covers=["AG-CONFIG-ERROR"])
async def unwritable_file_is_an_error(adapter: Adapter) -> None:
    """The runner asks for a configuration at a path that leads through a file, and at the path of a
    folder. It expects the error `CONFIG_ERROR` for both."""
    await adapter.meet()
    link = adapter.link
    folder = Path(adapter.workspace)
    await generate(adapter, folder / "config", {})
    for path in (folder / "config" / "inside", folder):
        id = link.begin("generateConfigFile", {"path": str(path), "variables": {}})
        await adapter.expect_error(id, "CONFIG_ERROR", "AG-CONFIG-ERROR")
