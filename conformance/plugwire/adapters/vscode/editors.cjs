// The document that is shown, and its cursor. There is one column.
"use strict";

const { TextDocument } = require("./documents.cjs");
const { complete } = require("./surface.cjs");
const { EventEmitter } = require("./values/events.cjs");
const { Range, Selection, rangeOf } = require("./values/places.cjs");
const { Uri } = require("./values/uri.cjs");

/** @typedef {(path: string, line?: number) => void} Opened The line counts from 1. */

/**
 * @param {TextDocument} document
 * @param {(builder: object) => void} callback
 */
async function edit(document, callback) {
  /** @type {import("./documents.cjs").Edit[]} */
  const edits = [];
  /** @type {(place: unknown, newText?: string) => void} */
  const replace = (place, newText = "") => void edits.push({ range: rangeOf(place), newText });
  callback({ replace, insert: replace, delete: replace, setEndOfLine() {} });
  return TextDocument.change(document, edits);
}

class Editors {
  /** @type {Record<string, any> | undefined} */
  active = undefined;
  activations = new EventEmitter();
  showings = new EventEmitter();
  selections = new EventEmitter();

  /**
   * @param {import("./documents.cjs").Documents} documents
   * @param {Opened} opened
   */
  constructor(documents, opened) {
    this.documents = documents;
    this.opened = opened;
  }

  /**
   * @param {TextDocument} document
   * @param {Selection} first
   */
  #create(document, first) {
    let selections = [first];
    /** @param {Selection[]} chosen */
    const select = (chosen) => {
      selections = chosen;
      this.opened(document.uri.fsPath, chosen[0].start.line + 1);
      setImmediate(() => this.selections.fire({ textEditor: editor, selections, kind: 3 }));
    };
    const editor = {
      document,
      viewColumn: 1,
      options: { tabSize: 4, indentSize: 4, insertSpaces: true, cursorStyle: 1, lineNumbers: 1 },
      edit: edit.bind(null, document),
      revealRange() {},
      get visibleRanges() {
        return [document.validateRange(new Range(0, 0, document.lineCount, 0))];
      },
      get selection() {
        return selections[0];
      },
      set selection(chosen) {
        select([chosen]);
      },
      get selections() {
        return selections;
      },
      set selections(chosen) {
        select(chosen);
      },
    };
    return complete(editor, "TextEditor");
  }

  /**
   * @param {TextDocument | Uri} shown
   * @param {any} [options] Or a column.
   */
  async show(shown, options) {
    const document = shown instanceof Uri ? await this.documents.load(shown) : shown;
    const wanted = options?.selection;
    const selection = wanted ? new Selection(wanted.start, wanted.end) : new Selection(0, 0, 0, 0);
    if (this.active?.document !== document) {
      this.active = this.#create(document, selection);
      this.showings.fire([this.active]);
      this.activations.fire(this.active);
    }
    if (wanted) {
      this.active.selection = selection;
    } else {
      this.opened(document.uri.fsPath);
    }
    return this.active;
  }

  /**
   * The command `vscode.open`. It also takes a line in the fragment, and never fails for a file.
   * @param {unknown} place
   * @param {any} [options]
   */
  async openByCommand(place, options) {
    const uri = typeof place === "string" ? Uri.parse(place) : place;
    if (uri instanceof Uri && uri.scheme === "file") {
      const line = Number(/^L?(\d+)/.exec(uri.fragment)?.[1]) - 1;
      const chosen = line >= 0 ? { selection: new Range(line, 0, line, 0) } : options;
      await this.show(uri, chosen).catch(console.error);
    }
  }

  /**
   * Makes a handler of the callback that `registerTextEditorCommand` is given.
   * @param {(...args: unknown[]) => unknown} callback
   * @param {unknown} self
   */
  commandOf(callback, self) {
    return (/** @type {unknown[]} */ ...args) =>
      this.active?.edit((/** @type {unknown} */ builder) =>
        callback.call(self, this.active, builder, ...args),
      );
  }
}

module.exports = { Editors };
