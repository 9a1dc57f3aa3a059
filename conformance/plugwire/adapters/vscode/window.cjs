// `vscode.window`, and the driver's actions on it.
"use strict";

const { Prompts } = require("./prompts.cjs");
const { complete, noteUse } = require("./surface.cjs");
const { Terminals } = require("./terminals.cjs");
const { CancellationTokenSource, Disposable } = require("./values/events.cjs");

/** @typedef {import("./driver.cjs").Line} Line */

const nothing = () => {};

/** @param {string} name */
function createOutputChannel(name) {
  /** @param {unknown[]} parts */
  const print = (...parts) => console.error(`[${name}]`, ...parts);
  const printers = ["append", "appendLine", "replace", "trace", "debug", "info", "warn", "error"];
  return {
    ...Object.fromEntries(printers.map((method) => [method, print])),
    name,
    logLevel: 3,
    clear: nothing,
    show: nothing,
    hide: nothing,
    dispose: nothing,
  };
}

/**
 * @param {string} item Its name in the events.
 * @param {(line: Line) => void} report
 */
function createStatusBarItem(item, report) {
  /** @type {Record<string, any>} */
  const values = { text: "" };
  let isDisposed = false;
  let isShown = false;
  let reported = JSON.stringify({ shown: false });
  function update(shown = isShown) {
    isShown = shown && !isDisposed;
    const { text, tooltip, command, color } = values;
    const looks = {
      text,
      tooltip: tooltip?.value ?? tooltip,
      command: command?.command ?? command,
      color: color?.id ?? color,
    };
    const state = { shown: isShown, ...(isShown && looks) };
    if (JSON.stringify(state) !== reported) {
      reported = JSON.stringify(state);
      report({ event: "status_bar", item, ...state });
    }
  }
  const made = {
    show: () => update(true),
    hide: () => update(false),
    dispose() {
      isDisposed = true;
      update();
    },
  };
  for (const name of [
    "text",
    "name",
    "tooltip",
    "color",
    "backgroundColor",
    "command",
    "priority",
  ]) {
    Object.defineProperty(made, name, {
      enumerable: true,
      get: () => values[name],
      set(value) {
        values[name] = value;
        update();
      },
    });
  }
  return made;
}

/**
 * @param {import("./editors.cjs").Editors} editors
 * @param {(line: Line) => void} report
 */
function createWindow(editors, report) {
  const prompts = new Prompts(report);
  const terminals = new Terminals(report);
  let items = 0;
  /** @param {string} name */
  const dismissed = (name) => async () => noteUse(`window.${name}`, true);
  const window = {
    get activeTextEditor() {
      return editors.active;
    },
    get visibleTextEditors() {
      return editors.active ? [editors.active] : [];
    },
    showTextDocument: editors.show.bind(editors),
    onDidChangeActiveTextEditor: editors.activations.event,
    onDidChangeVisibleTextEditors: editors.showings.event,
    onDidChangeTextEditorSelection: editors.selections.event,
    state: { focused: true, active: true },
    /** @type {(options: unknown, task: Function) => Promise<unknown>} */
    withProgress: async (_, task) => task({ report: nothing }, new CancellationTokenSource().token),
    showOpenDialog: dismissed("showOpenDialog"),
    showSaveDialog: dismissed("showSaveDialog"),
    showWorkspaceFolderPick: dismissed("showWorkspaceFolderPick"),
    createQuickPick: () => prompts.create("QuickPick"),
    createInputBox: () => prompts.create("InputBox"),
    showInformationMessage: prompts.showMessage.bind(prompts, "info"),
    showWarningMessage: prompts.showMessage.bind(prompts, "warning"),
    showErrorMessage: prompts.showMessage.bind(prompts, "error"),
    showQuickPick: prompts.showQuickPick.bind(prompts),
    showInputBox: prompts.showInputBox.bind(prompts),
    get terminals() {
      return [...terminals.open.values()];
    },
    get activeTerminal() {
      return terminals.active;
    },
    createTerminal: terminals.create.bind(terminals),
    onDidOpenTerminal: terminals.openings.event,
    onDidCloseTerminal: terminals.closings.event,
    setStatusBarMessage: () => new Disposable(nothing),
    /** @param {unknown[]} args Perhaps an id, and then the alignment and the priority. */
    createStatusBarItem(...args) {
      const number = String(++items);
      const [id, alignment = 1, priority] = typeof args[0] === "string" ? args : [number, ...args];
      const item = Object.assign(createStatusBarItem(number, report), { id, alignment, priority });
      return complete(item, "StatusBarItem");
    },
    /** @param {string} name */
    createOutputChannel: (name) => complete(createOutputChannel(name), "LogOutputChannel"),
  };
  /** @type {Record<string, (action: Line) => void>} */
  const actions = {
    hold_prompts() {
      prompts.isHeld = true;
    },
    answer_prompt: (action) => prompts.answer(action),
    close_terminal({ terminal }) {
      if (!terminals.close(terminal)) {
        throw new Error("no such terminal is open");
      }
    },
  };
  return { window, prompts, actions, events: ["prompt", "status_bar", "terminal"] };
}

module.exports = { createWindow };
