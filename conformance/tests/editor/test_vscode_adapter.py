import json
import zipfile

import pytest
from support import EXTENSION, ROOT, judge

EXAMPLE = (EXTENSION / "extension.js").read_text()
CASE = ["-k", "command-runs-once"]


def extension(folder, source, **manifest):
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    place = folder / "my extension"
    (place / "out").mkdir(parents=True)
    (place / "out" / "main.js").write_text(source)
    (place / "package.json").write_text(
        json.dumps({"name": "mine", "main": "./out/main", **manifest})
    )
    return place


def on_activation(statement, source=EXAMPLE):
    return source.replace(
        "function activate(context) {", f"function activate(context) {{ {statement};"
    )


def as_es_module(source, imports='import * as vscode from "vscode";'):
    return (
        source.replace('const path = require("node:path");', 'import path from "node:path";')
        .replace(
            'const { io } = require("socket.io-client");', 'import { io } from "socket.io-client";'
        )
        .replace('const vscode = require("vscode");', imports)
        .replace("module.exports = {", "export {")
    )


@pytest.mark.parametrize(
    "imports",
    [
        'import * as vscode from "vscode";',
        'import vscode from "vscode";',
        'import { commands, workspace as w, Novel } from "vscode";'
        "const vscode = { commands, workspace: w };",
    ],
)
def test_an_es_module_runs(tmp_path, imports):
    place = extension(tmp_path, as_es_module(EXAMPLE, imports), type="module")
    verdict = judge(tmp_path, *CASE, "--vscode", place)
    assert verdict.code == 0, verdict.output


def test_commonjs_can_import_an_es_module_that_imports_vscode(tmp_path):
    place = extension(
        tmp_path, 'exports.activate = async (c) => (await import("./real.mjs")).activate(c);'
    )
    (place / "out" / "real.mjs").write_text(as_es_module(EXAMPLE))
    verdict = judge(tmp_path, *CASE, "--vscode", place)
    assert verdict.code == 0, verdict.output


def test_a_vsix_runs_and_stays_in_its_folder(tmp_path):
    package = tmp_path / "mine.vsix"
    library = json.dumps(str(ROOT / "node_modules" / "socket.io-client"))
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("extension/package.json", '\ufeff{"main": "extension.js"}\r\n')
        archive.writestr("extension/extension.js", EXAMPLE.replace('"socket.io-client"', library))
        archive.writestr("../escaped", "")
    (tmp_path / "scratch").mkdir()
    verdict = judge(tmp_path, *CASE, "--vscode", package, env={"TMPDIR": str(tmp_path / "scratch")})
    assert verdict.code == 0, verdict.output
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        ('{"main": "./dist/extension.js"}', 'is not built: its "main", ./dist/extension.js'),
        ("{}", 'has no "main"'),
        ("[]", 'has no "main"'),
        ('{\n // the code\n "main": "x"}', "package.json:2:2: JSON has no comments"),
        (None, "cannot read"),
    ],
)
def test_an_unusable_extension_exits_2(tmp_path, manifest, complaint):
    if manifest:
        (tmp_path / "package.json").write_text(manifest)
    verdict = judge(tmp_path, "--vscode", tmp_path)
    assert verdict.code == 2 and complaint in verdict.output


def test_a_file_that_is_no_package_exits_2(tmp_path):
    verdict = judge(tmp_path, "--vscode", EXTENSION / "extension.js")
    assert verdict.code == 2 and "neither a folder nor a readable .vsix" in verdict.output


def test_settings_have_the_manifests_defaults_unless_given(tmp_path):
    declared = {
        "mine.port": {"type": "number", "default": 1},
        "mine.deep.name": {"type": "string", "default": "usual"},
        "mine.label": {"type": "string"},
        "mine.flag": {"type": "boolean"},
    }
    check = """
        const all = vscode.workspace.getConfiguration("mine");
        require("assert").deepStrictEqual(
          [all.get("port"), all.get("deep.name"), all.deep, all.label, all.get("flag", true)],
          [hostPort("CODEHYDRA_PLUGIN_PORT"), "usual", { name: "usual" }, "12", false]);
        require("assert").equal(all.get("undeclared", 5), 5);
        require("assert").equal(vscode.workspace.getConfiguration().get("editor.tabSize"), 3)"""
    contributes = {
        "configuration": [{"properties": declared}],
        "configurationDefaults": {"editor.tabSize": 3},
    }
    place = extension(tmp_path, on_activation(check), contributes=contributes)
    settings = ["--setting", "mine.port={port}", "--setting", "mine.label=12"]
    verdict = judge(tmp_path, *CASE, *settings, "--vscode", place)
    assert verdict.code == 0, verdict.output


BUNDLED = """
    const real = require("vscode");
    const vscode = Object.assign(Object.create(Object.getPrototypeOf(real)), real);"""
BADLY_ACKS = EXAMPLE.replace("success: true", "success: 1")


@pytest.mark.parametrize(
    ("statement", "manifest", "member", "code"),
    [
        ("vscode.window.createTreeView('x').title = vscode.novel", {}, "window.createTreeView", 1),
        ("vscode.authentication.getSession('x', [])", {}, "authentication.getSession", 3),
        ("vscode.window.novel", {"engines": {"vscode": "^1.999.0"}}, "window.novel", 3),
        ("new vscode.Novel().go()", {"enabledApiProposals": ["x"]}, "vscode.Novel", 3),
    ],
)
def test_a_finding_stands_unless_a_made_up_answer_may_have_caused_it(
    tmp_path, statement, manifest, member, code
):
    source = on_activation(statement, BADLY_ACKS).replace(
        'const vscode = require("vscode");', BUNDLED
    )
    place = extension(tmp_path, source, **manifest)
    verdict = judge(tmp_path, "-k", "result-is-acked", "-k", "first-attempt", "--vscode", place)
    assert verdict.code == code and "passed" in verdict.outcomes.values(), verdict.output
    assert [each["unsupported"] for each in verdict.report["cases"]] == [[member]] * 2
    assert member in verdict.output and ("--vscode-shim" in verdict.output) == (code == 3)


def test_an_extension_that_does_not_connect_gets_advice_from_its_manifest(tmp_path):
    declared = {
        "mine.support": {"default": 1},
        "mine.hostPort": {"default": 1},
        "mine.server": {"default": "ws://localhost:1/ab"},
        "mine.port": {},
    }
    commands = [{"command": "mine.disconnect"}, {"command": "mine.connect"}]
    contributes = {"configuration": {"properties": declared}, "commands": commands}
    source = EXAMPLE.partition("module.exports")[0]
    source += """exports.activate = (context) =>
        vscode.commands.registerCommand("mine.connect", () => activate(context));"""
    options = [*CASE, "--vscode", extension(tmp_path, source, contributes=contributes)]
    verdict = judge(tmp_path, *options, "--setting", "mine.port=1", "--start-timeout", "0.1")
    assert verdict.code == 3
    assert verdict.report["cases"][0]["message"].endswith(
        "try --setting 'mine.hostPort={port}' or --setting 'mine.server=ws://localhost:{port}/ab'; "
        "if it waits for a command, try --vscode-run mine.connect"
    )
    verdict = judge(tmp_path, *options, "--vscode-run", "mine.connect")
    assert verdict.code == 0, verdict.output
    assert "--vscode-run mine.connect" in verdict.report["cases"][0]["rerun"]


@pytest.mark.parametrize(
    ("name", "shim"),
    [
        (
            "shim.cjs",
            "module.exports = (vscode) => { vscode.window.tabs = []; vscode.Tab = class {}; };",
        ),
        ("shim.cjs", "module.exports = { window: { tabs: [] }, Tab: class {} };"),
        (
            "shim.mjs",
            "export default (vscode) => { vscode.window.tabs ??= []; vscode.Tab = class {}; };",
        ),
    ],
)
def test_a_shim_adds_members(tmp_path, name, shim):
    place = extension(tmp_path, on_activation("vscode.window.tabs.push(new vscode.Tab())"))
    (tmp_path / name).write_text(shim)
    verdict = judge(tmp_path, *CASE, "--vscode", place, "--vscode-shim", tmp_path / name)
    assert verdict.code == 0, verdict.output


def test_an_extension_that_has_connected_outlives_its_failed_activation(tmp_path):
    source = EXAMPLE.partition("module.exports")[0]
    source += (
        "exports.activate = async (context) => { activate(context); throw new Error('late'); };"
    )
    verdict = judge(tmp_path, "-k", "first-attempt", "--vscode", extension(tmp_path, source))
    assert verdict.code == 0, verdict.output


def test_a_failed_activation_gives_no_verdict(tmp_path):
    verdict = judge(
        tmp_path,
        *CASE,
        "--vscode",
        extension(tmp_path, on_activation("throw new Error('no luck')")),
    )
    assert verdict.code == 3 and "no luck" in verdict.output


def test_prompts_that_nobody_holds_are_dismissed_and_terminals_close_once(tmp_path):
    source = EXAMPLE.partition("module.exports")[0]
    source += """
    exports.activate = async (context) => {
      const assert = require("assert");
      const { window } = vscode;
      const answers = await Promise.all([
        window.showErrorMessage("text", { modal: true }, { title: "Button" }),
        window.showQuickPick(Promise.resolve(["item"])),
        window.showInputBox(),
      ]);
      assert.deepStrictEqual(answers, [undefined, undefined, undefined]);

      const closed = [];
      window.onDidCloseTerminal((each) => closed.push(each.name));
      const terminal = window.createTerminal("mine");
      terminal.dispose();
      terminal.dispose();
      assert.deepStrictEqual(window.terminals, [terminal]);
      await new Promise((resolve) => setTimeout(resolve, 20));
      assert.deepStrictEqual([closed, window.terminals], [["mine"], []]);
      activate(context);
    };"""
    verdict = judge(tmp_path, *CASE, "--vscode", extension(tmp_path, source))
    assert verdict.code == 0, verdict.output
