// What an extension knows of itself and of others.
"use strict";

const path = require("node:path");
const { anything, complete, noteUse } = require("./surface.cjs");
const { EventEmitter } = require("./values/events.cjs");
const { Uri } = require("./values/uri.cjs");

function createMemento() {
  const values = new Map();
  return {
    keys: () => [...values.keys()],
    setKeysForSync() {},
    /** @type {(key: string, fallback?: unknown) => unknown} */
    get: (key, fallback) => (values.has(key) ? values.get(key) : fallback),
    /** @type {(key: string, value: unknown) => Promise<void>} */
    async update(key, value) {
      void (value === undefined ? values.delete(key) : values.set(key, value));
    },
  };
}

function createSecrets() {
  const [values, changes] = [createMemento(), new EventEmitter()];
  /** @type {(key: string, value?: string) => Promise<void>} */
  const store = (key, value) => values.update(key, value).then(() => changes.fire({ key }));
  return {
    store,
    keys: async () => values.keys(),
    /** @param {string} key */
    get: async (key) => values.get(key),
    /** @param {string} key */
    delete: (key) => store(key),
    onDidChange: changes.event,
  };
}

/**
 * For terminals, in which nothing runs.
 * @returns {object}
 */
function createVariables() {
  const changes = new Map();
  /** @type {(type: number) => (name: string, value: string, options?: object) => void} */
  const setter = (type) => (name, value, options) =>
    void changes.set(name, { type, value, options: options ?? { applyAtProcessCreation: true } });
  const variables = {
    ...{ persistent: true, replace: setter(1), append: setter(2), prepend: setter(3) },
    get: changes.get.bind(changes),
    delete: changes.delete.bind(changes),
    clear: changes.clear.bind(changes),
    /** @type {(callback: Function, self?: unknown) => void} */
    forEach: (callback, self) =>
      changes.forEach((change, name) => callback.call(self, name, change, variables)),
    getScoped: createVariables,
    [Symbol.iterator]: () => changes.entries(),
  };
  return variables;
}

/**
 * @param {string} id
 * @param {string} folder
 * @param {Record<string, any>} packageJSON
 * @param {unknown} [exports]
 */
function describeExtension(id, folder, packageJSON, exports) {
  const extension = {
    ...{ id, packageJSON, exports, isActive: true, extensionKind: 1 },
    extensionPath: folder,
    extensionUri: Uri.file(folder),
    /** @returns {Promise<unknown>} */
    activate: async () => extension.exports,
  };
  return extension;
}

/**
 * @param {string} folder The extension's.
 * @param {Record<string, any>} manifest
 * @param {string} storage A folder of its own, which does not exist yet.
 */
function createContext(folder, manifest, storage) {
  const extension = describeExtension(`${manifest.publisher}.${manifest.name}`, folder, manifest);
  const places = ["globalStorage", "storage", "log"].flatMap((name) => [
    [`${name}Path`, path.join(storage, name)],
    [`${name}Uri`, Uri.file(path.join(storage, name))],
  ]);
  const context = {
    ...Object.fromEntries(places),
    extension,
    extensionPath: folder,
    extensionUri: extension.extensionUri,
    extensionMode: 1,
    subscriptions: [],
    globalState: createMemento(),
    workspaceState: createMemento(),
    secrets: createSecrets(),
    environmentVariableCollection: createVariables(),
    /** @param {string} relative */
    asAbsolutePath: (relative) => path.join(folder, relative),
  };
  return complete(context, "ExtensionContext");
}

/**
 * No other extension is installed. Those that it depends on seem to be, and export anything.
 * @param {ReturnType<typeof describeExtension>} own
 */
function createExtensions(own) {
  /** @type {(id: string) => (other: string) => boolean} */
  const isNamed = (id) => (other) => other.toLowerCase() === id.toLowerCase();
  return {
    all: [own],
    /** @param {string} id */
    getExtension(id) {
      if (isNamed(id)(own.id)) {
        return own;
      }
      const isNeeded = (own.packageJSON.extensionDependencies ?? []).some(isNamed(id));
      noteUse(`the extension ${id}`, !isNeeded && !id.startsWith("vscode."));
      return isNeeded ? describeExtension(id, own.extensionPath, {}, anything()) : undefined;
    },
  };
}

module.exports = { createContext, createExtensions };
