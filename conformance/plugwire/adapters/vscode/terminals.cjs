// Terminals, which run nothing. What is typed into one goes to standard error.
"use strict";

const { guard } = require("./guard.cjs");
const { EventEmitter } = require("./values.cjs");

/** @typedef {import("./driver.cjs").Line} Line */

class Terminals {
  /** @type {Map<number, Record<string, any>>} */
  open = new Map();
  /** @type {Record<string, any> | undefined} */
  active = undefined;
  openings = new EventEmitter();
  closings = new EventEmitter();
  #last = 0;

  /**
   * @param {(line: Line) => void} report
   * @param {import("./guard.cjs").Lacking} lacking
   */
  constructor(report, lacking) {
    this.report = report;
    this.lacking = lacking;
  }

  /**
   * @param {string | import("vscode").TerminalOptions} [given] A name, or all options.
   * @param {string} [shellPath]
   * @param {string[]} [shellArgs]
   */
  create(given, shellPath, shellArgs) {
    const options = typeof given === "object" ? given : { name: given, shellPath, shellArgs };
    const number = ++this.#last;
    const name = options.name ?? "";
    const terminal = {
      name,
      creationOptions: Object.freeze({ ...options }),
      exitStatus: undefined,
      processId: Promise.resolve(undefined),
      /** @param {string} text */
      sendText: (text) => console.error(`[terminal ${name}]`, text),
      show: () => void (this.active = terminal),
      hide() {},
      // As in VS Code, it closes a moment later.
      dispose: () => void setImmediate(() => this.close(number)),
    };
    this.open.set(number, guard(terminal, "Terminal", this.lacking));
    const { env } = /** @type {import("vscode").TerminalOptions} */ (options);
    this.report({ event: "terminal", terminal: number, open: true, name, env });
    setImmediate(() => this.openings.fire(terminal));
    return terminal;
  }

  /**
   * False if it is not open.
   * @param {number} number
   */
  close(number) {
    const terminal = this.open.get(number);
    if (!terminal) {
      return false;
    }
    this.open.delete(number);
    this.active = this.active === terminal ? undefined : this.active;
    terminal.exitStatus = { code: undefined, reason: 0 };
    this.report({ event: "terminal", terminal: number, open: false });
    // A listener that throws is the extension's affair, and no fault of the action.
    queueMicrotask(() => this.closings.fire(terminal));
    return true;
  }
}

module.exports = { Terminals };
