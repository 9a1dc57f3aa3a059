// The classes of the `vscode` module that need no editor.
"use strict";

const path = require("node:path");

class Disposable {
  /** @param {() => unknown} callback */
  constructor(callback) {
    /** @type {(() => unknown) | undefined} */
    this.callback = callback;
  }

  /** @param {{dispose(): unknown}[]} parts */
  static from(...parts) {
    return new Disposable(() => parts.forEach((part) => part.dispose()));
  }

  dispose() {
    const { callback } = this;
    this.callback = undefined;
    callback?.();
  }
}

class EventEmitter {
  /** @type {Set<(value: unknown) => unknown>} */
  #listeners = new Set();

  /** @type {(listener: (value: unknown) => unknown, self?: unknown, disposables?: Disposable[]) => Disposable} */
  event = (listener, self, disposables) => {
    const bound = listener.bind(self);
    const subscription = new Disposable(() => this.#listeners.delete(bound));
    this.#listeners.add(bound);
    disposables?.push(subscription);
    return subscription;
  };

  /** @param {unknown} value */
  fire(value) {
    [...this.#listeners].forEach((listener) => listener(value));
  }

  dispose() {
    this.#listeners.clear();
  }
}

/** @typedef {{scheme: string, authority?: string, path?: string, query?: string, fragment?: string}} UriParts */

class Uri {
  /** @param {UriParts} parts */
  constructor({ scheme, authority = "", path = "", query = "", fragment = "" }) {
    this.scheme = scheme;
    this.authority = authority;
    this.path = path;
    this.query = query;
    this.fragment = fragment;
  }

  /** @param {UriParts} parts */
  static from(parts) {
    return new Uri(parts);
  }

  /**
   * As in VS Code, the path is not normalised.
   * @param {string} file
   */
  static file(file) {
    const slashed = file.replaceAll(path.sep, "/");
    return new Uri({ scheme: "file", path: slashed.startsWith("/") ? slashed : `/${slashed}` });
  }

  /** @param {string} text */
  static parse(text) {
    const match =
      /^(?:([^:/?#]+):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s.exec(text) ?? [];
    const [, scheme, authority, path, query, fragment] = match.map((part) =>
      decodeURIComponent(part ?? ""),
    );
    return new Uri({ scheme: scheme || "file", authority, path, query, fragment });
  }

  /**
   * @param {Uri} base
   * @param {string[]} segments
   */
  static joinPath(base, ...segments) {
    return base.with({ path: path.posix.join(base.path, ...segments) });
  }

  get fsPath() {
    const withoutSlash = this.path.replace(/^\/([a-z]):/i, (_, drive) => `${drive.toLowerCase()}:`);
    return withoutSlash.replaceAll("/", path.sep);
  }

  /** @param {Partial<UriParts>} changes */
  with(changes) {
    return new Uri({ ...this, ...changes });
  }

  toJSON() {
    return { ...this, fsPath: this.fsPath };
  }

  toString() {
    const authority = this.authority || this.scheme === "file" ? `//${this.authority}` : "";
    const encodedPath = this.path.split("/").map(encodeURIComponent).join("/");
    const query = this.query && `?${encodeURIComponent(this.query)}`;
    const fragment = this.fragment && `#${encodeURIComponent(this.fragment)}`;
    return `${this.scheme}:${authority}${encodedPath}${query}${fragment}`;
  }
}

class CancellationError extends Error {
  name = "Canceled";
}

class ThemeColor {
  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }
}

module.exports = { CancellationError, Disposable, EventEmitter, ThemeColor, Uri };
