// `vscode.workspace`
"use strict";

const path = require("node:path");
const { TextDocument } = require("./documents.cjs");
const { createWatcher, fileSystem, findFiles, registerProvider } = require("./files.cjs");
const { noteUse } = require("./surface.cjs");
const { TextEdit } = require("./values/edits.cjs");
const { EventEmitter } = require("./values/events.cjs");
const { Uri } = require("./values/uri.cjs");

/** @typedef {import("./documents.cjs").Documents} Documents */
/** @typedef {import("./values/edits.cjs").WorkspaceEdit} WorkspaceEdit */

/** @param {WorkspaceEdit["_steps"][0]} step */
async function changeFile({ uri, operation, target, options = {} }) {
  const exists = await fileSystem.stat(target ?? uri).then(Boolean, () => false);
  if (operation === "delete") {
    return exists ? fileSystem.delete(uri, options).then(() => true) : !!options.ignoreIfNotExists;
  }
  if (exists && !options.overwrite) {
    return Boolean(options.ignoreIfExists);
  }
  await (target
    ? fileSystem.rename(uri, target, options)
    : fileSystem.writeFile(uri, options.contents ?? new Uint8Array()));
  return true;
}

/**
 * @param {Documents} documents
 * @param {WorkspaceEdit} edit
 */
async function applyEdit(documents, edit) {
  if (edit._steps.some((step) => step.edit && !(step.edit instanceof TextEdit))) {
    noteUse("workspace.applyEdit with snippets or notebooks");
  }
  try {
    for (const step of edit._steps.filter((each) => each.operation)) {
      if (!(await changeFile(step))) {
        return false;
      }
    }
    for (const [uri, edits] of edit.entries()) {
      if (!TextDocument.change(await documents.load(uri), edits)) {
        return false;
      }
    }
  } catch (error) {
    console.error("an edit failed:", error);
    return false;
  }
  return true;
}

/** @param {string} first Empty for none. */
function createFolders(first) {
  /** @type {(wanted: {uri: Uri, name?: string}) => {uri: Uri, name: string, index: number}} */
  const folderOf = ({ uri, name = path.basename(uri.fsPath) }) => ({ uri, name, index: 0 });
  const folders = first ? [folderOf({ uri: Uri.file(first), name: path.basename(first) })] : [];
  const changes = new EventEmitter();
  /** @param {Uri} uri */
  const getWorkspaceFolder = (uri) =>
    folders
      .filter((each) => each.uri.scheme === uri.scheme)
      .filter((each) => `${uri.path}/`.startsWith(each.uri.path.replace(/\/?$/, "/")))
      .sort((one, other) => other.uri.path.length - one.uri.path.length)[0];
  return {
    name: folders[0]?.name,
    rootPath: first || undefined,
    workspaceFile: undefined,
    workspaceFolders: first ? folders : undefined,
    onDidChangeWorkspaceFolders: changes.event,
    getWorkspaceFolder,
    /** @type {(start: number, count: number | null, ...wanted: {uri: Uri, name?: string}[]) => boolean} */
    updateWorkspaceFolders(start, count, ...wanted) {
      const added = wanted.map(folderOf);
      const removed = folders.splice(start, count ?? 0, ...added);
      folders.forEach((each, index) => (each.index = index));
      setImmediate(() => changes.fire({ added, removed }));
      return true;
    },
    /** @param {string | Uri} place */
    asRelativePath(place, namesFolder = folders.length > 1) {
      const uri = typeof place === "string" ? Uri.file(place) : place;
      const folder = getWorkspaceFolder(uri);
      const relative = folder && path.posix.relative(folder.uri.path, uri.path);
      if (!relative) {
        return typeof place === "string" ? place : uri.fsPath;
      }
      return namesFolder ? `${folder.name}/${relative}` : relative;
    },
  };
}

/**
 * @param {string} folder
 * @param {import("./configuration.cjs").Configuration} configuration
 * @param {Documents} documents
 */
function createWorkspace(folder, configuration, documents) {
  const folders = createFolders(folder);
  const paths = () => folders.workspaceFolders?.map((each) => each.uri.fsPath) ?? [];
  return {
    ...folders,
    isTrusted: true,
    getConfiguration: configuration.view.bind(configuration),
    onDidChangeConfiguration: configuration.changes.event,
    fs: fileSystem,
    registerFileSystemProvider: registerProvider,
    /** @type {(include: any, exclude?: any, most?: number) => unknown} */
    findFiles: (include, exclude, most) => findFiles(paths(), include, exclude, most),
    /** @type {(glob: any, ...ignored: boolean[]) => unknown} */
    createFileSystemWatcher: (glob, ...ignored) => createWatcher(paths(), glob, ...ignored),
    get textDocuments() {
      return [...documents.open.values()];
    },
    openTextDocument: documents.load.bind(documents),
    registerTextDocumentContentProvider: documents.registerProvider.bind(documents),
    onDidOpenTextDocument: documents.openings.event,
    onDidChangeTextDocument: documents.changes.event,
    onDidSaveTextDocument: documents.savings.event,
    applyEdit: applyEdit.bind(null, documents),
    /** @param {Uri} uri */
    save: async (uri) => ((await documents.open.get(`${uri}`)?.save()) ? uri : undefined),
    async saveAll() {
      await Promise.all([...documents.open.values()].map((each) => each.isDirty && each.save()));
      return true;
    },
  };
}

module.exports = { createWorkspace };
