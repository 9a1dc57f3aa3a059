// The part of the `vscode` module that the stand-in has. docs/testing.md lists it.
"use strict";

const path = require("node:path");
const { guard } = require("./guard.cjs");
const { Disposable, EventEmitter, Uri } = require("./values.cjs");

/** @typedef {import("./guard.cjs").Lacking} Lacking */

const nothing = () => {};
const neverFires = () => new EventEmitter().event;

/** @param {string} name */
function createOutputChannel(name) {
  /** @param {unknown[]} parts */
  const print = (...parts) => console.error(`[${name}]`, ...parts);
  const printers = ["append", "appendLine", "replace", "trace", "debug", "info", "warn", "error"];
  return {
    ...Object.fromEntries(printers.map((method) => [method, print])),
    name,
    clear: nothing,
    show: nothing,
    hide: nothing,
    dispose: nothing,
  };
}

/** @param {Lacking} lacking */
function createWindow(lacking) {
  /**
   * Nobody is there to press a button.
   * @param {string} message
   */
  const showMessage = async (message) => console.error("[message]", message);
  return {
    showInformationMessage: showMessage,
    showWarningMessage: showMessage,
    showErrorMessage: showMessage,
    setStatusBarMessage: () => new Disposable(nothing),
    createStatusBarItem: () => ({ text: "", show: nothing, hide: nothing, dispose: nothing }),
    /** @param {string} name */
    createOutputChannel: (name) => guard(createOutputChannel(name), "OutputChannel", lacking),
  };
}

/**
 * @param {string} folder The workspace.
 * @param {import("./commands.cjs").Commands} commands
 * @param {import("./configuration.cjs").Configuration} configuration
 * @param {Lacking} lacking
 * @returns {Record<string, any>}
 */
function createApi(folder, commands, configuration, lacking) {
  const name = path.basename(folder);
  return {
    version: "1.100.0",
    Disposable,
    EventEmitter,
    Uri,
    ConfigurationTarget: { Global: 1, Workspace: 2, WorkspaceFolder: 3 },
    ExtensionMode: { Production: 1, Development: 2, Test: 3 },
    StatusBarAlignment: { Left: 1, Right: 2 },
    commands: {
      /** @type {(id: unknown, ...args: unknown[]) => Promise<unknown>} */
      executeCommand: (id, ...args) => commands.execute(id, args),
      registerCommand: commands.register.bind(commands),
      getCommands: async () => [...commands.handlers.keys()],
    },
    window: createWindow(lacking),
    workspace: {
      name,
      rootPath: folder,
      isTrusted: true,
      workspaceFolders: [{ uri: Uri.file(folder), name, index: 0 }],
      getConfiguration: configuration.view.bind(configuration),
      onDidChangeConfiguration: configuration.changes.event,
      onDidChangeWorkspaceFolders: neverFires(),
    },
  };
}

function createMemento() {
  const values = new Map();
  return {
    keys: () => [...values.keys()],
    /** @type {(key: string, fallback?: unknown) => unknown} */
    get: (key, fallback) => (values.has(key) ? values.get(key) : fallback),
    /** @type {(key: string, value: unknown) => Promise<void>} */
    async update(key, value) {
      void (value === undefined ? values.delete(key) : values.set(key, value));
    },
  };
}

/**
 * @param {string} folder The extension's.
 * @param {Record<string, any>} manifest
 * @returns {Record<string, any>}
 */
function createContext(folder, manifest) {
  const place = { extensionPath: folder, extensionUri: Uri.file(folder) };
  return {
    ...place,
    subscriptions: [],
    extensionMode: 1,
    extension: {
      ...place,
      id: `${manifest.publisher}.${manifest.name}`,
      packageJSON: manifest,
      isActive: true,
    },
    globalState: createMemento(),
    workspaceState: createMemento(),
    /** @param {string} relative */
    asAbsolutePath: (relative) => path.join(folder, relative),
  };
}

module.exports = { createApi, createContext };
