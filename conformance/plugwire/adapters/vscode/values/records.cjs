// The classes that mostly hold what their constructor is given. surface.json names its parameters,
// and this file has what a declaration does not say.
"use strict";

const { randomUUID } = require("node:crypto");
const { surface } = require("../surface.cjs");
const { Location, Range, illegal } = require("./places.cjs");
const { MarkdownString } = require("./texts.cjs");
const { Uri } = require("./uri.cjs");

/** @type {Record<string, any>} */
const records = {};

/** @type {(name: string, value: number) => string | undefined} */
const nameIn = (name, value) =>
  Object.keys(surface.enums[name]).find((key) => surface.enums[name][key] === value);
/** @type {(text: string) => Uint8Array} */
const bytes = (text) => new TextEncoder().encode(text);

/**
 * From the constructor's arguments, the members that are not just the parameter of their name.
 * @type {Record<string, (...args: any[]) => object>}
 */
const MEMBERS = {
  Breakpoint: (enabled = true) => ({ enabled, id: randomUUID() }),
  CallHierarchyIncomingCall: (from) => ({ from }),
  CallHierarchyOutgoingCall: (to) => ({ to }),
  ChatResponseMarkdownPart: (value) => ({
    value: typeof value === "string" ? new MarkdownString(value) : value,
  }),
  CompletionList: (_, isIncomplete = false) => ({ isIncomplete }),
  CustomExecution: (callback) => ({ callback }),
  DebugAdapterInlineImplementation: (implementation) => ({ implementation }),
  Diagnostic(range, message, severity = 0) {
    if (!range?.start || !message) {
      throw new TypeError(`${range?.start ? "message" : "range"} must be set`);
    }
    return { severity };
  },
  DocumentHighlight: (_, kind = 0) => ({ kind }),
  FunctionBreakpoint: (_, enabled = true) => ({ enabled }),
  Hover: (contents) => ({ contents: [contents].flat() }),
  InlineValueVariableLookup: (_, __, caseSensitiveLookup = true) => ({ caseSensitiveLookup }),
  LanguageModelChatMessage: (_, content) => ({
    content: typeof content === "string" ? [new records.LanguageModelTextPart(content)] : content,
  }),
  McpHttpServerDefinition: (_, __, headers = {}) => ({ headers }),
  McpStdioServerDefinition: (_, __, ___, env = {}) => ({ env }),
  NotebookRange: (start, end) => ({ start: Math.min(start, end), end: Math.max(start, end) }),
  ProcessExecution: (_, args, options) => (Array.isArray(args) ? { args, options } : {}),
  RelativePattern(base, pattern) {
    const baseUri = typeof base === "string" ? Uri.file(base) : (base?.uri ?? base);
    if (!(baseUri instanceof Uri) || typeof pattern !== "string") {
      throw illegal(typeof pattern === "string" ? "base" : "pattern");
    }
    return { baseUri, base: baseUri.fsPath };
  },
  ShellExecution: (command, args, options) =>
    Array.isArray(args)
      ? { commandLine: undefined, command, args, options }
      : { command: "", args: [] },
  SignatureHelp: () => ({ activeSignature: 0, activeParameter: 0 }),
  SourceBreakpoint: (_, enabled = true) => ({ enabled }),
  SymbolInformation: (_, __, range, uri, containerName) =>
    range instanceof Range ? { containerName, location: new Location(uri, range) } : {},
  Task(definition, ...rest) {
    const [scope, name, source, execution, matchers = []] =
      typeof rest[0] === "string" ? [undefined, ...rest] : rest;
    const usual = { isBackground: false, presentationOptions: {}, runOptions: {} };
    const problemMatchers = [matchers].flat();
    return { ...usual, definition, scope, name, source, execution, problemMatchers };
  },
  TestRunRequest: (_, __, ___, continuous = false, preserveFocus = true) => ({
    continuous,
    preserveFocus,
  }),
  TreeItem: (label, collapsibleState = 0) => ({
    collapsibleState,
    ...(label instanceof Uri && { label: undefined, resourceUri: label }),
  }),
};

/** Of the kinds of code actions and of edits, which are names with dots. */
const HIERARCHY = {
  /** @type {(this: any, parts: string) => unknown} */
  append(parts) {
    return new this.constructor(this.value ? `${this.value}.${parts}` : parts);
  },
  /** @type {(this: any, other: any) => boolean} */
  contains(other) {
    return `${other.value}.`.startsWith(`${this.value}.`);
  },
  /** @type {(this: any, other: any) => boolean} */
  intersects(other) {
    return this.contains(other) || other.contains(this);
  },
};

/** @type {Record<string, Record<string, any> & ThisType<any>>} */
const METHODS = {
  CodeActionKind: HIERARCHY,
  CodeLens: {
    get isResolved() {
      return Boolean(this.command);
    },
  },
  DataTransferItem: {
    async asString() {
      return typeof this.value === "string" ? this.value : JSON.stringify(this.value);
    },
    asFile() {},
  },
  Diagnostic: {
    toJSON() {
      const { message, range, source, code } = this;
      return {
        severity: nameIn("DiagnosticSeverity", this.severity),
        message,
        range,
        source,
        code,
      };
    },
  },
  DocumentDropOrPasteEditKind: HIERARCHY,
  DocumentHighlight: {
    toJSON() {
      return { range: this.range, kind: nameIn("DocumentHighlightKind", this.kind) };
    },
  },
  NotebookRange: {
    get isEmpty() {
      return this.start === this.end;
    },
    /** @param {{start?: number, end?: number}} change */
    with(change) {
      return new records.NotebookRange(change.start ?? this.start, change.end ?? this.end);
    },
  },
  SymbolInformation: {
    toJSON() {
      const { name, location, containerName } = this;
      return { name, kind: nameIn("SymbolKind", this.kind), location, containerName };
    },
  },
};

/** @param {string} name */
function define(name) {
  const { extends: parent, parameters, members } = surface.classes[name];
  const lists = Object.keys(members).filter((key) => members[key] === "list");
  const record = class extends (parent ? records[parent] : Object) {
    /** @param {unknown[]} args */
    constructor(...args) {
      super();
      /** @type {[string, unknown][]} */
      const given = parameters.split(",").map((key, at) => [key, args[at]]);
      const own = Object.fromEntries(given.filter(([key]) => key in members || key in this));
      lists.forEach((key) => (own[key] ??= []));
      Object.assign(this, own, MEMBERS[name]?.(...args));
    }
  };
  Object.defineProperties(record.prototype, Object.getOwnPropertyDescriptors(METHODS[name] ?? {}));
  return Object.defineProperty(record, "name", { value: name });
}

Object.keys(surface.classes).forEach((name) => (records[name] = define(name)));

/**
 * @param {string} name
 * @param {Record<string, any>} statics A function gives the constructor's arguments, and any other
 *   value is its first.
 */
function addStatics(name, statics) {
  for (const [key, value] of Object.entries(statics)) {
    /** @param {unknown[]} args */
    const make = (...args) => new records[name](...value(...args));
    records[name][key] = typeof value === "function" ? make : new records[name](value);
  }
}

addStatics("CodeActionKind", {
  Empty: "",
  QuickFix: "quickfix",
  Refactor: "refactor",
  RefactorExtract: "refactor.extract",
  RefactorInline: "refactor.inline",
  RefactorMove: "refactor.move",
  RefactorRewrite: "refactor.rewrite",
  Source: "source",
  SourceOrganizeImports: "source.organizeImports",
  SourceFixAll: "source.fixAll",
  Notebook: "notebook",
});
addStatics("DocumentDropOrPasteEditKind", {
  Empty: "",
  Text: "text",
  TextUpdateImports: "text.updateImports",
});
addStatics("TaskGroup", { Clean: "clean", Build: "build", Rebuild: "rebuild", Test: "test" });
addStatics("ThemeIcon", { File: "file", Folder: "folder" });
records.QuickInputButtons.Back = { iconPath: new records.ThemeIcon("arrow-left") };

/** @type {Record<string, Record<string, (...args: any[]) => unknown[]>>} */
const FACTORIES = {
  LanguageModelChatMessage: {
    User: (...args) => [1, ...args],
    Assistant: (...args) => [2, ...args],
  },
  LanguageModelDataPart: {
    image: (data, mime) => [data, mime],
    json: (value, mime = "text/x-json") => [bytes(JSON.stringify(value, undefined, "\t")), mime],
    text: (value, mime = "text/plain") => [bytes(value), mime],
  },
  NotebookCellOutputItem: {
    json: (value, mime = "text/x-json") => [bytes(JSON.stringify(value, undefined, "\t")), mime],
    text: (value, mime = "text/plain") => [bytes(String(value)), mime],
    stdout: (value) => [bytes(value), "application/vnd.code.notebook.stdout"],
    stderr: (value) => [bytes(value), "application/vnd.code.notebook.stderr"],
    error: ({ name, message, stack }) => [
      bytes(JSON.stringify({ name, message, stack }, undefined, "\t")),
      "application/vnd.code.notebook.error",
    ],
  },
  NotebookEdit: {
    replaceCells: (range, cells) => [range, cells],
    insertCells: (index, cells) => [new records.NotebookRange(index, index), cells],
    deleteCells: (range) => [range, []],
  },
  SnippetTextEdit: {
    replace: (range, snippet) => [range, snippet],
    insert: (at, snippet) => [new Range(at, at), snippet],
  },
};
Object.entries(FACTORIES).forEach(([name, statics]) => addStatics(name, statics));

/**
 * An error with a function for each of its codes.
 * @param {string} name
 */
function defineError(name) {
  const coded = class extends Error {
    /** @param {unknown} [about] */
    constructor(about, code = "Unknown") {
      super(about instanceof Uri ? about.toString(true) : /** @type {string} */ (about));
      this.name = name;
      this.code = code;
    }
  };
  const makers = Object.keys(surface.classes[name].statics).map((code) => [
    code,
    (/** @type {unknown} */ about) => new coded(about, code),
  ]);
  return Object.assign(coded, Object.fromEntries(makers));
}

records.FileSystemError = defineError("FileSystemError");
records.LanguageModelError = defineError("LanguageModelError");

module.exports = { records };
