// One run of an extension's process. Every call ends in a `call_outcome` of spec/jsonrpc.md.
"use strict";

const { CancellationTokenSource } = require("vscode-jsonrpc/node");
const { wire } = require("./manifest.js");

const EXIT_WITHIN_MS = 5000;

/** @typedef {{result?: any, failure?: {kind: string, message: string, code?: number}}} Outcome */

class Session {
  isOver = false;
  /** @type {Set<string>} */
  registered = new Set();

  /**
   * @param {import("node:child_process").ChildProcessByStdio<any, any, null>} child
   * @param {(reason: string, message: string) => void} onStop
   */
  constructor(child, onStop) {
    this.child = child;
    this.onStop = onStop;
    this.exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    this.exited.then(() => this.stop("crashed", "it has exited"));
    const onLost = () => this.stop("invalid", "it has sent something that is not a frame");
    this.connection = wire.connect(child.stdout, child.stdin, "plugin", onLost);
    this.connection.onClose(() => this.stop("crashed", "it has closed its output"));
  }

  /** @param {string} method @param {object} params @param {number} ms @returns {Promise<Outcome>} */
  async call(method, params, ms) {
    const giveUp = new CancellationTokenSource();
    const timer = setTimeout(() => giveUp.cancel(), ms);
    const late = new Promise((_, reject) => giveUp.token.onCancellationRequested(reject));
    try {
      const answer = this.connection.sendRequest(method, params, giveUp.token);
      const result = await Promise.race([answer, late]);
      const fault = wire.resultFault(method, result);
      return fault ? { failure: { kind: "invalid", message: String(fault.message) } } : { result };
    } catch (error) {
      const { message = "no response came in time", code } = /** @type {any} */ (error) ?? {};
      const kind = giveUp.token.isCancellationRequested ? "timeout" : "error";
      return { failure: { kind: this.isOver ? "gone" : kind, message, code } };
    } finally {
      clearTimeout(timer);
    }
  }

  /** @param {string} reason @param {string} message */
  stop(reason, message) {
    if (!this.isOver) {
      this.isOver = true;
      this.registered.clear();
      this.connection.dispose();
      this.child.stdin.end();
      setTimeout(() => this.child.kill("SIGKILL"), EXIT_WITHIN_MS).unref();
      this.onStop(reason, message);
    }
  }
}

module.exports = { Session };
