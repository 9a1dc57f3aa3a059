// Works out each line of facts.txt, up to its arrow, and writes the lines anew with their results.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");

const AsyncFunction = (async () => {}).constructor;

exports.activate = async (context) => {
  const { Position, Range, Uri, workspace } = vscode;
  const file = (name) => Uri.joinPath(workspace.workspaceFolders[0].uri, name);
  const scope = {
    ...{ vscode, context, file },
    at: (...parts) => new Position(...parts),
    span: (...parts) => new Range(...parts),
    uri: Uri.file("/a"),
    pick: (object, names) => names.split(" ").map((name) => object[name]),
    write: (name, text = "") => workspace.fs.writeFile(file(name), Buffer.from(text)),
    open: (content) => workspace.openTextDocument({ content }),
  };
  const lines = [];
  for (const line of fs.readFileSync(path.join(__dirname, "facts.txt"), "utf8").split("\n")) {
    const source = line.split(" --> ")[0];
    const work = new AsyncFunction(...Object.keys(scope), `with (vscode) return (${source || 0})`);
    const result = await work(...Object.values(scope)).catch(
      (error) => `throws ${error.code ?? ""}`,
    );
    lines.push(source && `${source} --> ${JSON.stringify(result)}`);
  }
  const results = path.join(process.env.EDITOR_SCRATCH, "facts.txt");
  fs.writeFileSync(`${results}.new`, lines.join("\n"));
  fs.renameSync(`${results}.new`, results);
};
