// A codehydra@2 plugin for VS Code: that of version 1, and what spec/codehydra-2.md adds.
"use strict";

const { connect, replier } = require("../vscode-extension/extension.js");
const { createApi } = require("./api.js");
const { isConfig, isValid } = require("./requests.js");
const { createHandlers } = require("./window.js");
const { Workspace } = require("./workspace.js");

/** @typedef {import("socket.io-client").Socket} Socket */

/**
 * @param {Socket} socket
 * @param {string} name
 * @param {(request: any) => unknown} handle Returns the ack's `data`.
 */
function serve(socket, name, handle) {
  socket.on(name, async (...args) => {
    // The library puts the ack after the arguments, however many the host sent.
    const reply = replier(socket, typeof args.at(-1) === "function" ? args.pop() : undefined);
    try {
      if (!isValid(name, args)) {
        throw new Error("Invalid request");
      }
      reply({ success: true, data: await handle(args[0]) });
    } catch (error) {
      reply({ success: false, error: String(error) });
    }
  });
}

/** @param {import("vscode").ExtensionContext} context */
function activate(context) {
  const socket = connect(context, "_CH_PLUGIN_PORT");
  if (socket) {
    const workspace = new Workspace(context, socket);
    socket.on("config", (config) => isConfig(config) && workspace.configure(config));
    serve(socket, "shutdown", () => workspace.closeTerminals());
    for (const [name, handle] of Object.entries(createHandlers(context))) {
      serve(socket, name, handle);
    }
  }
  return { codehydra: createApi(socket) };
}

module.exports = { activate };
