// Whether what the host sent is valid.
"use strict";

/** @typedef {(value: any) => boolean} Check */

/** @type {Check} */
const text = (value) => typeof value === "string";
/** @type {Check} */
const flag = (value) => typeof value === "boolean";
/** @type {Check} */
const object = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
/** @type {(check: Check) => Check} */
const optional = (check) => (value) => value === undefined || check(value);
/** @type {(check: Check) => Check} */
const listOf = (check) => (value) => Array.isArray(value) && value.every(check);
/** @type {(...allowed: unknown[]) => Check} */
const oneOf =
  (...allowed) =>
  (value) =>
    allowed.includes(value);
/** @type {(members: Record<string, Check>) => Check} */
const having = (members) => (value) =>
  object(value) && Object.entries(members).every(([name, check]) => check(value[name]));

const maybeText = optional(text);

const isConfig = having({
  isDevelopment: flag,
  env: (value) => value === null || (object(value) && Object.values(value).every(text)),
  agentType: oneOf("opencode", "claude", null),
  resetWorkspace: flag,
});

/** @type {Record<string, Check[]>} */
const ARGUMENTS = {
  shutdown: [],
  "ui:showNotification": [
    having({
      severity: oneOf("info", "warning", "error"),
      message: text,
      actions: optional(listOf(text)),
    }),
  ],
  "ui:statusBarUpdate": [
    having({ id: text, text, tooltip: maybeText, command: maybeText, color: maybeText }),
  ],
  "ui:statusBarDispose": [having({ id: text })],
  "ui:showQuickPick": [
    having({
      items: listOf(having({ label: text, description: maybeText, detail: maybeText })),
      title: maybeText,
      placeholder: maybeText,
    }),
  ],
  "ui:showInputBox": [
    having({
      title: maybeText,
      prompt: maybeText,
      placeholder: maybeText,
      value: maybeText,
      password: optional(flag),
    }),
  ],
};

/**
 * @param {string} name
 * @param {unknown[]} args
 */
function isValid(name, args) {
  const checks = ARGUMENTS[name];
  return args.length === checks.length && checks.every((check, at) => check(args[at]));
}

module.exports = { isConfig, isValid };
