"""Each suite's wall time with real timers, beside that of its slowest case."""

import json
import subprocess
import time

from bench.building import PROGRAMS, ROOT, WORK, Command, Failure, run
from bench.report import Table

RUNNER = ROOT / ".venv" / "bin" / "plugwire"
REFERENCES = {"plugin": "plugwire-client", "host": "plugwire-server"}


def row(profile: str, role: str) -> list[str]:
    report = WORK / "suite.json"
    reference: Command = [PROGRAMS / REFERENCES[role], profile]
    options: Command = ["--no-config", "--role", role, "--json", report]
    began = time.perf_counter()
    done = subprocess.run(
        [RUNNER, "test", profile, *options, "--", *reference], capture_output=True
    )
    wall = time.perf_counter() - began
    if done.returncode:
        raise Failure(f"the reference {role} does not pass {profile}; see {report}")
    slowest = max(each["seconds"] for each in json.loads(report.read_bytes())["cases"])
    over = f"{wall - slowest:.1f} s"
    return [f"`{profile}`, {role}", f"{wall:.0f} s", f"{slowest:.0f} s", over]


def measure() -> Table:
    profiles = [line.split()[0] for line in run([RUNNER, "list"]).splitlines()]
    table = Table("suites", ["Suite", "Wall time", "Slowest case", "Difference"])
    table.rows += [row(profile, role) for profile in profiles for role in REFERENCES]
    return table
