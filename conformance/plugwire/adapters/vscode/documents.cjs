// The texts that are open in the editor.
"use strict";

const path = require("node:path");
const { fileSystem } = require("./files.cjs");
const { Disposable, EventEmitter } = require("./values/events.cjs");
const { Position, Range } = require("./values/places.cjs");
const { Uri } = require("./values/uri.cjs");

/** @typedef {import("./values/places.cjs").Point} Point */
/** @typedef {{range: Range, newText: string}} Edit */

const WORD = /-?\d*\.\d\w*|[^`~!@#$%^&*()\-=+[{\]}\\|;:'",.<>/?\s]+/g;
/** @type {Record<string, string>} */
const LANGUAGES = {
  ...{ ".c": "c", ".cpp": "cpp", ".cs": "csharp", ".css": "css", ".go": "go", ".html": "html" },
  ...{ ".java": "java", ".js": "javascript", ".json": "json", ".md": "markdown", ".php": "php" },
  ...{ ".py": "python", ".rb": "ruby", ".rs": "rust", ".sh": "shellscript", ".ts": "typescript" },
  ...{ ".txt": "plaintext", ".xml": "xml", ".yaml": "yaml", ".yml": "yaml" },
};

class TextDocument {
  #lines;
  #documents;
  version = 1;
  isDirty = false;
  isClosed = false;
  encoding = "utf8";

  /**
   * @param {Documents} documents
   * @param {Uri} uri
   * @param {string} text
   * @param {string} languageId
   */
  constructor(documents, uri, text, languageId) {
    this.#documents = documents;
    this.#lines = text.split(/\r\n|\r|\n/);
    this.uri = uri;
    this.fileName = uri.fsPath;
    this.isUntitled = uri.scheme === "untitled";
    this.languageId = languageId;
    this.eol = text.includes("\r\n") ? 2 : 1;
  }

  get #break() {
    return this.eol === 2 ? "\r\n" : "\n";
  }

  get lineCount() {
    return this.#lines.length;
  }

  /** @param {number | Point} at */
  lineAt(at) {
    const lineNumber = typeof at === "number" ? at : at.line;
    const text = this.#lines[lineNumber];
    if (text === undefined) {
      throw new Error("Illegal value for `line`");
    }
    const range = new Range(lineNumber, 0, lineNumber, text.length);
    return {
      ...{ lineNumber, text, range, isEmptyOrWhitespace: !text.trim() },
      firstNonWhitespaceCharacterIndex: text.length - text.trimStart().length,
      rangeIncludingLineBreak: this.validateRange(new Range(lineNumber, 0, lineNumber + 1, 0)),
    };
  }

  /** @param {Point} at */
  validatePosition(at) {
    const line = Math.min(at.line, this.lineCount - 1);
    const { length } = this.#lines[line];
    return new Position(line, line < at.line ? length : Math.min(at.character, length));
  }

  /** @param {Range} range */
  validateRange(range) {
    return new Range(this.validatePosition(range.start), this.validatePosition(range.end));
  }

  /** @param {Point} at */
  offsetAt(at) {
    const { line, character } = this.validatePosition(at);
    const before = this.#lines.slice(0, line);
    return before.reduce((sum, each) => sum + each.length + this.#break.length, character);
  }

  /** @param {number} offset */
  positionAt(offset) {
    let [line, rest] = [0, Math.max(0, Math.floor(offset))];
    while (line < this.lineCount - 1 && rest >= this.#lines[line].length + this.#break.length) {
      rest -= this.#lines[line++].length + this.#break.length;
    }
    return this.validatePosition({ line, character: rest });
  }

  /** @param {Range} [range] */
  getText(range) {
    const text = this.#lines.join(this.#break);
    return range ? text.slice(this.offsetAt(range.start), this.offsetAt(range.end)) : text;
  }

  /** @param {Point} at */
  getWordRangeAtPosition(at, pattern = WORD) {
    const { line, character } = this.validatePosition(at);
    const everywhere = new RegExp(pattern, `${pattern.flags.replace("g", "")}g`);
    return [...this.#lines[line].matchAll(everywhere)]
      .map((word) => new Range(line, word.index, line, word.index + word[0].length))
      .find((range) => range.contains({ line, character }));
  }

  async save() {
    if (!this.isUntitled) {
      await fileSystem.writeFile(this.uri, Buffer.from(this.getText()));
      this.isDirty = false;
      this.#documents.savings.fire(this);
    }
    return !this.isUntitled;
  }

  /**
   * All ranges are of the text as it was. False if they overlap.
   * @param {TextDocument} document
   * @param {Edit[]} edits
   */
  static change(document, edits) {
    const contentChanges = edits
      .map(({ range, newText }) => {
        const rangeOffset = document.offsetAt(range.start);
        const rangeLength = document.offsetAt(range.end) - rangeOffset;
        const text = newText.replace(/\r\n|\r|\n/g, document.#break);
        return { range: document.validateRange(range), rangeOffset, rangeLength, text };
      })
      .sort((one, other) => one.range.end.compareTo(other.range.end))
      .reverse();
    let text = document.getText();
    let untouched = text.length;
    for (const { rangeOffset, rangeLength, text: inserted } of contentChanges) {
      if (rangeOffset + rangeLength > untouched) {
        return false;
      }
      text = text.slice(0, rangeOffset) + inserted + text.slice(rangeOffset + rangeLength);
      untouched = rangeOffset;
    }
    if (contentChanges.length > 0) {
      document.#lines = text.split(document.#break);
      Object.assign(document, { version: document.version + 1, isDirty: true });
      document.#documents.changes.fire({ document, contentChanges, reason: undefined });
    }
    return true;
  }
}

class Documents {
  /** @type {Map<string, TextDocument>} */
  open = new Map();
  openings = new EventEmitter();
  changes = new EventEmitter();
  savings = new EventEmitter();
  /** @type {Map<string, any>} */
  #providers = new Map();

  /** @param {Record<string, any>} manifest */
  constructor(manifest) {
    /** By a file name's ending. */
    this.languages = { ...LANGUAGES };
    for (const { id, extensions = [] } of manifest.contributes?.languages ?? []) {
      extensions.forEach((/** @type {string} */ ending) => (this.languages[ending] = id));
    }
  }

  /**
   * @param {string} scheme
   * @param {unknown} provider
   */
  registerProvider(scheme, provider) {
    this.#providers.set(scheme, provider);
    return new Disposable(() => this.#providers.delete(scheme));
  }

  /** @param {Uri} uri */
  async #read(uri) {
    const provider = this.#providers.get(uri.scheme);
    if (provider || uri.scheme === "untitled") {
      return (await provider?.provideTextDocumentContent(uri, {})) ?? "";
    }
    return new TextDecoder().decode(await fileSystem.readFile(uri));
  }

  /**
   * As in VS Code, this does not show it.
   * @param {string | Uri | {content?: string, language?: string}} [place]
   */
  async load(place = {}) {
    const given = typeof place === "string" ? Uri.file(place) : place;
    const [uri, { content, language }] =
      given instanceof Uri
        ? [given, {}]
        : [Uri.parse(`untitled:Untitled-${this.open.size + 1}`), given];
    const key = uri.with({ fragment: "" }).toString();
    const text = this.open.has(key) ? "" : (content ?? (await this.#read(uri)));
    let document = this.open.get(key);
    if (!document) {
      const languageId = language ?? this.languages[path.extname(uri.path)] ?? "plaintext";
      this.open.set(key, (document = new TextDocument(this, uri, text, languageId)));
      this.openings.fire(document);
    }
    return document;
  }
}

module.exports = { Documents, TextDocument };
