"""An extension's manifest, and its way from `activate` to `deactivate`."""

from plugwire.bindings.stdio.plugin_cases import exits_when_input_ends
from plugwire.engine.case import case
from plugwire.engine.verdict import Broken
from plugwire.profiles.roo import semver
from plugwire.profiles.roo.extension import Extension, detectors_of, events_of, manifest_fault
from plugwire.strict_json import dumps


async def _check_status(extension: Extension) -> None:
    """A detector that comes or goes meanwhile may be listed or not."""
    extension.late.clear()
    listed = (await extension.link.call("status", {}, "ROO-STATUS"))["detectors"]
    if (set(listed) ^ set(extension.registered)) - extension.late:
        raise Broken("ROO-STATUS", f"the detectors {dumps(extension.registered)}", dumps(listed))


@case(covers=["ROO-MANIFEST", "ROO-EVENTS"])
async def manifest_is_valid(extension: Extension) -> None:
    """The runner checks the extension's manifest against its schema, and against the rules that a
    schema cannot state."""
    if fault := manifest_fault(extension.scene, await extension.start_with_manifest()):
        raise Broken("ROO-MANIFEST", "a valid manifest", fault)
    if extension.folder and not events_of(extension.stated):
        raise Broken("ROO-EVENTS", "an activation event", "none, so no host would start it")


@case(covers=["ROO-ENGINE"])
async def engine_range_includes_the_api(extension: Extension) -> None:
    """The runner checks that `engines.rooCode` in the manifest is an npm range that includes the
    version of this API."""
    engines = (await extension.start_with_manifest()).get("engines")
    wanted = engines.get("rooCode") if isinstance(engines, dict) else None
    version = extension.scene.protocol.constants["api_version"]
    expected = f"an engines.rooCode that includes {version}"
    try:
        if not isinstance(wanted, str) or not semver.includes(wanted, version):
            raise Broken("ROO-ENGINE", expected, dumps(wanted))
    except ValueError as error:
        raise Broken("ROO-ENGINE", expected, f"{dumps(wanted)}, in which {error}") from None


@case(covers=["ROO-ACTIVATE", "ROO-STATUS", "ROO-OWN-ID"])
async def activation_shows_in_status(extension: Extension) -> None:
    """The runner sends `status` before and after `activate`, and expects it to list the registered
    detectors."""
    await extension.meet()
    await _check_status(extension)
    await extension.activate()
    await _check_status(extension)
    extension.check_logs()


@case(covers=["ROO-DECLARED", "ROO-REGISTERS"])
async def declared_detectors_are_registered(extension: Extension) -> None:
    """The runner sends `activate`, and expects the extension to register each detector of its
    manifest once, and no other."""
    if fault := manifest_fault(extension.scene, await extension.start_with_manifest()):
        raise Broken("ROO-MANIFEST", "a valid manifest", fault)
    link = await extension.activate()
    declared = [each["id"] for each in detectors_of(extension.stated)]
    if missing := [id for id in declared if id not in extension.late]:
        received = f"none for {dumps(missing)}; a detector is tested only once it is registered"
        raise Broken("ROO-REGISTERS", "registerDetector before the result of activate", received)
    await link.still_answers("ROO-STATUS")


@case(covers=["ROO-DEACTIVATE", "ROO-DISPOSE", "RPC-END"])
async def deactivation_disposes(extension: Extension) -> None:
    """The runner sends `configurationChanged` and `deactivate`, and closes the input. It expects
    the extension to unregister its detectors and exit."""
    link = await extension.activate()
    link.notify("configurationChanged", {"configuration": extension.configuration})
    extension.scene.allow_exit()
    await link.call("deactivate", {}, "ROO-DEACTIVATE", extension.seconds("deactivate_timeout_ms"))
    if extension.registered:
        received = f"{dumps(extension.registered)} still registered"
        extension.scene.report("ROO-DISPOSE", "unregisterDetector for each detector", received)
    extension.check_logs()
    await exits_when_input_ends(extension)
