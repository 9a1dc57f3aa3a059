// Which of an extension's commands can be run with no arguments.
"use strict";

/** Context keys that hold while a document with a selection has the focus. */
const WITH_A_SELECTION = ["editorFocus", "editorHasSelection", "editorIsOpen", "editorTextFocus"];

/**
 * Of a `when` clause, only keys joined by `&&` and `!` are understood.
 * @param {unknown} clause
 * @param {Map<unknown, unknown>} context What the extension has set with `setContext`.
 * @returns {boolean | undefined} Undefined if that does not decide it.
 */
function holds(clause, context) {
  const known = new Map(context).set("true", true).set("false", false).set("never", false);
  WITH_A_SELECTION.forEach((key) => known.set(key, true));
  const text = String(clause ?? true);
  const terms = text.split("&&").map((term) => {
    const [, not, key] = /^\s*(!?)\s*([\w.:-]+)\s*$/.exec(term) ?? [];
    return known.has(key) && !text.includes("||") ? !not === Boolean(known.get(key)) : undefined;
  });
  return terms.includes(false) ? false : terms.every(Boolean) || undefined;
}

/**
 * It can if the palette offers it, or if its handler takes none and nothing disables it.
 * @param {string} id
 * @param {Function} handler
 * @param {Record<string, any>} manifest
 * @param {Map<unknown, unknown>} context
 */
function isForUsers(id, handler, manifest, context) {
  const { commands = [], menus } = manifest.contributes ?? {};
  /** @type {(entries: any) => any} */
  const entryIn = (entries) => [entries].flat().find((each) => each?.command === id);
  const declared = entryIn(commands);
  const isEnabled = holds(declared?.enablement, context);
  const isOffered = declared && isEnabled && holds(entryIn(menus?.commandPalette)?.when, context);
  // A wrapper, such as one that logs each call, shows no parameters although it hands them on.
  const takesNone = handler.length === 0 && !/^[^)]*\.\.\.|\barguments\b/.test(String(handler));
  return Boolean(isOffered || (takesNone && isEnabled !== false));
}

module.exports = { isForUsers };
