"use strict";

const { roo } = require("roo-code-extension-api");

const EXTENSION_ID = "regex-linter";
const MOST_FINDINGS = 1000;

/**
 * @typedef {object} Rule
 * @property {string} code
 * @property {string} pattern
 * @property {string} message
 * @property {import("roo-code-extension-api").Severity} severity
 * @property {string[]} [languages]
 */

/** @param {import("roo-code-extension-api").AnalysisTarget} target */
function* matches({ content, languageId = "" }) {
  /** @type {Rule[]} */
  const rules = roo.extensions.getConfiguration("rules");
  const lines = content.split(/\r\n|\r|\n/);
  for (const rule of rules.filter((each) => each.languages?.includes(languageId) ?? true)) {
    const pattern = new RegExp(rule.pattern, "gu");
    for (const [index, line] of lines.entries()) {
      for (const match of line.matchAll(pattern)) {
        yield { rule, line: index + 1, start: match.index, end: match.index + match[0].length };
      }
    }
  }
}

/** @type {import("roo-code-extension-api").ErrorDetector} */
const detector = {
  detect(_, target) {
    const findings = [];
    for (const { rule, line, start, end } of matches(target)) {
      findings.push({
        extensionId: EXTENSION_ID,
        errorCode: rule.code,
        description: rule.message,
        severity: rule.severity,
        confidenceScore: 1,
        range: { startLine: line, startCharacter: start, endLine: line, endCharacter: end },
      });
      if (findings.length === MOST_FINDINGS) {
        roo.extensions.log("warn", `stopped after ${MOST_FINDINGS} findings`, EXTENSION_ID);
        break;
      }
    }
    return findings;
  },
};

/** @param {import("roo-code-extension-api").ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(roo.extensions.registerErrorDetector("patterns", detector));
};
