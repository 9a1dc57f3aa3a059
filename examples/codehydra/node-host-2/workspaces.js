// What spec/codehydra-2.md adds to the host of version 1.
"use strict";

const { COMMAND_TIMEOUT_MS, failure } = require("../node-host/host.js");
const { workspaceKey } = require("../node-host/paths.js");
const { faultOf, messages } = require("./schemas.js");

/** @typedef {import("../node-host/host.js").Result} Result */
/** @typedef {import("socket.io").Socket} Socket */
/** @typedef {{workspace: string, name: string, request: unknown}} Call */
/** @typedef {(call: Call, ack?: (result: Result) => void) => void} Application */

const NO_AGENT = { isDevelopment: false, env: null, agentType: null, resetWorkspace: false };
const WAITS_FOR_USER = ["ui:showQuickPick", "ui:showInputBox"];
// The longest that a timer can wait.
const FOREVER_MS = 2 ** 31 - 1;

class Workspaces {
  /** @type {Map<string | undefined, unknown>} */
  #configs = new Map();
  /** @type {Map<string, Map<string, string>>} */
  #metadata = new Map();

  /**
   * @param {import("../node-host/host.js").Host} host
   * @param {Application} application Gets the valid calls that are not about metadata.
   */
  constructor(host, application) {
    this.host = host;
    this.application = application;
    host.portVariable = "_CH_PLUGIN_PORT";
    host.onJoin = (socket) => {
      socket.emit("config", this.#configs.get(socket.data.key) ?? NO_AGENT);
      socket.onAny((name, ...args) => this.#take(socket, name, args));
    };
  }

  /**
   * @param {string} workspace
   * @param {unknown} config
   */
  sendConfig(workspace, config) {
    this.#configs.set(workspaceKey(workspace, this.host.pathStyle), config);
    this.host.pluginOf(workspace)?.emit("config", config);
  }

  /**
   * @param {string} workspace
   * @param {string} name `shutdown`, or one of the `ui:` requests.
   * @param {unknown} request
   * @param {number} [timeoutMs]
   * @returns {Promise<Result>}
   */
  async sendRequest(workspace, name, request, timeoutMs) {
    const usualMs = WAITS_FOR_USER.includes(name) ? FOREVER_MS : COMMAND_TIMEOUT_MS;
    const args = request === undefined ? [] : [request];
    const limitMs = timeoutMs ?? usualMs;
    const result = await this.host.ask(workspace, [name, ...args], limitMs, "UI event timed out");
    return faultOf(String(messages[name].reply), [result]) ? failure("Invalid ack") : result;
  }

  /**
   * @param {Socket} socket
   * @param {string} name
   * @param {any[]} args
   */
  #take(socket, name, args) {
    // The library puts the ack after the arguments, however many the plugin sent.
    const ack = typeof args.at(-1) === "function" ? args.pop() : undefined;
    if (!Object.hasOwn(messages, name) || messages[name].from !== "plugin") {
      return;
    }
    const workspace = socket.data.key;
    const [request] = args;
    const fault = faultOf(messages[name].schema, [name, ...args]);
    if (fault) {
      ack?.(failure(`Invalid call ${fault}`));
    } else if (name === "api:workspace:getMetadata") {
      ack?.({ success: true, data: Object.fromEntries(this.#metadataOf(workspace)) });
    } else if (name === "api:workspace:setMetadata") {
      this.#setMetadata(workspace, request);
      ack?.({ success: true });
    } else {
      this.application({ workspace, name, request }, messages[name].reply && ack);
    }
  }

  /** @param {string} workspace */
  #metadataOf(workspace) {
    const entries = this.#metadata.get(workspace) ?? new Map();
    this.#metadata.set(workspace, entries);
    return entries;
  }

  /**
   * @param {string} workspace
   * @param {{key: string, value: string | null}} request
   */
  #setMetadata(workspace, { key, value }) {
    if (value === null) {
      this.#metadataOf(workspace).delete(key);
    } else {
      this.#metadataOf(workspace).set(key, value);
    }
  }
}

module.exports = { Workspaces };
