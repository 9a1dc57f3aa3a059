// The `ui:` requests. Each handler returns the `data` of its ack.
"use strict";

const vscode = require("vscode");

/** @param {{severity: "info" | "warning" | "error", message: string, actions?: string[]}} request */
async function showNotification({ severity, message, actions = [] }) {
  /** @type {(message: string, ...actions: string[]) => Thenable<string | undefined>} */
  const show = {
    info: vscode.window.showInformationMessage,
    warning: vscode.window.showWarningMessage,
    error: vscode.window.showErrorMessage,
  }[severity];
  const pressed = show(message, ...actions);
  return { action: actions.length > 0 ? ((await pressed) ?? null) : null };
}

/** @param {{items: vscode.QuickPickItem[], title?: string, placeholder?: string}} request */
async function showQuickPick({ items, title, placeholder }) {
  const choices = items.map(({ label, description, detail }) => ({ label, description, detail }));
  const picked = await vscode.window.showQuickPick(choices, { title, placeHolder: placeholder });
  return { selected: picked?.label ?? null };
}

/** @param {Record<string, any>} request */
async function showInputBox({ title, prompt, placeholder, value, password }) {
  const options = { title, prompt, placeHolder: placeholder, value, password };
  return { value: (await vscode.window.showInputBox(options)) ?? null };
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Record<string, (request: any) => unknown>}
 */
function createHandlers(context) {
  /** @type {Map<string, vscode.StatusBarItem>} */
  const items = new Map();
  context.subscriptions.push({ dispose: () => items.forEach((item) => item.dispose()) });
  return {
    "ui:showNotification": showNotification,
    "ui:showQuickPick": showQuickPick,
    "ui:showInputBox": showInputBox,
    "ui:statusBarUpdate"({ id, text, tooltip, command, color }) {
      const item =
        items.get(id) ?? vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
      items.set(id, Object.assign(item, { text, tooltip, command, color }));
      item.show();
    },
    "ui:statusBarDispose"({ id }) {
      items.get(id)?.dispose();
      items.delete(id);
    },
  };
}

module.exports = { createHandlers };
