// One installed extension: when it runs, and what is taken from it.
"use strict";

const { detectorsOf, wire } = require("./manifest.js");
const { spawnConfined } = require("./sandbox.js");
const { Allowance, serve } = require("./services.js");
const { Session } = require("./session.js");

/** @typedef {import("./manifest.js").Members} Members */

const VERSION = "1.0";
const { constants } = wire.protocol;

/** @param {Members} [range] */
const isBackwards = (range) =>
  range && (range.endLine - range.startLine || range.endCharacter - range.startCharacter) < 0;

class Extension {
  isEnabled = true;
  allowance = new Allowance();
  /** A real host keeps these in the system's keychain. @type {Map<string, string>} */
  secrets = new Map();
  /** It stays once it is over, so that a faulty extension is not started again. @type {Session=} */
  session;
  ready = Promise.resolve();

  /** @param {import("./host.js").Host} host @param {string} folder @param {Members} manifest */
  constructor(host, folder, manifest) {
    this.host = host;
    this.folder = folder;
    this.manifest = manifest;
    /** @type {string} */
    this.name = manifest.name;
    /** @type {string[]} */
    const asked = manifest.permissions ?? [];
    this.granted = asked.filter((each) => host.allowed.includes(each));
  }

  get configuration() {
    const declared = Object.entries(this.manifest.configuration ?? {});
    const defaults = Object.fromEntries(declared.map(([key, each]) => [key, each.default]));
    return { ...defaults, ...this.host.settings.configuration?.[this.name] };
  }

  /** @param {string} event */
  wake(event) {
    const owners = [this.manifest, ...detectorsOf(this.manifest)];
    const isAwaited = owners.some((each) => each.activationEvents?.includes(event));
    if (isAwaited && this.isEnabled && !this.session && !this.host.isDisabled(this.name)) {
      this.ready = this.start(event);
    }
  }

  /** @param {string} event */
  async start(event) {
    const { name, folder, granted, host } = this;
    const child = spawnConfined(folder, this.manifest.command, granted, host.root);
    const session = new Session(child, (reason, message) =>
      host.report({ event: "extension_stopped", extension: name, reason, message }),
    );
    this.session = session;
    serve(this, session);
    const about = { extensionId: name, extensionPath: folder, permissions: granted };
    const params = { protocolVersion: VERSION, ...about, configuration: this.configuration };
    const { result } = await session.call("initialize", params, constants.start_timeout_ms);
    if (wire.majorOf(result?.protocolVersion) !== wire.majorOf(VERSION)) {
      return session.stop("unstartable", `it does not speak version ${VERSION}`);
    }
    host.report({ event: "version_agreed", version: VERSION });
    const { failure } = await session.call("activate", { event }, constants.start_timeout_ms);
    if (failure) {
      return session.stop("unstartable", failure.message);
    }
    host.report({ event: "extension_activated", extension: name, cause: event });
  }

  async deactivate() {
    const { session } = this;
    await this.ready;
    this.session = undefined;
    await session?.call("deactivate", {}, constants.deactivate_timeout_ms);
    session?.stop("deactivated", "it is no longer wanted");
    await session?.exited;
  }

  /** @param {Members[]} found */
  isSound(found) {
    const isOwn = found.every((each) => each.extensionId === this.name);
    const isForwards = !found.some((each) => isBackwards(each.range));
    return isOwn && isForwards && found.length <= constants.most_findings;
  }

  /** @param {Members} params @returns {Promise<Members>} */
  async detect(params) {
    const session = /** @type {Session} */ (this.session);
    const began = Date.now();
    const { result, failure } = await session.call(
      "detect",
      params,
      wire.scaled("detect_timeout_ms"),
    );
    const errors = result ?? [];
    const isSound = this.isSound(errors);
    this.allowance.excess = 0;
    if (failure && failure.kind !== "error") {
      session.stop(failure.kind, failure.message);
    } else if (!isSound) {
      session.stop("invalid", "a finding is another's, or ends before it starts");
    }
    const outcome = session.isOver ? "stopped" : failure ? "failed" : "ok";
    const about = { extension: this.name, detector: params.detectorId, ms: Date.now() - began };
    return { ...about, outcome, message: failure?.message, errors: isSound ? errors : [] };
  }
}

module.exports = { Extension };
