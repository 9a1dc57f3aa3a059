"""The cases can fail."""

import sys
from pathlib import Path

import pytest
from mutants import assert_caught, each_of, mutant_of
from plugwire.profiles.roo import semver
from support import ROOT, SERVER_PROGRAM

EXAMPLE = ROOT / "examples" / "roo" / "python-detector"
VALID = "findings-are-valid"
DECLARED = "declared-detectors"

PLUGIN_FAULTS = [
    ("ROO-MANIFEST", "manifest-is-valid", '"publisher": "plugwire",', ""),
    ("ROO-EVENTS", "manifest-is-valid", '"activationEvents"', '"ignored"'),
    ("ROO-REGISTERS", DECLARED, '"errorDetectors": [', '"errorDetectors": [{"id": "absent"},'),
    ("ROO-ENGINE", "engine-range", "^1.0.0", "^2.0.0"),
    ("ROO-ENGINE", "engine-range", "^1.0.0", "latest"),
    ("ROO-ACTIVATE", "activation-shows", '"activate": {"event": ""}', '"activate": {"cause": ""}'),
    ("ROO-REGISTERS", DECLARED, 'self.set_registered(method == "activate")', "pass"),
    ("ROO-DECLARED", DECLARED, 'DETECTOR = "syntax"', 'DETECTOR = "other"'),
    ("ROO-STATUS", "activation-shows", "[DETECTOR] if self.is_registered else []", "[DETECTOR]"),
    ("ROO-DISPOSE", "deactivation", 'set_registered(method == "activate")', "set_registered(True)"),
    ("ROO-DEACTIVATE", "deactivation", '    "deactivate": {},\n', ""),
    ("ROO-NO-DETECTOR", "unknown-detector", ' or params["detectorId"] != DETECTOR', ""),
    ("ROO-COPES", VALID, "        kind = {", "        wire.check(found, {})\n        kind = {"),
    ("ROO-OWN-ID", VALID, '"extensionId": self.id', '"extensionId": "another"'),
    ("ROO-FINDING", VALID, "start + end,", "(2, 1, 2, 0),"),
    ("ROO-RANGE", VALID, "start + end,", "(1, 0, 1, 99),"),
    ("RPC-SCHEMA", VALID, '"severity": "error"', '"severity": "fatal"'),
    (
        "ROO-DETECT",
        VALID,
        "        kind = {",
        "        __import__('time').sleep(99)\n        kind = {",
    ),
]


@each_of(PLUGIN_FAULTS)
def test_a_faulty_extension_is_caught(tmp_path, requirement, pattern, old, new):
    mutant = mutant_of(EXAMPLE, tmp_path, old, new)
    assert_caught(tmp_path, requirement, pattern, "--extension", mutant, profile="roo")


HOST_FAULTS = [
    ("ROO-START", "only-its-events", "onCommand:plugwire.never", "onStartup"),
    ("ROO-START", "each-event", '"onLanguage:c"', '"onLanguage:cpp"'),
    ("ROO-UNFIT", "unfit", "^900.0.0", "*"),
    ("ROO-REGISTRY", "only-declared", '{"id":"main"}', '{"id":"main"},{"id":"undeclared"}'),
    ("ROO-CHOOSE", "detectors-are-chosen", "targetTypes", "ignored"),
    ("ROO-CHOOSE", "detectors-are-chosen", "targetLanguageIds", "ignored"),
    ("ROO-CHOOSE", "detectors-are-chosen", "targetModes", "ignored"),
    ("ROO-SETTINGS", "configuration-has", '"default":80', '"ignored":80'),
    ("ROO-SECRETS", "secrets-are", '"name":"third"', '"name":"third","permissions":["secrets"]'),
    ("ROO-CONSENT", "need-consent", '"secrets",', '"network",'),
    ("ROO-SANDBOX", "sandbox", '"permissions":[]', '"permissions":["network"]'),
    ("ROO-SANDBOX", "sandbox", '["workspace:read"]', '["workspace:write"]'),
    ("ROO-SANDBOX", "sandbox", "FLAG", "--no-sandbox"),
    ("ROO-CONTAIN", "hang-is", "FLAG", "--timeout=600000"),
]


@each_of(HOST_FAULTS)
def test_a_faulty_host_is_caught(tmp_path, requirement, pattern, old, new):
    host = [sys.executable, Path(__file__).with_name("misled_host.py"), old, new, SERVER_PROGRAM]
    options = ["--role", "host", "--", *host]
    assert_caught(tmp_path, requirement, pattern, *options, profile="roo", scale=2)


def test_ranges_are_judged_as_npm_does():
    for wanted in ("", "*", "1.10.x", "=v1.10.2", "^1.2", "~1.10.1", ">1.9", "1.2 - 1.10", "0||^1"):
        assert semver.includes(wanted, "1.10.2"), wanted
    for wanted in ("2", "1.1", "~1.9", "^1.11", ">1.10", ">*", "1.10.2-rc.1", "1 - 1.9", "^0"):
        assert not semver.includes(wanted, "1.10.2"), wanted
    for wanted in ("soon", "1 || soon", "1 | 2", "^", "1.", "01", "1.0.0.0", ">=1,<2"):
        with pytest.raises(ValueError, match="no comparator"):
            semver.includes(wanted, "1.10.2")
