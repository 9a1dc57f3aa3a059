// The editor's commands: the extension's, the runner's, and the built-in ones.
"use strict";

const { noteUse } = require("./surface.cjs");
const { Disposable } = require("./values/events.cjs");

/** @typedef {(...args: unknown[]) => unknown} Handler */

/** The editor's own commands that are run for their result. */
const QUERY = /^_?vscode\.(execute|provide|prepare|resolve|get)[A-Z]/;

class Commands {
  /** @type {Map<string, Handler>} As the extension has written them. */
  own = new Map();
  /** @type {Map<unknown, unknown>} */
  context = new Map();

  /** @param {(command: string, args: unknown[]) => void} report */
  constructor(report) {
    this.report = report;
    /** @type {Map<string, Handler>} */
    this.handlers = new Map();
    /** @type {Map<string, (() => void)[]>} */
    this.waiting = new Map();
  }

  /**
   * @param {string} id
   * @param {Handler} handler
   * @param {unknown} [self]
   */
  register(id, handler, self) {
    if (this.handlers.has(id)) {
      throw new Error(`command '${id}' already exists`);
    }
    this.handlers.set(id, handler.bind(self));
    this.own.set(id, handler);
    return new Disposable(() => this.handlers.delete(id) && this.own.delete(id));
  }

  /** @param {Record<string, any>} definition A define_command action. */
  define({ command, returns, throws, held }) {
    this.handlers.set(command, async () => {
      if (held) {
        await new Promise((resolve) => {
          this.waiting.set(command, [
            ...(this.waiting.get(command) ?? []),
            () => resolve(undefined),
          ]);
        });
      }
      if (throws !== undefined) {
        throw new Error(throws);
      }
      return returns;
    });
  }

  /** @param {string} id */
  release(id) {
    this.waiting.get(id)?.forEach((resume) => resume());
    this.waiting.delete(id);
  }

  /**
   * An id outside the runner's prefix is taken for one of the editor's own, which does nothing.
   * @param {unknown} id
   * @param {unknown[]} args
   */
  async execute(id, args) {
    if (typeof id === "string") {
      this.report(id, args);
      const handler = this.handlers.get(id);
      if (id === "setContext") {
        this.context.set(args[0], args[1]);
      } else if (!handler && QUERY.test(id)) {
        noteUse(`the command ${id}`);
      }
      if (handler || (id && !id.startsWith("plugwire."))) {
        return handler?.(...args);
      }
    }
    throw new Error(`command '${String(id)}' not found`);
  }
}

module.exports = { Commands };
