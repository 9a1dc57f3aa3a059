// Terminals, which run nothing. What is typed into one goes to standard error.
"use strict";

const { complete } = require("./surface.cjs");
const { EventEmitter } = require("./values/events.cjs");

/** @typedef {import("./driver.cjs").Line} Line */

class Terminals {
  /** @type {Map<number, Record<string, any>>} */
  open = new Map();
  /** @type {Record<string, any> | undefined} */
  active = undefined;
  openings = new EventEmitter();
  closings = new EventEmitter();
  #last = 0;

  /** @param {(line: Line) => void} report */
  constructor(report) {
    this.report = report;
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
    this.open.set(number, complete(terminal, "Terminal"));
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
    queueMicrotask(() => this.closings.fire(terminal));
    return true;
  }
}

module.exports = { Terminals };
