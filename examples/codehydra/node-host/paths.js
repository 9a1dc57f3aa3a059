"use strict";

const path = require("node:path");

/**
 * The key of a workspace; undefined unless `text` is an absolute path.
 * @param {unknown} text
 * @param {"posix" | "windows"} style
 * @returns {string | undefined}
 */
function workspaceKey(text, style) {
  const rules = style === "windows" ? path.win32 : path.posix;
  if (typeof text !== "string" || !rules.isAbsolute(text)) {
    return undefined;
  }
  // With a separator added, every spelling ends in exactly one.
  const normal = rules.normalize(text + rules.sep);
  return style === "windows" ? normal.toLowerCase() : normal;
}

module.exports = { workspaceKey };
