// One workspace's server and provider.
"use strict";

const { spawn } = require("node:child_process");
const net = require("node:net");
const readline = require("node:readline");
const { ResponseError } = require("vscode-jsonrpc/node");
const { protocol, scaled } = require("../wire/wire.js").wireOf("agent");

const KILL_AFTER_MS = 3000;

/** @param {string} code @param {string} message */
const agentError = (code, message) =>
  new ResponseError(protocol.constants.agent_error, message, { code, message });

/** One process. */
class Server {
  isHealthy = false;
  isWanted = true;

  /** @param {string[]} command @param {string} cwd @param {NodeJS.ProcessEnv} env */
  constructor([program, ...args], cwd, env) {
    this.child = spawn(program, args, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
    /** How it ended. @type {Promise<string>} */
    this.ended = new Promise((resolve) => {
      this.child.on("error", (error) => resolve(error.message));
      this.child.on("exit", (code, signal) => resolve(`it ended with ${signal ?? code}`));
    });
    /** @type {Promise<number>} */
    this.port = new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(agentError("TIMEOUT", "the server did not print its port"));
        this.stop();
      }, scaled("health_timeout_ms"));
      readline.createInterface(this.child.stdout).once("line", (line) => {
        if (this.isWanted) {
          clearTimeout(timer);
          resolve(Number(line));
        }
      });
      this.ended.then((how) => {
        clearTimeout(timer);
        reject(agentError("SERVER_START_FAILED", how));
      });
    });
  }

  async stop() {
    this.isWanted = false;
    this.child.kill();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), KILL_AFTER_MS);
    await this.ended;
    clearTimeout(timer);
  }
}

class Workspace {
  status = "none";
  /** @type {Server | undefined} */
  server;
  /** @type {net.Socket | undefined} */
  socket;
  /** @type {Record<string, string>} */
  environment = {};

  /** @param {string} path @param {string[]} command @param {(method: string, params: object) => void} notify */
  constructor(path, command, notify) {
    this.path = path;
    this.command = command;
    /** @type {(method: string, params: object) => void} */
    this.notify = (method, params) => notify(method, { workspace: path, ...params });
  }

  get isRunning() {
    return Boolean(this.server?.isHealthy && this.server.isWanted);
  }

  /** @param {Record<string, string>} environment @param {number} port */
  launch(environment, port) {
    this.environment = environment;
    const env = { ...process.env, ...environment, PARROT_PORT: String(port) };
    const server = (this.server = new Server(this.command, this.path, env));
    server.port.then(
      (port) => {
        server.isHealthy = true;
        this.notify("serverStarted", { port });
      },
      () => {},
    );
    server.ended.then((message) => {
      this.server = undefined;
      if (server.isHealthy) {
        this.disconnect();
        const error = server.isWanted ? { code: "CONNECTION_FAILED", message } : undefined;
        this.notify("serverStopped", { error });
      }
    });
    return server;
  }

  /** @param {Record<string, string>} environment */
  async start(environment, port = 0) {
    while (this.server && !this.server.isWanted) {
      await this.server.ended;
    }
    return { port: await (this.server ?? this.launch(environment, port)).port };
  }

  async stop() {
    this.disconnect();
    await this.server?.stop();
    return {};
  }

  async restart() {
    const port = this.isRunning ? await this.server?.port : undefined;
    if (port) {
      await this.stop();
    }
    return this.start(this.environment, port);
  }

  /** @param {string} status */
  setStatus(status) {
    if (status !== this.status) {
      this.status = status;
      this.notify("statusChanged", { status });
    }
  }

  /** @param {number} port */
  connect(port) {
    this.socket?.destroy();
    const socket = (this.socket = net.connect(port, "127.0.0.1"));
    const timer = setTimeout(() => socket.destroy(), scaled("connect_timeout_ms"));
    return new Promise((resolve, reject) => {
      socket.on("close", () => {
        clearTimeout(timer);
        reject(agentError("CONNECTION_FAILED", `no parrot answers on port ${port}`));
        if (this.socket === socket) {
          this.disconnect();
        }
      });
      readline
        .createInterface(socket)
        .on("error", () => {})
        .on("line", (state) => {
          clearTimeout(timer);
          this.setStatus(state === "thinking" ? "busy" : "idle");
          resolve({});
        });
    });
  }

  disconnect() {
    this.socket?.destroy();
    this.socket = undefined;
    this.setStatus("none");
    return {};
  }
}

module.exports = { Workspace, agentError };
