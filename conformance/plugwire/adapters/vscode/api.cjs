// The `vscode` module. docs/guides/vscode.md says what it carries out.
"use strict";

const { randomUUID } = require("node:crypto");
const { anything, complete, noteUse, surface, watchUnknown } = require("./surface.cjs");
const { values } = require("./values/index.cjs");

/** @param {string} appRoot */
function createEnv(appRoot) {
  let copied = "";
  return {
    ...{ appRoot, appName: "Plugwire", appHost: "desktop", uriScheme: "vscode", uiKind: 1 },
    ...{ language: "en", logLevel: 3, remoteName: undefined, isTelemetryEnabled: false },
    machineId: "0123456789abcdef".repeat(4),
    sessionId: `${randomUUID()}${Date.now()}`,
    shell: process.env.SHELL ?? process.env.COMSPEC ?? "/bin/sh",
    clipboard: {
      readText: async () => copied,
      /** @param {string} text */
      writeText: async (text) => void (copied = text),
    },
    /** @param {unknown} uri */
    asExternalUri: async (uri) => uri,
    async openExternal() {
      noteUse("env.openExternal", true);
      return true;
    },
  };
}

/**
 * @param {string | {message: string, args?: any}} text
 * @param {any[]} rest Values for `{0}` and so on, or one object with those for `{name}`.
 */
function translate(text, ...rest) {
  const isNamed = typeof rest[0] === "object" && rest[0] !== null;
  const { message, args } =
    typeof text === "string" ? { message: text, args: isNamed ? rest[0] : rest } : text;
  return message.replace(/\{([^}]+)\}/g, (whole, name) => args?.[name] ?? whole);
}

/**
 * @param {Record<string, object>} namespaces What is carried out of each.
 * @param {string} appRoot
 * @returns {Record<string, any>}
 */
function createApi(namespaces, appRoot) {
  /** @type {Record<string, any>} */
  const api = { ...values, ...namespaces, version: surface.version, env: createEnv(appRoot) };
  api.l10n = { t: translate, bundle: undefined, uri: undefined };
  for (const name of Object.keys(surface.shapes.vscode).filter((each) => each in surface.shapes)) {
    api[name] = complete(api[name] ?? {}, name);
  }
  return api;
}

/**
 * A name beyond the stable API is undefined, as in VS Code. But the manifest may say that the
 * extension counts on proposed members, or on a later version than ours.
 * @param {Record<string, any>} api
 * @param {Record<string, any>} manifest
 */
function watchBeyond(api, manifest) {
  /** @type {(version: unknown) => number} */
  const minorOf = (version) => Number(/\d+\.(\d+)/.exec(String(version))?.[1]);
  const hasProposals = manifest.enabledApiProposals?.length > 0;
  if (hasProposals || minorOf(manifest.engines?.vscode) > minorOf(surface.version)) {
    const make = hasProposals ? anything : () => undefined;
    for (const name of Object.keys(api).filter((each) => each in surface.shapes)) {
      watchUnknown(api[name], name, make);
    }
    watchUnknown(api, "vscode", make);
  }
}

module.exports = { createApi, watchBeyond };
