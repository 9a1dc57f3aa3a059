// An adapter for parrot.js. Its standard streams are the wire.
"use strict";

const { randomUUID } = require("node:crypto");
const { existsSync } = require("node:fs");
const fs = require("node:fs/promises");
const path = require("node:path");
const { ErrorCodes, ResponseError } = require("vscode-jsonrpc/node");
const { connect, majorOf } = require("../wire/wire.js").wireOf("agent");
const { Workspace, agentError } = require("./workspace.js");
require("./driver.js");

const VERSION = "1.0";
const VERSION_MISMATCH = -32010;
const MARK = '{"writtenBy":"parrot-adapter"';
const TEMPLATE = JSON.stringify({
  writtenBy: "parrot-adapter",
  tools: "http://127.0.0.1:{env:MCP_PORT}/",
  name: "{env:PARROT_NAME}",
});

let command = [process.execPath, path.join(__dirname, "parrot.js")];
let isReady = false;
/** @type {Map<string, Workspace>} */
const workspaces = new Map();
const host = connect(process.stdin, process.stdout, "host", leave);

async function leave() {
  isReady = false;
  await Promise.all([...workspaces.values()].map((each) => each.stop()));
  process.exit(0);
}

/** @param {string} method @param {object} params */
function notify(method, params) {
  if (isReady) {
    host.sendNotification(method, params).catch(() => {});
  }
}

/** @param {{workspace: string}} params */
function workspaceOf({ workspace }) {
  const found = workspaces.get(workspace) ?? new Workspace(workspace, command, notify);
  workspaces.set(workspace, found);
  return found;
}

/** @param {{path: string, variables: Record<string, string>}} params */
async function generateConfigFile({ path: target, variables }) {
  const text = TEMPLATE.replace(/\{env:([^}]+)\}/g, (whole, name) =>
    Object.hasOwn(variables, name) ? JSON.stringify(variables[name]).slice(1, -1) : whole,
  );
  const draft = `${target}.${randomUUID()}`;
  try {
    if (existsSync(target) && !(await fs.readFile(target, "utf8")).startsWith(MARK)) {
      throw new Error("the file is not one that this adapter wrote");
    }
    await fs.mkdir(path.dirname(target), { recursive: true });
    await fs.writeFile(draft, text);
    await fs.rename(draft, target);
  } catch (error) {
    await fs.unlink(draft).catch(() => {});
    throw agentError("CONFIG_ERROR", String(error));
  }
  return {};
}

/** @type {Record<string, (params: any) => unknown>} */
const methods = {
  getSetupInfo: () => ({
    version: "1.0.0",
    binaryPath: "parrot.js",
    wrapperEntryPoint: path.join(__dirname, "attach.js"),
  }),
  generateConfigFile,
  getStartupCommands: () => ({ commands: ["workbench.action.terminal.new"] }),
  startServer: (params) => workspaceOf(params).start(params.environment ?? {}),
  stopServer: (params) => workspaceOf(params).stop(),
  restartServer: (params) => workspaceOf(params).restart(),
  isRunning: (params) => ({ running: workspaceOf(params).isRunning }),
  connect: (params) => workspaceOf(params).connect(params.port),
  disconnect: (params) => workspaceOf(params).disconnect(),
  getStatus: (params) => ({ status: workspaceOf(params).status }),
  getSession: () => ({}),
  getEnvironmentVariables(params) {
    const port = workspaceOf(params).socket?.remotePort;
    return { variables: port ? { PARROT_PORT: String(port) } : {} };
  },
};

host.onRequest("initialize", ({ protocolVersion, binary }) => {
  const major = majorOf(protocolVersion);
  if (major === undefined) {
    const data = { pointer: "/params/protocolVersion" };
    throw new ResponseError(ErrorCodes.InvalidParams, "That is not a version", data);
  }
  if (major !== majorOf(VERSION)) {
    throw new ResponseError(VERSION_MISMATCH, "The majors differ", { protocolVersion: VERSION });
  }
  command = binary ? [binary] : command;
  isReady = true;
  return { protocolVersion: VERSION, agent: "parrot" };
});
for (const [method, serve] of Object.entries(methods)) {
  host.onRequest(method, (params) => {
    if (!isReady) {
      throw new ResponseError(ErrorCodes.ServerNotInitialized, "initialize comes first");
    }
    return serve(params);
  });
}
host.onClose(leave);
host.listen();
