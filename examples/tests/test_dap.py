"""The published schema of DAP, with the rules of examples/dap, on a real adapter."""

import json
import shutil
import sys

import pytest
from support import PLUGWIRE, ROOT, WITH_COMPILER, judge, public_data, succeed


@pytest.mark.full
def test_debugpy_is_met_in_a_live_session(tmp_path):
    schema = public_data("dap", "microsoft/debug-adapter-protocol") / "debugAdapterProtocol.json"
    folder = shutil.copytree(ROOT / "examples" / "dap", tmp_path / "dap")
    succeed(*PLUGWIRE, "import", schema, "-o", folder, env=WITH_COMPILER)
    (program := tmp_path / "program.py").write_text("import time\ntime.sleep(60)\n")
    env = {"DAP_LAUNCH": json.dumps({"program": str(program), "stopOnEntry": True})}
    words = ["-k", "takes-valid-variables", "--", sys.executable, "-m", "debugpy.adapter"]
    verdict = judge(tmp_path, *words, profile=folder, env=env)
    # Whether its first events come before the answer to `initialize` is a race within debugpy.
    assert verdict.broken <= {"DAP-QUIET", "DAP-SEQ"}, verdict.output
    succeeded = {each["name"] for each in verdict.report["messages"] if each["succeeded"]}
    assert succeeded >= {"launch", "stackTrace", "scopes", "variables"}, verdict.output
