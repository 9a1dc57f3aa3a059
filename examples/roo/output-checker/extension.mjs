import { roo } from "roo-code-extension-api";

/** @typedef {Omit<import("roo-code-extension-api").DetectedError, "extensionId">} Finding */

const FENCE = /^ {0,3}(`{3,}|~{3,})(.*)/;
const ABRIDGEMENT = /^\s*(\/\/|#|\/\*|<!--)[\s.…]*(rest of|existing code|remaining code)/i;

/**
 * @param {string[]} lines
 * @param {number} index
 */
const wholeLine = (lines, index) => ({
  startLine: index + 1,
  startCharacter: 0,
  endLine: index + 1,
  endCharacter: lines[index].length,
});

/**
 * @param {string[]} lines
 * @returns {Generator<Finding>}
 */
function* checkBlocks(lines) {
  let open = null;
  for (const [index, line] of lines.entries()) {
    const [, fence, rest] = FENCE.exec(line) ?? [];
    if (!open && fence) {
      open = { fence, index, isAbridged: false };
    } else if (open && fence?.startsWith(open.fence) && !rest.trim()) {
      open = null;
    } else if (open && !open.isAbridged && ABRIDGEMENT.test(line)) {
      open.isAbridged = true;
      yield {
        errorCode: "ABRIDGED_CODE",
        description: "a comment stands in for code, which applying this block would delete",
        severity: "error",
        confidenceScore: 0.8,
        range: wholeLine(lines, index),
      };
    }
  }
  if (open) {
    yield {
      errorCode: "OPEN_CODE_BLOCK",
      description: "the code block is never closed, so the answer may be cut off",
      severity: "warning",
      confidenceScore: 0.95,
      range: wholeLine(lines, open.index),
      suggestedActions: [
        { actionId: "continue", description: "Ask for the rest", command: "task.continue" },
      ],
    };
  }
}

/** @param {import("roo-code-extension-api").ExtensionContext} context */
export function activate({ extensionId, subscriptions }) {
  const registration = roo.extensions.registerErrorDetector("answers", {
    async detect(task, { content }) {
      const findings = [...checkBlocks(content.split(/\r\n|\r|\n/))];
      // The history may hold this answer already, as its last turn.
      const earlier = task.llmInteractionHistory.slice(0, -1);
      if (earlier.some((turn) => turn.role === "assistant" && turn.content === content)) {
        findings.push({
          errorCode: "REPEATED_ANSWER",
          description: "the model has given this very answer before",
          severity: "warning",
          confidenceScore: 0.7,
        });
      }
      return findings.map((finding) => ({ extensionId, ...finding }));
    },
  });
  subscriptions.push(registration);
}
