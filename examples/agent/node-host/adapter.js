// One adapter's process. Every call ends in a `call_outcome` of spec/jsonrpc.md.
"use strict";

const { spawn } = require("node:child_process");
const { CancellationTokenSource } = require("vscode-jsonrpc/node");
const { connect, majorOf, resultFault, scaled } = require("../wire/wire.js").wireOf("agent");

const VERSION = "1.0";
const EXIT_WITHIN_MS = 5000;

/** @typedef {{result?: any, failure?: {kind: string, message: string, code?: number, data?: unknown}}} Outcome */

/** @param {string} kind @param {string} message @returns {Outcome} */
const failure = (kind, message) => ({ failure: { kind, message } });

class Adapter {
  isGone = false;

  /** @param {string[]} command @param {string | undefined} binary @param {(workspace: string, status: string) => void} onStatus */
  constructor([program, ...args], binary, onStatus) {
    const env = { ...process.env, PLUGWIRE_DRIVER_PORT: undefined };
    this.child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
    this.exited = new Promise((resolve) => this.child.on("exit", resolve).on("error", resolve));
    this.exited.then(() => this.close());
    this.connection = connect(this.child.stdout, this.child.stdin, "plugin", () => this.close());
    this.connection.onNotification("statusChanged", (told) =>
      onStatus(told.workspace, told.status),
    );
    this.connection.onClose(() => this.close());
    this.connection.listen();
    this.ready = this.initialize(binary);
  }

  /** @param {string | undefined} binary */
  async initialize(binary) {
    let outcome = await this.send("initialize", { protocolVersion: VERSION, binary });
    if (outcome.result && majorOf(outcome.result.protocolVersion) !== majorOf(VERSION)) {
      outcome = failure("mismatch", `the adapter does not speak version ${VERSION}`);
    }
    if (outcome.failure) {
      this.close();
    }
    return outcome;
  }

  /** @param {string} method @param {object} params @returns {Promise<Outcome>} */
  send(method, params, timeout = scaled("call_timeout_ms")) {
    const cancellation = new CancellationTokenSource();
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        resolve(failure("timeout", "no response came in time"));
        cancellation.cancel();
      }, timeout);
      (async () => this.connection.sendRequest(method, params, cancellation.token))()
        .then((result) => {
          const fault = resultFault(method, result);
          resolve(
            fault ? failure("invalid", `${fault.instancePath} ${fault.message}`) : { result },
          );
        })
        .catch(({ message, code, data }) =>
          resolve({ failure: { kind: this.isGone ? "gone" : "error", message, code, data } }),
        )
        .finally(() => clearTimeout(timer));
    });
  }

  /** @param {string} method @param {object} params @param {number} [timeout] */
  async call(method, params, timeout) {
    const greeting = await this.ready;
    return greeting.failure ? greeting : this.send(method, params, timeout);
  }

  close() {
    if (!this.isGone) {
      this.isGone = true;
      this.connection.dispose();
      this.child.stdin.end();
      setTimeout(() => this.child.kill("SIGKILL"), EXIT_WITHIN_MS).unref();
    }
    return this.exited;
  }
}

module.exports = { Adapter };
