// VS Code's glob patterns.
"use strict";

const path = require("node:path");

/** @typedef {string | {baseUri: {fsPath: string}, pattern: string}} Glob */

/** @type {Record<string, string>} */
const MEANINGS = { "**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };

/** @param {string} pattern */
function toRegExp(pattern) {
  let depth = 0;
  const source = pattern.replace(/\*\*\/|\/\*\*$|\*\*|\[[^\]]+\]|\W/g, (token) => {
    if (token === "{" || (token === "}" && depth)) {
      depth += token === "{" ? 1 : -1;
      return token === "{" ? "(?:" : ")";
    }
    if (token.length > 2 && token.startsWith("[")) {
      return token.replace("[!", "[^");
    }
    return token === "," && depth ? "|" : (MEANINGS[token] ?? `\\${token}`);
  });
  return new RegExp(`^${source}${")".repeat(depth)}$`, "s");
}

/**
 * @param {Glob} glob
 * @param {string} [folder] What a plain pattern is relative to. Without one it is about whole paths.
 * @returns {(file: string) => boolean}
 */
function matcher(glob, folder) {
  const [base, pattern] =
    typeof glob === "string" ? [folder, glob] : [glob.baseUri.fsPath, glob.pattern];
  const expression = toRegExp(pattern);
  return (file) => {
    const slashed = (base ? path.relative(base, file) : file).replaceAll(path.sep, "/");
    return !slashed.startsWith("../") && expression.test(slashed);
  };
}

module.exports = { matcher };
