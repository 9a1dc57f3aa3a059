"""How a plugin finds its host, joins it and leaves."""

import asyncio
import os
from pathlib import Path

from plugwire.bindings.socketio.as_host import Plugin
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE, Scene
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps
from plugwire.wire import launch


@case(covers=["CH-PORT", "CH-TRANSPORT", "CH-AUTH"])
async def connects_with_its_auth(plugin: Plugin) -> None:
    """The runner expects the plugin to open a WebSocket to the port in its environment variable,
    and to send CONNECT with a valid `auth`."""
    await plugin.start()


@case(covers=["CH-PORT"], fresh=True)
async def port_is_read_at_each_start(plugin: Plugin) -> None:
    """The runner starts the plugin twice on one workspace, with a different port each time, and
    expects it to connect to the new port."""
    await launch.run_once_elsewhere(plugin.scene, "CH-PORT")
    await plugin.start()


async def _reported_workspace(plugin: Plugin, rule: str) -> str:
    path: str = (await plugin.start()).auth["workspacePath"]
    try:
        names_it = Path(path).is_absolute() and Path(path).samefile(plugin.scene.workspace)
    except (OSError, ValueError):
        names_it = False
    if not names_it:
        expected = f"/workspacePath = {dumps(plugin.scene.workspace)}, from PLUGWIRE_WORKSPACE"
        raise Broken(rule, expected, f"/workspacePath = {dumps(path)}")
    return path


@case(covers=["CH-AUTH-WORKSPACE", "CH-NO-FOLDER"], in_walks=False)
async def auth_names_the_workspace(plugin: Plugin) -> None:
    """The runner checks that `workspacePath` in the plugin's CONNECT is the absolute path of the
    workspace folder. If the editor can open a window without a folder, the runner expects no
    connection and no crash there."""
    await _reported_workspace(plugin, "CH-AUTH-WORKSPACE")
    await launch.restart_without_folder(plugin.scene, "CH-NO-FOLDER")


@case(covers=["CH-AUTH-WORKSPACE"], in_walks=False)
async def awkward_workspace_name_survives(plugin: Plugin) -> None:
    """The workspace folder's name has capitals, spaces, a percent sign and non-ASCII characters.
    The runner expects it unchanged in `workspacePath`."""
    folder = plugin.scene.folder / "My Wörk 100%25 🔌"
    folder.mkdir()
    plugin.scene.workspace = str(folder)
    await _reported_workspace(plugin, "CH-AUTH-WORKSPACE")


async def _expect_spelling(plugin: Plugin, given: str, normal: Path) -> None:
    plugin.scene.workspace = given
    path = await _reported_workspace(plugin, "CH-AUTH-WORKSPACE")
    if os.path.normcase(path).removesuffix(os.sep) != os.path.normcase(normal):
        raise Broken(
            "CH-AUTH-NORMAL",
            f"/workspacePath = {dumps(str(normal))}",
            f"/workspacePath = {dumps(path)}",
        )


@case(covers=["CH-AUTH-NORMAL"], in_walks=False)
async def workspace_path_is_normalised(plugin: Plugin) -> None:
    """The editor gives its workspace's path with `.`, `..` and a repeated separator. The runner
    expects a normalised `workspacePath`."""
    normal = Path(plugin.scene.workspace)
    await _expect_spelling(plugin, f"{normal}/..//./{normal.name}", normal)


@case(covers=["CH-AUTH-NORMAL"], in_walks=False)
async def symbolic_link_is_not_resolved(plugin: Plugin) -> None:
    """The workspace folder is a symbolic link. The runner expects the link's own path as
    `workspacePath`."""
    link = plugin.scene.folder / "link"
    system.link_folder(link, Path(plugin.scene.workspace))
    await _expect_spelling(plugin, str(link), link)


def _hosts_tried(scene: Scene) -> set[str]:
    """Only a driver sees a request to a port that is not the runner's."""
    return {
        str(each.get("host"))
        for each in scene.driver.events.items
        if each["event"] == "local_request" and each.get("path") == scene.protocol.discovery["path"]
    }


async def _restart_without_port(plugin: Plugin, port_text: str | None) -> None:
    """The first start shows that the plugin connects at all, and how long it takes."""
    scene = plugin.scene
    launch.need_port_variable(scene)
    await plugin.start_working()
    await scene.stop_testee()
    plugin.attempts.items.clear()
    usual = _hosts_tried(scene)
    await launch.restart_idle(scene, port_text, "CH-NO-PORT-CALM")
    tried = [f"port {scene.port}"] if plugin.attempts.items else [*_hosts_tried(scene) - usual]
    if tried:
        given = "without the variable" if port_text is None else f"for the value {port_text}"
        raise Broken("CH-NO-PORT", f"no connection {given}", f"one to {min(tried)}")


@case(covers=["CH-NO-PORT", "CH-NO-PORT-CALM"], in_walks=False)
async def missing_port_is_no_error(plugin: Plugin) -> None:
    """The runner starts the plugin without the environment variable for the host's port, and
    expects no connection and no crash."""
    await _restart_without_port(plugin, None)


@case(covers=["CH-NO-PORT", "CH-NO-PORT-CALM"], in_walks=False)
async def unreadable_port_is_no_error(plugin: Plugin) -> None:
    """The runner starts the plugin with a word in the environment variable for the host's port, and
    expects no connection and no crash."""
    await _restart_without_port(plugin, "none")


@case(covers=["CH-NO-PORT", "CH-NO-PORT-CALM"], in_walks=False)
async def port_out_of_range_is_not_used(plugin: Plugin) -> None:
    """The runner gives the plugin its port plus 65536, which wraps to the real port in 16 bits, and
    expects no connection."""
    await _restart_without_port(plugin, str(plugin.scene.port + 65536))


@case(covers=["CH-DEACTIVATE"], needs=["deactivate"], waits=3)
async def deactivation_disconnects(plugin: Plugin) -> None:
    """The editor deactivates a connected plugin. The runner expects it to disconnect, and not to
    reconnect."""
    link = await plugin.start_working()
    plugin.scene.allow_exit()
    plugin.scene.driver.begin("deactivate")
    if not await link.packets.ends_within(PATIENCE):
        raise Broken("CH-DEACTIVATE", "the connection closes", f"it is open after {PATIENCE:g} s")
    await plugin.stays_away("CH-DEACTIVATE", plugin.first_retry_window)


@case(covers=["CH-DEACTIVATE"], needs=["deactivate"], waits=4)
async def deactivation_cancels_a_retry(plugin: Plugin) -> None:
    """The editor deactivates a plugin that is waiting to reconnect. The runner expects no further
    attempt."""
    link = await plugin.start_working()
    plugin.turning_away = True
    plugin.scene.allow_exit()
    link.socket.wire.cut()
    await asyncio.sleep(0.1)
    plugin.scene.driver.begin("deactivate")
    await plugin.scene.driver.answers.take(PATIENCE)
    # An attempt that began before the deactivation may still be arriving.
    await asyncio.sleep(SETTLE)
    await plugin.stays_away("CH-DEACTIVATE", 1.5 * plugin.first_retry_window)
