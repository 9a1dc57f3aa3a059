"""Where a plugin polls, and as whom."""

from plugwire.engine.case import case
from plugwire.engine.verdict import Skip
from plugwire.profiles.wormhole.editor import Editor
from plugwire.wire import launch


@case(covers=["WH-PORT"])
async def port_comes_from_the_variable(plugin: Editor) -> None:
    """The runner gives its port only in `WORMHOLE_PORT`, and expects a poll there."""
    launch.need_port_variable(plugin.scene)
    await plugin.start()


@case(covers=["WH-PORT"], fresh=True)
async def port_is_read_at_each_start(plugin: Editor) -> None:
    """The runner starts the plugin twice on one workspace, with a different port each time, and
    expects it to poll the new port."""
    await launch.run_once_elsewhere(plugin.scene, "WH-PORT")
    await plugin.start()


async def _polls_for(plugin: Editor, leaf: str, rule: str) -> None:
    folder = plugin.scene.folder / "projects" / leaf
    try:
        folder.mkdir(parents=True)
    except OSError:
        raise Skip(f"needs a file system that allows a folder named {leaf}") from None
    plugin.scene.workspace = str(folder)
    plugin.name_rule = rule
    await plugin.start_working()


@case(covers=["WH-PROJECT", "WH-ROLE", "WH-NO-FOLDER"], in_walks=False)
async def polls_for_its_folder_as_an_editor(plugin: Editor) -> None:
    """The workspace is the folder `My-notes.v2`. The runner expects a poll for exactly that project
    name, as an editor. If the editor can open a window without a folder, the runner expects no
    poll and no crash there."""
    await _polls_for(plugin, "My-notes.v2", "WH-PROJECT")
    await launch.restart_without_folder(plugin.scene, "WH-NO-FOLDER")


@case(covers=["WH-PROJECT"], in_walks=False)
async def name_is_encoded_once_at_most(plugin: Editor) -> None:
    """The workspace folder's name has a space, plus signs and non-ASCII characters. The runner
    expects a poll for exactly that project name."""
    await _polls_for(plugin, "c++ straße 🔌", "WH-PROJECT")


@case(covers=["WH-ESCAPE"], in_walks=False)
async def hash_in_the_name_is_encoded(plugin: Editor) -> None:
    """The workspace is the folder `c#-notes`. The runner expects the `#` to be percent-encoded,
    since it would start a URL's fragment."""
    await _polls_for(plugin, "c#-notes", "WH-ESCAPE")


@case(covers=["WH-ESCAPE"], in_walks=False)
async def question_mark_in_the_name_is_encoded(plugin: Editor) -> None:
    """The workspace is the folder `why?not`. The runner expects the `?` to be percent-encoded,
    since it would start a URL's query."""
    await _polls_for(plugin, "why?not", "WH-ESCAPE")


@case(covers=["WH-ESCAPE"], in_walks=False)
async def percent_in_the_name_is_encoded(plugin: Editor) -> None:
    """The workspace is the folder `a%20b`. The runner expects the `%` to be percent-encoded, since
    the poll would otherwise be for the project `a b`."""
    await _polls_for(plugin, "a%20b", "WH-ESCAPE")
