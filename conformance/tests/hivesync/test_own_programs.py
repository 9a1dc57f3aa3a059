"""The references and the examples pass, and work with each other."""

import sys

import pytest
from support import (
    CLIENT_PROGRAM,
    ROOT,
    SERVER_PROGRAM,
    Host,
    Program,
    assert_passes,
    execute,
    judge,
)

EXAMPLES = ROOT / "examples" / "hivesync"
HOSTS = {"c": [SERVER_PROGRAM, "hivesync"], "node": ["node", EXAMPLES / "node-host" / "main.js"]}
PLUGINS = {
    "c": [CLIENT_PROGRAM, "hivesync"],
    "python": [sys.executable, EXAMPLES / "python-plugin" / "hivesync_main.py"],
}
EMACS = ["emacs", "--batch", "-L", EXAMPLES / "emacs-plugin", "-l", "hivesync-driver"]
TESTEES = {
    **{f"{name}-host": ["--role", "host", "--", *each] for name, each in HOSTS.items()},
    **{f"{name}-plugin": ["--", *each] for name, each in PLUGINS.items()},
}


@pytest.mark.full
@pytest.mark.parametrize("scale", ["4", "1"])
@pytest.mark.parametrize("testee", TESTEES)
def test_it_passes_strictly_on_both_transports(tmp_path, testee, scale):
    options = ["--strict", "--no-skips", "--time-scale", scale]
    assert_passes(judge(tmp_path, *options, *TESTEES[testee], profile="hivesync"))


@pytest.mark.full
@pytest.mark.parametrize("scale", ["4", "1"])
def test_the_emacs_plugin_passes_inside_emacs(tmp_path, scale):
    options = ["--strict", "--no-skips", "--time-scale", scale, "--transport", "websocket"]
    verdict = judge(
        tmp_path, *options, "--", *EMACS, "-f", "hivesync-driver-run", profile="hivesync"
    )
    assert verdict.code == 0 and set(verdict.outcomes.values()) == {"passed"}, verdict.output
    of_http = ["HS-FALLBACK", "HS-REFUSED-POST", "HS-BUSY-PING", "HS-ANY-FRAMING"]
    of_http += ["HS-KEEPS-POLLING", "HS-IDLE"]
    assert verdict.report["requirements"]["unchecked"] == of_http


@pytest.mark.parametrize("speaks", ["websocket", "http"])
def test_a_plugin_with_one_transport_conforms(tmp_path, speaks):
    options = ["--strict", "--time-scale", "10", "-k", "*connects-and-greets*"]
    plugin = ["--", *PLUGINS["c"], "--transport", speaks]
    verdict = judge(tmp_path, *options, *plugin, profile="hivesync")
    assert verdict.code == 0 and sorted(verdict.outcomes.values()) == ["passed", "skipped"]
    verdict = judge(tmp_path, *options, "--transport", speaks, *plugin, profile="hivesync")
    assert verdict.code == 0 and list(verdict.outcomes.values()) == ["passed"]


@pytest.mark.parametrize(
    ("host", "plugin"),
    [
        (HOSTS["node"], PLUGINS["c"]),
        (HOSTS["node"], [*PLUGINS["c"], "--transport", "http"]),
        (HOSTS["c"], PLUGINS["python"]),
    ],
)
def test_c_and_other_peers_work_together(tmp_path, host, plugin):
    (tmp_path / "a.txt").write_bytes("\ufeff🔌 old\r\n".encode())
    change = {"file": "a.txt", "range": {"start": 3, "end": 6}, "replacement": "né\0w"}
    with (
        Host(*host, env={"PLUGWIRE_WORKSPACE": str(tmp_path), "PLUGWIRE_PORT": "0"}) as desktop,
        Program(*plugin, env={"HIVESYNC_DESKTOP_PORT": str(desktop.port)}) as editor,
    ):
        editor.expect(event="version_agreed", version="1.0")
        assert (
            editor.act("apply_refactor", payload={"changes": [change]})["outcome"]
            == "refactor_applied"
        )
        editor.expect(event="reload_file", file_path="a.txt")
        preview = editor.act(
            "request_preview", payload={"project_id": "proj-1", "file_path": "a.txt"}
        )
        editor.expect(event="show_preview", preview_token=preview["preview_token"])
        editor.act("request_preview", payload={"project_id": "other", "file_path": "a.txt"})
        editor.expect(event="show_error", category="invalid_project")
        desktop.act("push_suggestion", job_id="j", project_id="proj-1")
        editor.expect(event="open_suggestion", job_id="j")
    assert (tmp_path / "a.txt").read_bytes() == "\ufeff🔌 né\0w\r\n".encode()


def test_emacs_reloads_the_buffer_that_the_host_has_patched(tmp_path):
    (tmp_path / "a.txt").write_text("old text")
    script = """(let ((done nil)
      (change '(:file "a.txt" :range (:start 0 :end 3) :replacement "new")))
      (find-file "a.txt")
      (add-hook 'hivesync-shown-functions
        (lambda (event _)
          (when (equal event "version_agreed")
            (hivesync-ask "apply_refactor" `(:changes [,change]) (lambda (_) (setq done t))))))
      (hivesync-mode)
      (while (not done) (accept-process-output nil 0.1))
      (princ (with-current-buffer "a.txt" (buffer-string))))"""
    with Host(*HOSTS["c"], "--port", "0", "--root", tmp_path) as host:
        env = {"HIVESYNC_DESKTOP_PORT": str(host.port)}
        done = execute(*EMACS, "--eval", script, env=env, cwd=tmp_path, timeout=30)
    assert done.stdout == "new text", done.stderr
