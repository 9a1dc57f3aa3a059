// `workspace.fs`, and the ways to find and watch files.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { matcher } = require("./glob.cjs");
const { noteUse } = require("./surface.cjs");
const { Disposable, EventEmitter } = require("./values/events.cjs");
const { records } = require("./values/records.cjs");
const { Uri } = require("./values/uri.cjs");

/** @typedef {import("./glob.cjs").Glob} Glob */

/** @type {Record<string, string>} */
const CODES = {
  ENOENT: "FileNotFound",
  EEXIST: "FileExists",
  ENOTDIR: "FileNotADirectory",
  EISDIR: "FileIsADirectory",
  EACCES: "NoPermissions",
  EPERM: "NoPermissions",
};

/** @type {(entry: fs.Stats | fs.Dirent) => number} */
const typeOf = (entry) => (entry.isDirectory() ? 2 : entry.isSymbolicLink() ? 64 : 1);

/**
 * @param {Uri} target
 * @param {{overwrite?: boolean}} [options]
 */
function makeRoomFor(target, options = { overwrite: true }) {
  if (!options.overwrite && fs.existsSync(target.fsPath)) {
    throw records.FileSystemError.FileExists(target);
  }
  fs.mkdirSync(path.dirname(target.fsPath), { recursive: true });
  return target.fsPath;
}

/** @type {Record<string, (uri: Uri, ...rest: any[]) => unknown>} */
const DISK = {
  stat(uri) {
    const found = fs.statSync(uri.fsPath);
    const [ctime, mtime] = [found.birthtime.getTime(), found.mtime.getTime()];
    return { type: typeOf(found), ctime, mtime, size: found.size };
  },
  readDirectory: (uri) =>
    fs.readdirSync(uri.fsPath, { withFileTypes: true }).map((each) => [each.name, typeOf(each)]),
  createDirectory: (uri) => void fs.mkdirSync(uri.fsPath, { recursive: true }),
  readFile: (uri) => fs.readFileSync(uri.fsPath),
  writeFile: (uri, content) => fs.writeFileSync(makeRoomFor(uri), content),
  delete(uri, options) {
    // There is no trash here, and the user must not lose what VS Code would have kept.
    if (options?.useTrash) {
      noteUse("FileSystem.delete with useTrash");
    } else if (options?.recursive || !fs.lstatSync(uri.fsPath).isDirectory()) {
      fs.rmSync(uri.fsPath, { recursive: true });
    } else {
      fs.rmdirSync(uri.fsPath);
    }
  },
  rename: (uri, target, options) => fs.renameSync(uri.fsPath, makeRoomFor(target, { ...options })),
  copy: (uri, target, options) =>
    fs.cpSync(uri.fsPath, makeRoomFor(target, { ...options }), { recursive: true }),
};

/** @type {Map<string, any>} */
const providers = new Map([["file", DISK]]);

/**
 * @param {string} method
 * @param {Uri} uri
 * @param {unknown[]} rest
 */
async function perform(method, uri, ...rest) {
  const provider = providers.get(uri.scheme);
  if (!provider) {
    noteUse(`the scheme ${uri.scheme}`);
    throw records.FileSystemError.Unavailable(uri);
  }
  const options = method === "writeFile" ? { create: true, overwrite: true } : {};
  try {
    return await provider[method](uri, ...rest.filter((each) => each !== undefined), options);
  } catch (/** @type {any} */ error) {
    throw error.code in CODES ? records.FileSystemError[CODES[error.code]](error.message) : error;
  }
}

/** @type {Record<string, any>} */
const fileSystem = {
  ...Object.fromEntries(Object.keys(DISK).map((method) => [method, perform.bind(null, method)])),
  /** @param {string} scheme */
  isWritableFileSystem: (scheme) => providers.has(scheme) || undefined,
};

/**
 * @param {string} scheme
 * @param {unknown} provider
 */
function registerProvider(scheme, provider) {
  providers.set(scheme, provider);
  return new Disposable(() => providers.delete(scheme));
}

/**
 * @param {string} folder
 * @returns {Generator<string>}
 */
function* filesIn(folder) {
  for (const entry of fs.existsSync(folder)
    ? fs.readdirSync(folder, { withFileTypes: true })
    : []) {
    const whole = path.join(folder, entry.name);
    yield* entry.isDirectory() ? (entry.name === ".git" ? [] : filesIn(whole)) : [whole];
  }
}

/** @type {(folders: string[], glob: Glob) => string[]} */
const basesOf = (folders, glob) => (typeof glob === "string" ? folders : [glob.baseUri.fsPath]);

/**
 * @param {string[]} folders
 * @param {Glob} include
 * @param {Glob | null} [exclude]
 * @param {number} [most]
 */
async function findFiles(folders, include, exclude, most) {
  const found = basesOf(folders, include).flatMap((folder) => {
    const isIncluded = matcher(include || "**", folder);
    const isExcluded = exclude ? matcher(exclude, folder) : () => false;
    return [...filesIn(folder)].filter((file) => isIncluded(file) && !isExcluded(file));
  });
  return found.slice(0, most ?? undefined).map((file) => Uri.file(file));
}

/**
 * @param {string[]} folders
 * @param {Glob} glob
 * @param {boolean[]} ignored Whether creations, changes and deletions are.
 */
function createWatcher(folders, glob, ...ignored) {
  const emitters = [new EventEmitter(), new EventEmitter(), new EventEmitter()];
  const matches = matcher(glob);
  const watchers = basesOf(folders, glob).flatMap((folder) => {
    // A folder beyond the workspace may be as large as the user's home.
    const isInside = folders.some((each) => !path.relative(each, folder).startsWith(".."));
    const recursive = typeof glob === "string" || /\*\*|\//.test(glob.pattern);
    /** @type {fs.WatchListener<string>} */
    const notice = (change, name) => {
      const file = path.join(folder, name ?? "");
      const kind = fs.existsSync(file) ? Number(change === "change") : 2;
      void (matches(file) && !ignored[kind] && emitters[kind].fire(Uri.file(file)));
    };
    try {
      if (isInside || !recursive) {
        return fs.existsSync(folder) ? fs.watch(folder, { recursive }, notice) : [];
      }
    } catch (error) {
      console.error("cannot watch files:", error);
    }
    noteUse("workspace.createFileSystemWatcher");
    return [];
  });
  const [onDidCreate, onDidChange, onDidDelete] = emitters.map((each) => each.event);
  return {
    ...{ onDidCreate, onDidChange, onDidDelete },
    ignoreCreateEvents: Boolean(ignored[0]),
    ignoreChangeEvents: Boolean(ignored[1]),
    ignoreDeleteEvents: Boolean(ignored[2]),
    dispose: () => watchers.forEach((each) => each.close()),
  };
}

module.exports = { createWatcher, fileSystem, findFiles, registerProvider };
