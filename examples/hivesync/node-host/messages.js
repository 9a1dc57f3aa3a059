// Checks what a plugin sends. Each check returns the pointer of the fault, if there is one.
"use strict";

/** @typedef {(value: any) => string | undefined} Check */

const VERSION = /^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8}))?$/;

/** @type {(holds: (value: any) => boolean) => Check} */
const such = (holds) => (value) => (holds(value) ? undefined : "");
const text = such((value) => typeof value === "string");
const offset = such((value) => Number.isInteger(value) && value >= 0);

/** @type {(required: Record<string, Check>, optional?: Record<string, Check>) => Check} */
const object =
  (required, optional = {}) =>
  (value) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      return "";
    }
    for (const [name, check] of Object.entries({ ...required, ...optional })) {
      const fault = Object.hasOwn(value, name)
        ? check(value[name])
        : name in required
          ? ""
          : undefined;
      if (fault !== undefined) {
        return `/${name}${fault}`;
      }
    }
  };

/** @type {(check: Check) => Check} */
const someOf = (check) => (value) => {
  if (!Array.isArray(value) || value.length === 0) {
    return "";
  }
  const index = value.findIndex((item) => check(item) !== undefined);
  return index < 0 ? undefined : `/${index}${check(value[index])}`;
};

/** @type {(payload: Check) => Check} */
const request = (payload) => object({ payload }, { request_id: text });
const change = object({
  file: text,
  range: object({ start: offset, end: offset }),
  replacement: text,
});
const version = such((value) => typeof value === "string" && VERSION.test(value));

const CHECKS = new Map([
  ["handshake", request(object({ protocol_version: version }))],
  ["ping", object({}, { request_id: text, payload: object({}) })],
  ["request_preview", request(object({ project_id: text, file_path: text }))],
  ["apply_refactor", request(object({ changes: someOf(change) }, { project_id: text }))],
  ["open_external_diff", request(object({ file_path: text, diff_id: text }, { project_id: text }))],
]);

/**
 * @param {Buffer} data
 * @returns {{message?: any, fault?: string}}
 */
function read(data) {
  try {
    const message = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(data));
    return {
      message,
      fault: object({ type: text })(message) ?? CHECKS.get(message.type)?.(message),
    };
  } catch {
    return { fault: "" };
  }
}

module.exports = { read };
