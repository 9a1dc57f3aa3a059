// Activates before the extension under test, and is its driver. A window is slow to open, so cases
// share one where they can: for each, the extension gets that case's variables and is activated
// with the context that the editor has made for it, and afterwards its subscriptions are disposed of.
"use strict";

const { once } = require("node:events");
const { createRequire } = require("node:module");
const net = require("node:net");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const vscode = require("vscode");
const { drive } = require("./actions.js");

/** Waits for a run of launcher.py. */
async function nextCase() {
  for (;;) {
    const launcher = net.connect(path.join(process.env.EDITOR_SCRATCH, "launcher"));
    try {
      let text = "";
      while (!text.endsWith("\n")) {
        text += (await once(launcher.setEncoding("utf8"), "data"))[0];
      }
      return { launcher: launcher.on("error", () => {}), ...JSON.parse(text) };
    } catch {
      await sleep(50);
    }
  }
}

class Testee {
  /** It is loaded here first, since only its `activate` is given its context. */
  constructor({ extensionPath, packageJSON }) {
    const main = path.join(extensionPath, packageJSON.main);
    this.module = require(main);
    // What it requires from outside its folder gets the API that belongs to no extension.
    this.apis = [main, process.execPath].map((place) => createRequire(place)("vscode"));
    const { activate } = this.module;
    this.hasContext = new Promise((resolve) => {
      this.module.activate = (context) => {
        this.context = context;
        this.activate = () => (this.exports = activate(context));
        resolve();
      };
    });
  }

  async deactivate() {
    await this.module.deactivate?.();
    this.context.subscriptions.splice(0).forEach((each) => each.dispose());
  }
}

/** The first terminal keeps a window busy for seconds, which is not to be charged to a case. */
async function warmUp() {
  const terminal = vscode.window.createTerminal();
  terminal.show();
  await terminal.processId;
  terminal.dispose();
}

async function serveCases(testee) {
  const usual = { ...process.env };
  await testee.hasContext;
  if (vscode.workspace.workspaceFolders[0].uri.fsPath === `${usual.EDITOR_SCRATCH}/workspace`) {
    await warmUp();
  }
  for (;;) {
    const { launcher, folder, env } = await nextCase();
    if (path.resolve(vscode.workspace.workspaceFolders[0].uri.fsPath) !== path.resolve(folder)) {
      const options = { forceReuseWindow: true };
      return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(folder), options);
    }
    const ending = new Promise((resolve) => launcher.on("close", resolve).write("taken\n"));
    Object.assign(process.env, env);
    const tidy = drive(Number(env.PLUGWIRE_DRIVER_PORT), testee);
    testee.activate();
    await ending;
    await testee.deactivate();
    await tidy();
    Object.keys(env).forEach((name) => delete process.env[name]);
    Object.assign(process.env, usual);
  }
}

function activate({ extension }) {
  const isTestee = ({ id }) => id.startsWith("plugwire.") && id !== extension.id;
  serveCases(new Testee(vscode.extensions.all.find(isTestee))).catch(console.error);
}

module.exports = { activate };
