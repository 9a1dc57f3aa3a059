// `vscode.languages`, as far as an extension reads back what it has put in.
"use strict";

const { matcher } = require("./glob.cjs");
const { EventEmitter } = require("./values/events.cjs");

/** @typedef {import("./values/uri.cjs").Uri} Uri */
/** @typedef {[Uri, unknown[]]} Entry */

/**
 * 10 if a part of the selector fits exactly, 5 if only by `*`, and 0 if any does not fit.
 * @param {any} selector
 * @param {import("./documents.cjs").TextDocument} document
 * @returns {number}
 */
function match(selector, document) {
  if (Array.isArray(selector)) {
    return Math.max(0, ...selector.map((each) => match(each, document)));
  }
  const { language, scheme, pattern, notebookType } =
    typeof selector === "string" ? /** @type {any} */ ({ language: selector }) : selector;
  /** @type {(wanted: string, actual?: string) => number[]} */
  const score = (wanted, actual) =>
    wanted ? [wanted === actual ? 10 : 5 * +(wanted === "*")] : [];
  const scores = [
    ...score(language, document.languageId),
    ...score(scheme, document.uri.scheme),
    ...(notebookType ? [0] : []),
    ...(pattern ? [10 * +matcher(pattern)(document.uri.fsPath)] : []),
  ];
  return scores.includes(0) ? 0 : Math.max(0, ...scores);
}

/**
 * @param {string} name
 * @param {Map<string, Entry>} entries
 * @param {EventEmitter} changes
 */
function createCollection(name, entries, changes) {
  /** @type {(uri: Uri, diagnostics?: unknown[]) => void} */
  const put = (uri, diagnostics) => {
    void (diagnostics ? entries.set(`${uri}`, [uri, [...diagnostics]]) : entries.delete(`${uri}`));
    setImmediate(() => changes.fire({ uris: [uri] }));
  };
  const clear = () => entries.forEach(([uri]) => put(uri));
  const collection = {
    ...{ name, clear, dispose: clear },
    /** @type {(uri?: Uri | Entry[], diagnostics?: unknown[]) => void} */
    set(uri, diagnostics) {
      if (!Array.isArray(uri)) {
        return uri ? put(uri, diagnostics) : clear();
      }
      uri.forEach(([each]) => put(each));
      uri.forEach(([each, more]) => put(each, more && [...collection.get(each), ...more]));
    },
    /** @param {Uri} uri */
    delete: (uri) => put(uri),
    /** @param {Uri} uri */
    get: (uri) => entries.get(`${uri}`)?.[1] ?? [],
    /** @param {Uri} uri */
    has: (uri) => entries.has(`${uri}`),
    /** @type {(callback: Function, self?: unknown) => void} */
    forEach: (callback, self) =>
      entries.forEach((each) => callback.call(self, ...each, collection)),
    [Symbol.iterator]: () => entries.values(),
  };
  return collection;
}

/** @param {import("./documents.cjs").Documents} documents */
function createLanguages(documents) {
  /** @type {Map<string, Entry>[]} */
  const collections = [];
  const changes = new EventEmitter();
  /** @param {Uri} uri */
  const diagnosticsOf = (uri) => collections.flatMap((each) => each.get(`${uri}`)?.[1] ?? []);
  return {
    match,
    getLanguages: async () => [...new Set(Object.values(documents.languages))],
    /** @type {(document: object, languageId: string) => Promise<object>} */
    setTextDocumentLanguage: async (document, languageId) =>
      Object.assign(document, { languageId }),
    onDidChangeDiagnostics: changes.event,
    createDiagnosticCollection(
      name = `_generated_diagnostic_collection_name_#${collections.length}`,
    ) {
      collections.push(new Map());
      return createCollection(name, collections[collections.length - 1], changes);
    },
    /** @param {Uri} [uri] */
    getDiagnostics(uri) {
      const files = [...new Map(collections.flatMap((each) => [...each])).values()];
      return uri ? diagnosticsOf(uri) : files.map(([each]) => [each, diagnosticsOf(each)]);
    },
  };
}

module.exports = { createLanguages };
