// The params of the host's messages, as schemas/roo/v1 has them.
"use strict";

const { CODES, RpcError } = require("./wire.cjs");

/** @typedef {(value: any, pointer: string) => void} Check */

/**
 * @param {string} expected
 * @param {(value: any) => boolean} holds
 * @returns {Check}
 */
const rule = (expected, holds) => (value, pointer) => {
  if (!holds(value)) {
    throw new RpcError(CODES.invalidParams, `${pointer}: expected ${expected}`, { pointer });
  }
};

const string = rule("a string", (value) => typeof value === "string");
const anyArray = rule("an array", Array.isArray);
const anyObject = rule(
  "an object",
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
);

/** @param {string[]} names */
const oneOf = (...names) => rule(names.join(" or "), (value) => names.includes(value));

/** @param {RegExp} pattern */
const like = (pattern) =>
  rule(`a string like ${pattern}`, (value) => typeof value === "string" && pattern.test(value));

/**
 * @param {Check} check
 * @returns {Check}
 */
const arrayOf = (check) => (value, pointer) => {
  anyArray(value, pointer);
  for (const [index, item] of value.entries()) {
    check(item, `${pointer}/${index}`);
  }
};

/**
 * @param {Record<string, Check>} required
 * @param {Record<string, Check>} [optional]
 * @returns {Check}
 */
const object = (required, optional) => (value, pointer) => {
  anyObject(value, pointer);
  for (const [name, check] of Object.entries({ ...required, ...optional })) {
    if (Object.hasOwn(value, name)) {
      check(value[name], `${pointer}/${name}`);
    } else {
      rule(`the member ${name}`, () => !(name in required))(value, pointer);
    }
  }
};

const message = object(
  {
    role: oneOf("user", "assistant", "system"),
    content: string,
    timestamp: like(/^\d{4}-\d\d-\d\dT\d\d:\d\d/),
  },
  { metadata: anyObject },
);

const taskContext = object({
  taskId: string,
  userPrompt: string,
  currentMode: string,
  workspaceRoot: string,
  activeFiles: arrayOf(string),
  llmInteractionHistory: arrayOf(message),
  rooCodeEnvironment: object({
    version: string,
    operatingSystem: string,
    activeTerminals: arrayOf(anyObject),
  }),
});

const analysisTarget = object(
  { targetType: oneOf("llm_output", "file_content", "code_diff", "generic_text"), content: string },
  { filePath: string, languageId: string, metadata: anyObject },
);

module.exports = {
  version: object({ protocolVersion: like(/^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){1,2}$/) }),
  initialize: object({
    extensionId: string,
    extensionPath: string,
    permissions: arrayOf(string),
    configuration: anyObject,
  }),
  activate: object({ event: string }),
  detect: object({ detectorId: string, taskContext, analysisTarget }),
  status: anyObject,
  deactivate: anyObject,
  configurationChanged: object({ configuration: anyObject }),
};
