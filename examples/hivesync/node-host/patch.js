// Safe patching. All new contents are written beside their files first. A list of them then makes
// the change binding, and whoever finds that list finishes the renaming.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{file: string, range: {start: number, end: number}, replacement: string}} Change */

const JOURNAL = ".hivesync-journal";
/** Git's configuration and hooks name programs to run. */
const GIT = /(^|[\\/])\.git([\\/]|$)/i;
const BOM = "\ufeff";

class Refusal extends Error {
  /**
   * @param {string} file
   * @param {string} reason
   */
  constructor(file, reason, isConflict = false) {
    super(reason);
    this.file = file;
    this.isConflict = isConflict;
  }
}

/**
 * @param {string} root
 * @param {string} file
 */
function locate(root, file) {
  try {
    const real = fs.realpathSync(path.resolve(root, file));
    const isGits = GIT.test(file) || GIT.test(path.relative(root, real));
    if (real.startsWith(root + path.sep) && !isGits && fs.statSync(real).isFile()) {
      return real;
    }
  } catch {
    // The cause would tell what exists outside the project.
  }
  throw new Error("It is not a file of the project.");
}

/**
 * @param {Buffer} bytes
 * @param {Change[]} changes
 */
function splice(bytes, changes) {
  const whole = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  const mark = whole.startsWith(BOM) ? BOM : "";
  const text = whole.slice(mark.length);
  const splits = (/** @type {number} */ at) => /[\udc00-\udfff]/.test(text.charAt(at));
  let result = mark;
  let done = 0;
  changes.sort((a, b) => a.range.start - b.range.start || a.range.end - b.range.end);
  for (const { range, replacement } of changes) {
    const { start, end } = range;
    if (start < done || end < start || end > text.length || splits(start) || splits(end)) {
      throw new Error("A span is out of place.");
    }
    result += text.slice(done, start) + replacement;
    done = end;
  }
  return result + text.slice(done);
}

/**
 * @param {string} file
 * @param {string} content
 * @param {number} mode
 */
function writeDurably(file, content, mode) {
  const descriptor = fs.openSync(file, "wx", 0o600);
  try {
    fs.writeFileSync(descriptor, content);
    fs.fchmodSync(descriptor, mode);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * Finishes a change that has become binding.
 * @param {string} root
 */
function recover(root) {
  const journal = path.join(root, JOURNAL);
  if (fs.existsSync(journal)) {
    const { suffix, files } = JSON.parse(fs.readFileSync(journal, "utf8"));
    for (const file of files.filter((/** @type {string} */ each) => fs.existsSync(each + suffix))) {
      fs.renameSync(locate(root, file + suffix), locate(root, file));
    }
    fs.rmSync(journal);
  }
}

/**
 * Returns each file as the request first named it. Throws a Refusal if nothing has changed.
 * @param {string} root A real path.
 * @param {Change[]} changes
 */
function apply(root, changes) {
  const suffix = `.${crypto.randomUUID()}`;
  const journal = path.join(root, JOURNAL);
  /** @type {Map<string, Change[]>} */
  const byFile = new Map();
  /** @type {Map<string, Buffer>} */
  const originals = new Map();
  let name = "";
  try {
    for (const change of changes) {
      const real = locate(root, (name = change.file));
      byFile
        .set(real, byFile.get(real) ?? [])
        .get(real)
        ?.push(change);
    }
    for (const [real, own] of byFile) {
      name = own[0].file;
      const bytes = fs.readFileSync(real);
      originals.set(real, bytes);
      fs.accessSync(real, fs.constants.W_OK);
      writeDurably(real + suffix, splice(bytes, [...own]), fs.statSync(real).mode & 0o7777);
    }
    for (const [real, bytes] of originals) {
      if (!fs.readFileSync(real).equals(bytes)) {
        throw new Refusal(name, "A file changed meanwhile.", true);
      }
    }
    writeDurably(journal + suffix, JSON.stringify({ suffix, files: [...byFile.keys()] }), 0o600);
    fs.renameSync(journal + suffix, journal);
  } catch (error) {
    [journal, ...originals.keys()].forEach((file) => fs.rmSync(file + suffix, { force: true }));
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    throw error instanceof Refusal ? error : new Refusal(name, code ?? message);
  }
  recover(root);
  return [...byFile.values()].map(([first]) => first.file);
}

module.exports = { Refusal, apply, recover };
