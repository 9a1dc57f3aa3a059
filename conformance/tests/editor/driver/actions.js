// One case's driver, on the editor's own API. That has no way to see a prompt or a status bar item.
"use strict";

const net = require("node:net");
const vscode = require("vscode");

const ADAPTER = "../../../plugwire/adapters/vscode";
const { Commands } = require(`${ADAPTER}/commands.cjs`);
const { Driver } = require(`${ADAPTER}/driver.cjs`);
const { callExported } = require(`${ADAPTER}/exports.cjs`);

const { window } = vscode;

/** The editor has no event for this, so the call is watched on its way. */
function watchCommands({ commands }, send, running) {
  const { executeCommand } = commands;
  commands.executeCommand = (command, ...args) => {
    send({ event: "command", command, args });
    const result = executeCommand(command, ...args);
    running.push(result);
    return result;
  };
  return new vscode.Disposable(() => (commands.executeCommand = executeCommand));
}

function watchEditors(send) {
  const report = (editor) =>
    editor &&
    send({
      event: "opened",
      path: editor.document.uri.fsPath,
      line: editor.selection.active.line + 1,
    });
  return vscode.Disposable.from(
    window.onDidChangeActiveTextEditor(report),
    window.onDidChangeTextEditorSelection(({ textEditor }) => report(textEditor)),
  );
}

/** A terminal's number is its place in `seen`, from 1. */
function watchTerminals(seen, send) {
  return vscode.Disposable.from(
    window.onDidOpenTerminal((opened) => {
      const { name, env } = opened.creationOptions;
      send({ event: "terminal", terminal: seen.push(opened), open: true, name, env });
    }),
    window.onDidCloseTerminal((closed) => {
      const terminal = seen.indexOf(closed) + 1;
      return terminal && send({ event: "terminal", terminal, open: false });
    }),
  );
}

/** Returns what undoes all that the case has done to the window. */
function drive(port, testee) {
  const socket = net.connect({ port, host: "127.0.0.1", noDelay: true }).on("error", () => {});
  const driver = new Driver(socket);
  const send = (line) => driver.send(line);
  const defined = new Commands(() => {});
  const terminals = [];
  const running = [];
  const held = [
    ...testee.apis.map((api) => watchCommands(api, send, running)),
    watchEditors(send),
    watchTerminals(terminals, send),
  ];
  driver.serve(["command", "opened", "terminal"], {
    define_command(action) {
      const { command } = action;
      if (!defined.handlers.has(command)) {
        const run = (...args) => defined.execute(command, args);
        held.push(vscode.commands.registerCommand(command, run));
      }
      defined.define(action);
    },
    release_command: ({ command }) => defined.release(command),
    close_terminal: ({ terminal }) => terminals[terminal - 1].dispose(),
    call_api: async (action) => callExported(await testee.exports, action),
    deactivate: () => testee.deactivate(),
  });
  return async () => {
    // What the extension has begun in this case must not show in the next.
    [...defined.waiting.keys()].forEach((command) => defined.release(command));
    while (running.length > 0) {
      await Promise.allSettled(running.splice(0));
      await new Promise(setImmediate);
    }
    [...held, ...window.terminals].forEach((each) => each.dispose());
    socket.destroy();
    await vscode.commands.executeCommand("workbench.action.closeAllEditors");
  };
}

module.exports = { drive };
