// A codehydra host on socket.io, as spec/codehydra.md describes it.
"use strict";

const http = require("node:http");
const { Server } = require("socket.io");
const { isLocal, listen } = require("./loopback.js");
const { workspaceKey } = require("./paths.js");

/** @typedef {{success: true, data?: unknown} | {success: false, error: string}} Result */

const TIME_SCALE = Number(process.env.PLUGWIRE_TIME_SCALE) || 1;
const COMMAND_TIMEOUT_MS = 10000 / TIME_SCALE;

/**
 * @param {string} error
 * @returns {Result}
 */
const failure = (error) => ({ success: false, error });

/**
 * @param {any} ack
 * @returns {Result}
 */
function checked(ack) {
  const isValid =
    ack?.success === true || (ack?.success === false && typeof ack.error === "string");
  return isValid ? ack : failure("Invalid ack");
}

class Host {
  portVariable = "CODEHYDRA_PLUGIN_PORT";
  /** @type {"posix" | "windows"} */
  pathStyle = process.platform === "win32" ? "windows" : "posix";
  /** @type {((socket: import("socket.io").Socket) => void) | undefined} */
  onJoin = undefined;

  /** @type {Map<string | undefined, import("socket.io").Socket>} */
  #plugins = new Map();
  #server = http.createServer();
  #io = new Server(this.#server, {
    serveClient: false,
    pingInterval: 25000 / TIME_SCALE,
    pingTimeout: 20000 / TIME_SCALE,
    allowRequest: (request, decide) => decide(null, isLocal(request)),
  });

  constructor() {
    this.#io.use((socket, next) => {
      socket.data.key = workspaceKey(socket.handshake.auth.workspacePath, this.pathStyle);
      next(socket.data.key ? undefined : new Error("workspacePath must be an absolute path"));
    });
    this.#io.on("connection", (socket) => {
      const { key } = socket.data;
      this.#plugins.get(key)?.disconnect(true);
      this.#plugins.set(key, socket);
      socket.data.pending = new Set();
      socket.on("disconnect", () => {
        this.#plugins.delete(key);
        for (const settle of socket.data.pending) {
          settle(failure("Workspace disconnected"));
        }
      });
      this.onJoin?.(socket);
    });
  }

  /** @param {number} port */
  listen(port) {
    return listen(this.#server, port);
  }

  /** @param {string} workspace */
  pluginOf(workspace) {
    return this.#plugins.get(workspaceKey(workspace, this.pathStyle));
  }

  /**
   * @param {string} workspace
   * @param {{command: string, args?: unknown[]}} request
   * @returns {Promise<Result>}
   */
  sendCommand(workspace, request, timeoutMs = COMMAND_TIMEOUT_MS) {
    return this.ask(workspace, ["command", request], timeoutMs, "Command timed out");
  }

  /**
   * @param {string} workspace
   * @param {[string, ...unknown[]]} event
   * @param {number} timeoutMs
   * @param {string} timedOut The error that says so.
   * @returns {Promise<Result>}
   */
  async ask(workspace, event, timeoutMs, timedOut) {
    const socket = this.pluginOf(workspace);
    if (!socket) {
      return failure("Workspace not connected");
    }
    return new Promise((resolve) => {
      /** @param {Result} result */
      const settle = (result) => {
        socket.data.pending.delete(settle);
        resolve(result);
      };
      socket.data.pending.add(settle);
      socket
        .timeout(timeoutMs)
        .emit(...event, (/** @type {unknown} */ late, /** @type {unknown} */ ack) =>
          settle(late ? failure(timedOut) : checked(ack)),
        );
    });
  }

  /** Closes the transports without DISCONNECT, so that the plugins come back. */
  async close() {
    this.#io.engine.close();
    this.#server.closeAllConnections();
    await this.#io.close();
  }
}

module.exports = { COMMAND_TIMEOUT_MS, Host, failure };
