// `vscode.Uri`. The tests hold it to the package vscode-uri, which is the editor's own.
"use strict";

const path = require("node:path");

/** @typedef {{scheme?: string | null, authority?: string | null, path?: string | null, query?: string | null, fragment?: string | null}} Parts */

const PARTS = /** @type {const} */ (["scheme", "authority", "path", "query", "fragment"]);
const SYNTAX = /^(?:([^:/?#]+):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?/;

/**
 * Escapes that are not UTF-8 stay as they are.
 * @param {string} text
 */
function decode(text) {
  /** @type {(run: string) => string} */
  const asFarAsItGoes = (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run.slice(0, 3) + asFarAsItGoes(run.slice(3));
    }
  };
  return text.replace(/(?:%[0-9A-Za-z]{2})+/g, asFarAsItGoes);
}

/** @typedef {(text: string, kept?: string) => string} Encoder */

/** @type {Encoder} */
function encodeFully(text, kept = "") {
  return text.replace(/[^\w.~-]/gu, (each) => {
    const escaped = /[!'()*]/.test(each) && `%${each.charCodeAt(0).toString(16).toUpperCase()}`;
    return kept.includes(each) ? each : escaped || encodeURIComponent(each);
  });
}

/** @type {Encoder} */
const encodeLeast = (text) => text.replace(/[#?]/g, encodeURIComponent);

/**
 * @param {string} authority
 * @param {Encoder} encode
 */
function formatAuthority(authority, encode) {
  const at = authority.indexOf("@");
  const [, user, password] = /^(.*?)(?::([^:]*))?$/s.exec(authority.substring(0, at)) ?? [];
  const [, host, port] = /^(.*?)(:[^:]*)?$/s.exec(authority.slice(at + 1).toLowerCase()) ?? [];
  const secret = password === undefined ? "" : `:${encode(password, "[]:")}`;
  return `${at < 0 ? "" : `${encode(user)}${secret}@`}${encode(host, "[]:")}${port ?? ""}`;
}

class Uri {
  /** @type {{fsPath?: string, external?: string}} The editor's JSON has what has been asked for. */
  #known = {};

  /** @param {(string | null | undefined)[]} parts */
  constructor(...parts) {
    const [scheme, authority, place, query, fragment] = PARTS.map((_, at) => parts[at] ?? "");
    this.scheme = scheme || "file";
    this.authority = authority;
    const needsRoot = ["file", "http", "https"].includes(this.scheme) && !place.startsWith("/");
    this.path = needsRoot ? `/${place}` : place;
    this.query = query;
    this.fragment = fragment;
    if (!/^\w[\w+.-]*$/.test(this.scheme)) {
      throw new Error("[UriError]: Scheme contains illegal characters.");
    }
    if (authority ? /^[^/]/.test(this.path) : this.path.startsWith("//")) {
      throw new Error("[UriError]: The path does not go with the authority.");
    }
  }

  /** @param {Parts} parts */
  static from(parts) {
    return new Uri(...PARTS.map((name) => parts[name]));
  }

  /**
   * The path is not normalised.
   * @param {string} file
   */
  static file(file) {
    const [, host, rest] = /^(?:\/\/([^/]*))?(.*)$/s.exec(file.replaceAll(path.sep, "/")) ?? [];
    return new Uri("file", host, rest);
  }

  /**
   * @param {string} text
   * @param {boolean} [isStrict]
   */
  static parse(text, isStrict) {
    const [, scheme, ...rest] = SYNTAX.exec(text) ?? [];
    if (isStrict && !scheme) {
      throw new Error(`[UriError]: Scheme is missing: ${text}`);
    }
    return new Uri(scheme, ...rest.map((part) => decode(part ?? "")));
  }

  /**
   * @param {Uri} base
   * @param {string[]} segments
   */
  static joinPath(base, ...segments) {
    if (!base.path) {
      throw new Error("[UriError]: cannot call joinPath on URI without path");
    }
    const isNative = base.scheme === "file" && path.sep !== "/";
    const joined = isNative ? Uri.file(path.join(base.fsPath, ...segments)).path : undefined;
    return base.with({ path: joined ?? path.posix.join(base.path, ...segments) });
  }

  get fsPath() {
    const isShare = this.scheme === "file" && this.authority && this.path.length > 1;
    const slashed = isShare
      ? `//${this.authority}${this.path}`
      : this.path.replace(/^\/[a-z]:/i, (drive) => drive.slice(1).toLowerCase());
    return (this.#known.fsPath = slashed.replaceAll("/", path.sep));
  }

  /**
   * Null empties a part.
   * @param {Parts} [changes]
   */
  with(changes) {
    const parts = PARTS.map((name) => (changes?.[name] === undefined ? this[name] : changes[name]));
    return PARTS.every((name, at) => this[name] === (parts[at] ?? "")) ? this : new Uri(...parts);
  }

  toJSON() {
    const parts = /** @type {const} */ (["path", "scheme", "authority", "query", "fragment"]);
    const { fsPath, external } = this.#known;
    const members = [...Object.entries({ fsPath, external }), ...parts.map((n) => [n, this[n]])];
    return { $mid: 1, ...Object.fromEntries(members.filter(([, value]) => value)) };
  }

  /** @param {boolean} [skipsEncoding] */
  toString(skipsEncoding) {
    const encode = skipsEncoding ? encodeLeast : encodeFully;
    const place = this.path.replace(/^\/?[A-Z]:/, (drive) => drive.toLowerCase());
    const text = [
      `${this.scheme}:`,
      (this.authority || this.scheme === "file") && `//${formatAuthority(this.authority, encode)}`,
      encode(place, "/"),
      this.query && `?${encode(this.query)}`,
      this.fragment && `#${skipsEncoding ? this.fragment : encode(this.fragment)}`,
    ]
      .filter(Boolean)
      .join("");
    return skipsEncoding ? text : (this.#known.external = text);
  }
}

module.exports = { Uri };
