// The part of the `vscode` module that the stand-in has. docs/testing.md lists it.
"use strict";

const path = require("node:path");
const { Position, Range, Selection } = require("./documents.cjs");
const { guard } = require("./guard.cjs");
const { CancellationError, Disposable, EventEmitter, ThemeColor, Uri } = require("./values.cjs");

/** @typedef {import("./guard.cjs").Lacking} Lacking */
/** @typedef {import("./documents.cjs").Documents} Documents */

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

function createStatusBarItem() {
  const unset = ["name", "tooltip", "color", "backgroundColor", "command", "priority"];
  return {
    ...Object.fromEntries(unset.map((name) => [name, undefined])),
    text: "",
    show: nothing,
    hide: nothing,
    dispose: nothing,
  };
}

/**
 * @param {Documents} documents
 * @param {Lacking} lacking
 */
function createWindow(documents, lacking) {
  /**
   * Nobody is there to press a button.
   * @param {string} message
   */
  const showMessage = async (message) => console.error("[message]", message);
  return {
    get activeTextEditor() {
      return documents.active;
    },
    showTextDocument: documents.show.bind(documents),
    showInformationMessage: showMessage,
    showWarningMessage: showMessage,
    showErrorMessage: showMessage,
    setStatusBarMessage: () => new Disposable(nothing),
    createStatusBarItem: () => guard(createStatusBarItem(), "StatusBarItem", lacking),
    /** @param {string} name */
    createOutputChannel: (name) => guard(createOutputChannel(name), "OutputChannel", lacking),
  };
}

/**
 * @param {string} folder The workspace.
 * @param {import("./commands.cjs").Commands} commands
 * @param {import("./configuration.cjs").Configuration} configuration
 * @param {Documents} documents
 * @param {Lacking} lacking
 * @returns {Record<string, any>}
 */
function createApi(folder, commands, configuration, documents, lacking) {
  const name = path.basename(folder);
  return {
    version: "1.100.0",
    CancellationError,
    Disposable,
    EventEmitter,
    Position,
    Range,
    Selection,
    ThemeColor,
    Uri,
    ConfigurationTarget: { Global: 1, Workspace: 2, WorkspaceFolder: 3 },
    ExtensionMode: { Production: 1, Development: 2, Test: 3 },
    StatusBarAlignment: { Left: 1, Right: 2 },
    TextEditorRevealType: { Default: 0, InCenter: 1, InCenterIfOutsideViewport: 2, AtTop: 3 },
    ViewColumn: { Active: -1, Beside: -2, One: 1, Two: 2, Three: 3 },
    commands: {
      /** @type {(id: unknown, ...args: unknown[]) => Promise<unknown>} */
      executeCommand: (id, ...args) => commands.execute(id, args),
      registerCommand: commands.register.bind(commands),
      getCommands: async () => [...commands.handlers.keys()],
    },
    env: {
      appName: "Plugwire",
      appHost: "desktop",
      language: "en",
      remoteName: undefined,
      isTelemetryEnabled: false,
    },
    window: createWindow(documents, lacking),
    workspace: {
      name,
      rootPath: folder,
      isTrusted: true,
      workspaceFolders: [
        guard({ uri: Uri.file(folder), name, index: 0 }, "WorkspaceFolder", lacking),
      ],
      openTextDocument: documents.open.bind(documents),
      getConfiguration: configuration.view.bind(configuration),
      onDidChangeConfiguration: configuration.changes.event,
      onDidChangeWorkspaceFolders: neverFires(),
    },
  };
}

/** @param {Lacking} lacking */
function createMemento(lacking) {
  const values = new Map();
  const memento = {
    keys: () => [...values.keys()],
    setKeysForSync: nothing,
    /** @type {(key: string, fallback?: unknown) => unknown} */
    get: (key, fallback) => (values.has(key) ? values.get(key) : fallback),
    /** @type {(key: string, value: unknown) => Promise<void>} */
    async update(key, value) {
      void (value === undefined ? values.delete(key) : values.set(key, value));
    },
  };
  return guard(memento, "Memento", lacking);
}

/**
 * @param {string} folder The extension's.
 * @param {Record<string, any>} manifest
 * @param {string} storage A folder of its own, which does not exist yet.
 * @param {Lacking} lacking
 * @returns {Record<string, any>}
 */
function createContext(folder, manifest, storage, lacking) {
  const place = { extensionPath: folder, extensionUri: Uri.file(folder) };
  const id = `${manifest.publisher}.${manifest.name}`;
  return {
    ...place,
    subscriptions: [],
    extensionMode: 1,
    extension: guard({ ...place, id, packageJSON: manifest, isActive: true }, "Extension", lacking),
    globalState: createMemento(lacking),
    workspaceState: createMemento(lacking),
    globalStorageUri: Uri.file(path.join(storage, "global")),
    storageUri: Uri.file(path.join(storage, "workspace")),
    logUri: Uri.file(path.join(storage, "log")),
    /** @param {string} relative */
    asAbsolutePath: (relative) => path.join(folder, relative),
  };
}

module.exports = { createApi, createContext };
