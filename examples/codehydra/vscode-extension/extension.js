// A codehydra plugin for VS Code, as spec/codehydra.md describes it.
"use strict";

const path = require("node:path");
const { io } = require("socket.io-client");
const vscode = require("vscode");

/** @typedef {{command: string, args?: unknown[]}} Request */
/** @typedef {{success: true, data?: unknown} | {success: false, error: string}} Result */

const TIME_SCALE = Number(process.env.PLUGWIRE_TIME_SCALE) || 1;
const FIRST_RETRY_MS = 1000 / TIME_SCALE;
const LONGEST_RETRY_MS = 10000 / TIME_SCALE;

/**
 * @param {string} variable
 * @returns {number | undefined}
 */
function hostPort(variable) {
  const text = process.env[variable] ?? "";
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  return port >= 1 && port <= 65535 ? port : undefined;
}

/**
 * @param {any} request
 * @returns {request is Request}
 */
function isRequest(request) {
  return (
    typeof request?.command === "string" &&
    (request.args === undefined || Array.isArray(request.args))
  );
}

/**
 * @param {unknown} request
 * @returns {Promise<Result>}
 */
async function run(request) {
  if (!isRequest(request)) {
    return { success: false, error: "Invalid request" };
  }
  try {
    const data = await vscode.commands.executeCommand(request.command, ...(request.args ?? []));
    return { success: true, data };
  } catch (error) {
    return { success: false, error: error instanceof Error ? error.message : String(error) };
  }
}

/**
 * Makes the function that acks an event which has just come.
 * @param {import("socket.io-client").Socket} socket
 * @param {unknown} ack
 * @returns {(result: Result) => void}
 */
function replier(socket, ack) {
  const connection = socket.id;
  return (result) => {
    // The library would send the ack on a later connection, where its id means another command.
    if (typeof ack === "function" && socket.connected && socket.id === connection) {
      ack(result);
    }
  };
}

/**
 * Joins the host, if there is one, and runs its commands.
 * @param {vscode.ExtensionContext} context
 * @param {string} variable The one that holds the host's port.
 */
function connect(context, variable) {
  const port = hostPort(variable);
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (port === undefined || folder === undefined) {
    return undefined;
  }
  const socket = io(`http://127.0.0.1:${port}`, {
    transports: ["websocket"],
    auth: { workspacePath: path.normalize(folder.uri.fsPath) },
    timeout: 20000 / TIME_SCALE,
    reconnectionDelay: FIRST_RETRY_MS,
    reconnectionDelayMax: LONGEST_RETRY_MS,
  });
  context.subscriptions.push({ dispose: () => socket.disconnect() });

  // If the request is missing, the library passes the ack in its place.
  socket.on("command", async (request, ack = request) => {
    const reply = replier(socket, ack);
    reply(await run(request));
  });
  return socket;
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  connect(context, "CODEHYDRA_PLUGIN_PORT");
}

// The example of version 2 builds on all but the first.
module.exports = { activate, connect, replier, TIME_SCALE };
