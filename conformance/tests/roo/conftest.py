import json

import pytest
from support import SERVER_PROGRAM, Program, execute

PRELUDE = """
const { roo } = require("roo-code-extension-api");
const fs = require("node:fs");
exports.activate = (context) => {
  const found = (description, more) => [{ extensionId: context.extensionId, errorCode: "E",
    description: String(description), severity: "info", confidenceScore: 1, ...more }];
  const attempt = async (work) => { try { return await work(); } catch { return "denied"; } };
  const detect = async (task, target) => { BODY };
  context.subscriptions.push(roo.extensions.registerErrorDetector("main", { detect }));
};
"""


class Desk:
    """A workspace and a home for the reference host. It never sees the user's keychain."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        self.env = {"DBUS_SESSION_BUS_ADDRESS": ""}

    @property
    def command(self):
        return [SERVER_PROGRAM, "roo", "--home", self.home, "--root", self.workspace]

    def write(self, name, body="return found('fine');", **members):
        """An extension whose one detector runs `body`."""
        folder = self.folder / "sources" / name
        folder.mkdir(parents=True, exist_ok=True)
        manifest = {
            "name": name,
            "version": "1.0.0",
            "publisher": "tests",
            "engines": {"rooCode": "^1.0.0"},
            "main": "./extension.js",
            "activationEvents": ["onStartup"],
            "contributes": {"errorDetectors": [{"id": "main"}]},
        }
        (folder / "package.json").write_text(json.dumps(manifest | members, indent=2))
        (folder / "extension.js").write_text(PRELUDE.replace("BODY", body))
        return folder

    def run(self, *words, code=0):
        done = execute(*self.command, *words, env=self.env, cwd=self.workspace)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def install(self, name, *body, **members):
        return self.run("--install", self.write(name, *body, **members), "--yes")

    def serve(self, *words):
        return Program(*self.command, *words, env=self.env)

    def findings(self, content="", *words):
        """The descriptions by extension, from one run of --analyze."""
        (self.workspace / "a.txt").write_text(content)
        line = json.loads(self.run("--analyze", "a.txt", "--json", *words, code=1).stdout)
        return {each["extension"]: each["error"]["description"] for each in line["findings"]}

    def stored(self):
        return sorted(
            str(each.relative_to(self.home)) for each in self.home.rglob("*") if each.is_file()
        )


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
