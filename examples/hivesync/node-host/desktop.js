// What the host does with each message, on either transport.
"use strict";

const { execFile } = require("node:child_process");
const crypto = require("node:crypto");
const { promisify } = require("node:util");
const { read } = require("./messages.js");
const patch = require("./patch.js");

/**
 * @typedef {{type: string, request_id?: string, payload?: Record<string, any>}} Message
 * @typedef {(type: string, payload?: Record<string, any>) => void} Reply
 * @typedef {{send(message: Message): void, close(code: number): void}} Channel
 */

const MAJOR = 1;
const MINOR = 0;
const PROJECT = "proj-1";
const STATUS_MS = 15000;
const SILENCE_MS = 45000;
const TOKEN_SECONDS = 600;

const unixTime = () => Math.floor(Date.now() / 1000);

class Peer {
  refused = false;

  /**
   * @param {Desktop} desktop
   * @param {Channel} channel
   */
  constructor(desktop, channel) {
    const { timeScale } = desktop;
    this.desktop = desktop;
    this.channel = channel;
    this.status = setInterval(() => channel.send(desktop.status(true)), STATUS_MS / timeScale);
    this.silence = setTimeout(() => this.dismiss(desktop.status(false)), SILENCE_MS / timeScale);
    desktop.peers.add(this);
  }

  forget() {
    clearInterval(this.status);
    clearTimeout(this.silence);
    this.desktop.peers.delete(this);
  }

  /** @param {Message} last */
  dismiss(last) {
    this.forget();
    this.channel.send(last);
    this.channel.close(1001);
  }

  /**
   * @param {Buffer} data
   * @param {(message: Message) => void} send Takes the replies.
   */
  async take(data, send = (reply) => this.channel.send(reply)) {
    const { message, fault } = read(data);
    const id = typeof message?.request_id === "string" ? message.request_id : undefined;
    /** @type {Reply} */
    const reply = (type, payload) => send({ type, request_id: id, payload });
    this.silence.refresh();
    if (this.refused) {
      return;
    }
    if (fault !== undefined) {
      reply("error", { code: "invalid_payload", message: "It is invalid.", pointer: fault });
    } else if (message.type === "ping") {
      reply("pong");
    } else if (message.type === "handshake") {
      this.greet(message.payload.protocol_version, reply);
    } else {
      await this.desktop.serve(message, reply);
    }
  }

  /**
   * @param {string} version
   * @param {Reply} reply
   */
  greet(version, reply) {
    const [major, minor] = version.split(".").map(Number);
    if (major === MAJOR) {
      this.desktop.report("version_agreed", { version: `${MAJOR}.${Math.min(minor, MINOR)}` });
      reply("handshake", { protocol_version: `${MAJOR}.${MINOR}` });
      return;
    }
    const update = major < MAJOR ? "plugin" : "host";
    this.refused = true;
    reply("error", { code: "version_mismatch", message: "The versions differ.", update });
    this.channel.close(1008);
  }
}

class Desktop {
  /** @type {Set<Peer>} */
  peers = new Set();
  /** @type {number | undefined} */
  lastPreviewTime;
  /** A real host would bundle and upload here. This one only lists the files. */
  build = { command: ["ls"], timeout: 120000 };

  /**
   * @param {string} root The real path of its one project.
   * @param {number} timeScale
   * @param {(event: string, members: object) => void} report
   */
  constructor(root, timeScale, report) {
    this.root = root;
    this.timeScale = timeScale;
    this.report = report;
    patch.recover(root);
  }

  /** @param {boolean} connected */
  status(connected) {
    const payload = { version: "1.0.0", connected, last_preview_time: this.lastPreviewTime };
    return { type: "desktop_status", payload };
  }

  /**
   * @param {any} request
   * @param {Reply} reply
   */
  async serve({ type, payload }, reply) {
    if (!["request_preview", "apply_refactor", "open_external_diff"].includes(type)) {
      return;
    }
    if ((payload.project_id ?? PROJECT) !== PROJECT) {
      reply("error", { code: "no_project", message: "There is no such project." });
    } else if (type === "request_preview") {
      await this.preview(reply);
    } else if (type === "apply_refactor") {
      this.refactor(payload.changes, reply);
    } else {
      const { file_path, diff_id } = payload;
      this.report("open_diff", { project_id: PROJECT, file_path, diff_id });
    }
  }

  /** @param {Reply} reply */
  async preview(reply) {
    const [program, ...args] = this.build.command;
    try {
      await promisify(execFile)(program, args, { cwd: this.root, timeout: this.build.timeout });
    } catch (error) {
      const timed_out = /** @type {any} */ (error).killed === true;
      reply("error", { code: "build_failure", message: "The build failed.", timed_out });
      return;
    }
    this.lastPreviewTime = unixTime();
    const expires_at = unixTime() + TOKEN_SECONDS;
    reply("preview_ready", { preview_token: crypto.randomUUID(), expires_at, project_id: PROJECT });
  }

  /**
   * @param {import("./patch.js").Change[]} changes
   * @param {Reply} reply
   */
  refactor(changes, reply) {
    try {
      for (const file_path of patch.apply(this.root, changes)) {
        reply("refactor_applied", { success: true, file_path });
      }
    } catch (error) {
      if (!(error instanceof patch.Refusal)) {
        throw error;
      }
      if (error.isConflict) {
        reply("error", { code: "patch_conflict", message: error.message });
      } else {
        reply("refactor_failed", { reason: error.message, file_path: error.file });
      }
    }
  }
}

module.exports = { Desktop, Peer };
