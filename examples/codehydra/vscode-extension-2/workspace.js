// Sets the workspace up as the first `config` says, and follows the agent's terminal.
"use strict";

const vscode = require("vscode");

/** @typedef {{env: Record<string, string> | null, agentType: string | null, resetWorkspace: boolean}} Config */

const RESET = ["closeSidebar", "closeAuxiliaryBar", "editorLayoutSingle", "closeAllEditors"];
const CLOSING_MS = 5000;

class Workspace {
  #isConfigured = false;
  /** @type {vscode.Terminal | undefined} */
  #agent;

  /**
   * @param {vscode.ExtensionContext} context
   * @param {import("socket.io-client").Socket} socket
   */
  constructor(context, socket) {
    /** @param {"open" | "close"} event */
    this.tell = (event) => socket.emit("api:workspace:agentLifecycle", { event });
    const watcher = vscode.window.onDidCloseTerminal((terminal) => {
      if (terminal === this.#agent) {
        this.#agent = undefined;
        this.tell("close");
      }
    });
    context.subscriptions.push(watcher);
  }

  /** @param {Config} config */
  async configure({ env, agentType, resetWorkspace }) {
    // It comes again with each reconnection, when the user has editors open.
    if (this.#isConfigured) {
      return;
    }
    this.#isConfigured = true;
    for (const action of resetWorkspace ? RESET : []) {
      await vscode.commands
        .executeCommand(`workbench.action.${action}`)
        .then(undefined, console.error);
    }
    if (env !== null && agentType !== null) {
      this.#agent = vscode.window.createTerminal({ name: agentType, env });
      this.#agent.sendText(agentType);
      this.#agent.show();
      this.tell("open");
    }
  }

  /** @returns {Promise<void>} */
  closeTerminals() {
    const open = new Set(vscode.window.terminals);
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(deadline);
        watcher.dispose();
        resolve();
      };
      const deadline = setTimeout(finish, open.size > 0 ? CLOSING_MS : 0);
      const watcher = vscode.window.onDidCloseTerminal(
        (closed) => open.delete(closed) && open.size === 0 && finish(),
      );
      open.forEach((terminal) => terminal.dispose());
    });
  }
}

module.exports = { Workspace };
