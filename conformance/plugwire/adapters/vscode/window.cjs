// `vscode.window`, and the driver's actions on it.
"use strict";

const { guard } = require("./guard.cjs");
const { Prompts } = require("./prompts.cjs");
const { Terminals } = require("./terminals.cjs");
const { Disposable } = require("./values.cjs");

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
 * @param {import("./documents.cjs").Documents} documents
 * @param {(line: Line) => void} report
 * @param {import("./guard.cjs").Lacking} lacking
 */
function createWindow(documents, report, lacking) {
  const prompts = new Prompts(report);
  const terminals = new Terminals(report, lacking);
  let items = 0;
  const window = {
    get activeTextEditor() {
      return documents.active;
    },
    showTextDocument: documents.show.bind(documents),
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
    createStatusBarItem: () =>
      guard(createStatusBarItem(String(++items), report), "StatusBarItem", lacking),
    /** @param {string} name */
    createOutputChannel: (name) => guard(createOutputChannel(name), "OutputChannel", lacking),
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
  return { window, actions, events: ["prompt", "status_bar", "terminal"] };
}

module.exports = { createWindow };
