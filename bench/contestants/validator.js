"use strict";
const fs = require("node:fs");
const Ajv7 = require("ajv").default;
const Ajv2020 = require("ajv/dist/2020").default;

/**
 * Compiles a schema file's root, which is "#", or one of its definitions.
 * @param {string} path
 * @returns {(type: string) => (value: unknown) => unknown}
 */
exports.validatorsOf = (path) => {
  const schema = JSON.parse(fs.readFileSync(path, "utf8"));
  const Ajv = /draft-0/.test(schema.$schema ?? "") ? Ajv7 : Ajv2020;
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  const definitions = schema.$defs ? "$defs" : "definitions";
  ajv.addSchema(schema, "whole");
  return (type) => {
    const validate = ajv.getSchema(type === "#" ? "whole" : `whole#/${definitions}/${type}`);
    if (!validate) {
      throw new Error(`${path} has no ${type}`);
    }
    return validate;
  };
};
