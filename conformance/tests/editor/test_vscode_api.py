"""The stand-in's `vscode` module, held to the declarations, to vscode-uri and to a real editor."""

import json
import shutil
from pathlib import Path

from support import EXTENSION, ROOT, judge, succeed

HERE = Path(__file__).parent
ADAPTER = ROOT / "conformance" / "plugwire" / "adapters" / "vscode"


def passes_after(folder, statements, **options):
    """The example extension connects only once the statements have gone well."""
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    (folder / "package.json").write_text('{"publisher": "tests", "name": "probe", "main": "main"}')
    (folder / "main.js").write_text(f"""
        const assert = require("assert"), vscode = require("vscode");
        exports.activate = async (context) => {{
          {statements};
          require({json.dumps(str(EXTENSION / "extension.js"))}).activate(context);
        }};""")
    verdict = judge(folder, "-k", "command-runs-once", "--vscode", folder, **options)
    assert verdict.code == 0, verdict.output
    return verdict.report["cases"][0]["unsupported"]


def test_the_surface_is_that_of_the_declarations():
    fresh = succeed("node", ROOT / "scripts" / "vscode-surface.cjs")
    assert fresh == (ADAPTER / "surface.json").read_text()


def test_every_member_exists_and_none_that_does_nothing_throws(tmp_path):
    used = passes_after(
        tmp_path,
        f"""
        const {{ shapes, classes, enums }} = require({json.dumps(str(ADAPTER / "surface.json"))});
        const check = (object, members) => Object.entries(members).forEach(([key, type]) => {{
          assert(type === "undefined" || object[key] !== undefined, key);
          assert(typeof object[key] === "function" || !/^(\\(|event$)/.test(type), key);
        }});
        check(context, shapes.ExtensionContext);
        check(vscode, shapes.vscode);
        Object.keys(shapes.vscode).forEach((name) => check(vscode[name], shapes[name] ?? {{}}));
        Object.keys(enums).forEach((name) => assert(vscode[name], name));
        Object.entries(classes).forEach(([name, each]) => check(vscode[name], each.statics));
        for (const name of "chat comments debug lm notebooks scm tasks tests".split(" ")) {{
          await Promise.all(Object.values(vscode[name]).map((each) => each?.call?.()));
        }}
        const untitled = await vscode.workspace.openTextDocument();
        const editor = await vscode.window.showTextDocument(untitled);
        check(editor, shapes.TextEditor);
        check(editor.document, shapes.TextDocument);
        check(vscode.workspace.fs, shapes.FileSystem);
        check(vscode.window.createTerminal(), shapes.Terminal);
        check(vscode.window.createQuickPick(), shapes.QuickPick);
        check(vscode.window.createWebviewPanel().webview, shapes.Webview)""",
    )
    assert {"tasks.executeTask", "window.createWebviewPanel"} <= set(used)
    assert "window.createTerminal" not in used


def test_it_does_as_the_editor_does(tmp_path):
    """test_real_editor.py holds the facts to the editor."""
    shutil.copytree(HERE / "probe", tmp_path / "probe")
    statement = 'await require("./probe/extension.js").activate(context)'
    passes_after(tmp_path, statement, env={"EDITOR_SCRATCH": str(tmp_path)})
    assert (tmp_path / "facts.txt").read_text() == (HERE / "probe" / "facts.txt").read_text()


def test_uris_are_those_of_vscode_uri():
    assert int(succeed("node", HERE / "compare-uris.js")) > 10_000


def test_a_language_client_talks_to_its_server_and_casts_no_doubt(tmp_path):
    (tmp_path / "server.js").write_text("""
        const rpc = require("vscode-jsonrpc/node");
        const peer = rpc.createMessageConnection(process.stdin, process.stdout);
        const capabilities = { textDocumentSync: 2, hoverProvider: true, completionProvider: {} };
        const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
        peer.onRequest("initialize", () => ({ capabilities }));
        peer.onNotification("textDocument/didOpen", ({ textDocument: { uri, text } }) =>
          peer.sendNotification("textDocument/publishDiagnostics", {
            uri, diagnostics: [{ range, message: text }] }));
        peer.listen();""")
    used = passes_after(
        tmp_path,
        """
        const { LanguageClient, TransportKind } = require("vscode-languageclient/node");
        const server = { module: `${__dirname}/server.js`, transport: TransportKind.stdio };
        await new LanguageClient("mine", server, { documentSelector: ["plaintext"] }).start();
        const published = new Promise(vscode.languages.onDidChangeDiagnostics);
        const { uri } = await vscode.workspace.openTextDocument({ content: "text" });
        await published;
        assert.equal(vscode.languages.getDiagnostics(uri)[0].message, "text")""",
    )
    assert "languages.registerHoverProvider" in used
    (case,) = json.loads((tmp_path / "report.json").read_text())["cases"]
    assert not any('"harmless":false' in line["text"] for line in case["transcript"])
