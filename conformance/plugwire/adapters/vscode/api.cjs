// The part of the `vscode` module that the stand-in has. docs/testing.md lists it.
"use strict";

const path = require("node:path");
const { Location, Position, Range, Selection } = require("./documents.cjs");
const { guard } = require("./guard.cjs");
const { CancellationError, Disposable, EventEmitter, ThemeColor, Uri } = require("./values.cjs");

/** @typedef {import("./guard.cjs").Lacking} Lacking */
/** @typedef {import("./documents.cjs").Documents} Documents */

const nothing = () => {};

/**
 * @param {string} folder The workspace.
 * @param {import("./commands.cjs").Commands} commands
 * @param {import("./configuration.cjs").Configuration} configuration
 * @param {Documents} documents
 * @param {object} window
 * @param {Lacking} lacking
 * @returns {Record<string, any>}
 */
function createApi(folder, commands, configuration, documents, window, lacking) {
  /** @type {(uri: Uri, name?: string) => Record<string, any>} */
  const folderAt = (uri, name = path.basename(uri.fsPath)) =>
    guard({ uri, name, index: 0 }, "WorkspaceFolder", lacking);
  const name = path.basename(folder);
  const folders = [folderAt(Uri.file(folder), name)];
  const folderChanges = new EventEmitter();
  /** @type {(start: number, count: number | null, ...wanted: {uri: Uri, name?: string}[]) => boolean} */
  const updateWorkspaceFolders = (start, count, ...wanted) => {
    const added = wanted.map((each) => folderAt(each.uri, each.name));
    const removed = folders.splice(start, count ?? 0, ...added);
    folders.forEach((each, index) => (each.index = index));
    setImmediate(() => folderChanges.fire({ added, removed }));
    return true;
  };
  return {
    version: "1.100.0",
    CancellationError,
    Disposable,
    EventEmitter,
    Location,
    Position,
    Range,
    Selection,
    ThemeColor,
    Uri,
    ConfigurationTarget: { Global: 1, Workspace: 2, WorkspaceFolder: 3 },
    ExtensionMode: { Production: 1, Development: 2, Test: 3 },
    StatusBarAlignment: { Left: 1, Right: 2 },
    TerminalLocation: { Panel: 1, Editor: 2 },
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
    window,
    workspace: {
      name,
      rootPath: folder,
      isTrusted: true,
      workspaceFolders: folders,
      updateWorkspaceFolders,
      openTextDocument: documents.open.bind(documents),
      getConfiguration: configuration.view.bind(configuration),
      onDidChangeConfiguration: configuration.changes.event,
      onDidChangeWorkspaceFolders: folderChanges.event,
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
