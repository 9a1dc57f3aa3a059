// Files shown in the editor, as far as it takes to say which one has the cursor, and where.
"use strict";

const fs = require("node:fs");
const { guard } = require("./guard.cjs");
const { Uri } = require("./values.cjs");

/** @typedef {(path: string, line?: number) => void} Opened The line counts from 1. */

class Position {
  /**
   * @param {number} line
   * @param {number} character
   */
  constructor(line, character) {
    if (line < 0 || character < 0) {
      throw new Error("Illegal argument: line and character must be non-negative");
    }
    this.line = line;
    this.character = character;
  }
}

/**
 * @param {any[]} parts Two positions, or four numbers.
 * @returns {Position[]}
 */
function twoPositions(parts) {
  return typeof parts[0] === "number"
    ? [new Position(parts[0], parts[1]), new Position(parts[2], parts[3])]
    : [...parts];
}

class Range {
  /** @param {any[]} parts */
  constructor(...parts) {
    const [start, end] = twoPositions(parts).sort(
      (one, other) => one.line - other.line || one.character - other.character,
    );
    this.start = start;
    this.end = end;
  }
}

class Selection extends Range {
  /** @param {any[]} parts */
  constructor(...parts) {
    super(...parts);
    const [anchor, active] = twoPositions(parts);
    this.anchor = anchor;
    this.active = active;
  }
}

class Location {
  /**
   * @param {Uri} uri
   * @param {Range | Position} place
   */
  constructor(uri, place) {
    this.uri = uri;
    this.range = place instanceof Position ? new Range(place, place) : place;
  }
}

class Documents {
  /**
   * @param {Opened} opened
   * @param {import("./guard.cjs").Lacking} lacking
   */
  constructor(opened, lacking) {
    this.opened = opened;
    this.lacking = lacking;
    /** @type {Record<string, any> | undefined} */
    this.active = undefined;
  }

  /**
   * As in VS Code, this reads the file and does not show it.
   * @param {string | Uri} place
   */
  async open(place) {
    const uri = typeof place === "string" ? Uri.file(place) : place;
    const text = await fs.promises.readFile(uri.fsPath, "utf8");
    const lines = text.split(/\r\n|\r|\n/);
    /** @param {number | Position} at */
    const lineAt = (at) => {
      const lineNumber = typeof at === "number" ? at : at.line;
      if (lines[lineNumber] === undefined) {
        throw new Error("Illegal value for `line`");
      }
      const range = new Range(lineNumber, 0, lineNumber, lines[lineNumber].length);
      return guard({ lineNumber, text: lines[lineNumber], range }, "TextLine", this.lacking);
    };
    const document = { uri, fileName: uri.fsPath, lineCount: lines.length, lineAt };
    return guard({ ...document, getText: () => text }, "TextDocument", this.lacking);
  }

  /**
   * @param {any} shown A document, or its Uri.
   * @param {any} [options] Or a column.
   */
  async show(shown, options) {
    const document = shown instanceof Uri ? await this.open(shown) : shown;
    const { opened } = this;
    let selection = new Selection(0, 0, 0, 0);
    const editor = {
      document,
      revealRange() {},
      get selection() {
        return selection;
      },
      set selection(chosen) {
        selection = chosen;
        opened(document.uri.fsPath, chosen.start.line + 1);
      },
      get selections() {
        return [selection];
      },
      set selections(chosen) {
        this.selection = chosen[0];
      },
    };
    if (options?.selection) {
      editor.selection = new Selection(options.selection.start, options.selection.end);
    } else {
      opened(document.uri.fsPath);
    }
    this.active = guard(editor, "TextEditor", this.lacking);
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
}

module.exports = { Documents, Location, Position, Range, Selection };
