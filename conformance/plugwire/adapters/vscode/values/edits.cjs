// Descriptions of changes. workspace.cjs carries them out.
"use strict";

const { Range } = require("./places.cjs");

/** @typedef {import("./uri.cjs").Uri} Uri */
/** @typedef {import("./places.cjs").Position} Position */

class TextEdit {
  /**
   * @param {Range} range
   * @param {string | null} newText
   */
  constructor(range, newText) {
    this.range = range;
    this.newText = newText ?? "";
  }

  /** @type {(range: Range, text: string) => TextEdit} */
  static replace = (range, text) => new TextEdit(range, text);
  /** @type {(at: Position, text: string) => TextEdit} */
  static insert = (at, text) => new TextEdit(new Range(at, at), text);
  /** @type {(range: Range) => TextEdit} */
  static delete = (range) => new TextEdit(range, "");
  /** @type {(newEol: number) => TextEdit} */
  static setEndOfLine = (newEol) =>
    Object.assign(new TextEdit(new Range(0, 0, 0, 0), ""), { newEol });
}

class WorkspaceEdit {
  /** @type {{uri: Uri, edit?: TextEdit, operation?: string, target?: Uri, options?: any}[]} */
  _steps = [];

  /**
   * @param {Uri} uri
   * @param {Range} range
   * @param {string} text
   */
  replace(uri, range, text) {
    this._steps.push({ uri, edit: new TextEdit(range, text) });
  }

  /**
   * @param {Uri} uri
   * @param {Position} at
   * @param {string} text
   */
  insert(uri, at, text) {
    this.replace(uri, new Range(at, at), text);
  }

  /**
   * @param {Uri} uri
   * @param {Range} range
   */
  delete(uri, range) {
    this.replace(uri, range, "");
  }

  /**
   * It adds to the earlier edits. Only without any does it remove those.
   * @param {Uri} uri
   * @param {any[] | null} [edits] Each perhaps in a pair with its metadata.
   */
  set(uri, edits) {
    if (edits) {
      this._steps.push(...edits.filter(Boolean).map((each) => ({ uri, edit: [each].flat()[0] })));
    } else {
      this._steps = this._steps.filter((each) => !each.edit || `${each.uri}` !== `${uri}`);
    }
  }

  /** @param {Uri} uri */
  get(uri) {
    return this.entries().find(([each]) => `${each}` === `${uri}`)?.[1] ?? [];
  }

  /** @param {Uri} uri */
  has(uri) {
    return this.get(uri).length > 0;
  }

  /**
   * @param {Uri} uri
   * @param {unknown} [options]
   */
  createFile(uri, options) {
    this._steps.push({ uri, operation: "create", options });
  }

  /**
   * @param {Uri} uri
   * @param {unknown} [options]
   */
  deleteFile(uri, options) {
    this._steps.push({ uri, operation: "delete", options });
  }

  /**
   * @param {Uri} uri
   * @param {Uri} target
   * @param {unknown} [options]
   */
  renameFile(uri, target, options) {
    this._steps.push({ uri, operation: "rename", target, options });
  }

  entries() {
    /** @type {Map<string, [Uri, TextEdit[]]>} */
    const byFile = new Map();
    for (const { uri, edit } of this._steps) {
      if (edit instanceof TextEdit) {
        const entry = byFile.get(`${uri}`) ?? [uri, []];
        byFile.set(`${uri}`, entry);
        entry[1].push(edit);
      }
    }
    return [...byFile.values()];
  }

  get size() {
    return this.entries().length;
  }

  toJSON() {
    return this.entries();
  }
}

module.exports = { TextEdit, WorkspaceEdit };
