"""With a protocol of the user's, what an extension's commands send is judged."""

import json

import pytest
from support import PLUGWIRE, ROOT, WITH_COMPILER, judge, succeed

SOURCE = """
    const vscode = require("vscode"), WebSocket = require("ws");
    let socket;
    const send = (type, payload) => socket.send(JSON.stringify({ type, request_id: "1", payload }));
    function connect(version = "1.0") {
      socket = new WebSocket(`ws://127.0.0.1:${process.env.NOTES_PORT}/messages`);
      socket.on("open", () => socket.send(JSON.stringify({ type: "hello", payload: { version } })));
    }
    const command = (id, handler) => vscode.commands.registerCommand(id, handler);
    exports.activate = () => {"""


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands") / "notes"
    succeed(*PLUGWIRE, "init", folder, env=WITH_COMPILER)
    return folder


def verdict_on(folder, notes, body, *options, **contributes):
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    (folder / "main.js").write_text(f"{SOURCE}{body}}};")
    (folder / "package.json").write_text(json.dumps({"main": "main", "contributes": contributes}))
    return judge(folder, "-k", "sends-valid-messages", "--vscode", folder, *options, profile=notes)


@pytest.mark.parametrize(
    ("sent", "rule", "words"),
    [
        ('"svae", { title, text: "" }', "MSG-COMMANDS", "`svae` is not; did you mean save?"),
        ('"save", { title, txet: "" }', "MSG-VALID", "text"),
    ],
)
def test_a_misspelt_message_fails(tmp_path, notes, sent, rule, words):
    body = f"""connect();
        command("close", () => socket.close());
        command("save", async () => {{
          const title = await vscode.window.showInputBox();
          title && send({sent});
        }});"""
    verdict = verdict_on(tmp_path, notes, body)
    assert (verdict.code, verdict.broken) == (1, {rule}), verdict.output
    assert words in verdict.output


def test_commands_are_run_as_a_user_could_and_nothing_is_confirmed(tmp_path, notes):
    body = """connect("1.1");
        const wrong = (item) => send("save", { title: item });
        vscode.commands.executeCommand("setContext", "isBusy", true);
        ["internal", "hidden", "disabled"].forEach((id) => command(id, wrong));
        command("wrapped", (...args) => wrong(...args));
        command("deploy.all", () => wrong());
        command("wipe", () => vscode.window.showErrorMessage("?", "Yes").then((a) => a && wrong()));
        command("menu", async () => { while (await vscode.window.showQuickPick(["again"])); });
        command("throws", () => { throw new Error("no matter"); });
        command("of a later version", () => send("novel", {}));
        command("save", async (_) => {
          const { document, selection } = vscode.window.activeTextEditor;
          const list = Object.assign(vscode.window.createQuickPick(), { items: [{ label: "a" }] });
          const text = document.getText(selection);
          list.onDidAccept(() => send("save", { title: list.selectedItems[0].label, text }));
          list.show();
        });"""
    verdict = verdict_on(
        *(tmp_path, notes, body, "--vscode-skip", "deploy.*"),
        commands=[
            {"command": "save", "enablement": "editorHasSelection && isBusy"},
            {"command": "hidden"},
            {"command": "disabled", "enablement": "!isBusy"},
        ],
        menus={"commandPalette": [{"command": "hidden", "when": "false"}]},
    )
    assert verdict.outcomes == {"sends-valid-messages": "passed"}, verdict.output
    said = [line["text"] for line in verdict.report["cases"][0]["transcript"]]
    assert sum('{"title":"a","text":"second"}' in each for each in said) == 1
