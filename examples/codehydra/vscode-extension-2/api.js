// What the extension exports to other extensions.
"use strict";

const { TIME_SCALE } = require("../vscode-extension/extension.js");

const CALL_TIMEOUT_MS = 10000 / TIME_SCALE;
const LEVELS = ["silly", "debug", "info", "warn", "error"];

/** @param {import("socket.io-client").Socket | undefined} socket */
function createApi(socket) {
  /**
   * @param {string} name
   * @param {unknown[]} request None, or one.
   */
  async function call(name, ...request) {
    // The library would keep the call, and make it long after its caller has given up.
    if (!socket?.connected) {
      throw new Error("Host not connected");
    }
    const event = `api:workspace:${name}`;
    const result = await socket.timeout(CALL_TIMEOUT_MS).emitWithAck(event, ...request);
    if (result?.success !== true) {
      throw new Error(result?.error ?? "Invalid ack");
    }
    return result.data;
  }

  /** @type {(level: string) => (message: string, context?: object) => void} */
  const logger = (level) => (message, context) => {
    if (socket?.connected) {
      socket.emit("api:log", { level, message, context });
    }
  };

  /** @type {Record<string, (...args: any[]) => Promise<unknown>>} */
  const workspace = {
    // Absent options still take their place, or the host would find the ack there.
    getStatus: (options) => call("getStatus", options ?? null),
    delete: (options) => call("delete", options ?? null),
    getAgentSession: () => call("getAgentSession"),
    restartAgentServer: () => call("restartAgentServer"),
    getMetadata: () => call("getMetadata"),
    setMetadata: (key, value) => call("setMetadata", { key, value }),
    executeCommand: (command, args) => call("executeCommand", { command, args }),
    openSystemPath: (app, path) => call("openSystemPath", { app, path }),
    create: (name, base, options) => call("create", { ...options, name, base }),
  };
  return { workspace, log: Object.fromEntries(LEVELS.map((level) => [level, logger(level)])) };
}

module.exports = { createApi };
