// What an extension gets from require("roo-code-extension-api"). See index.d.ts.
"use strict";

/** @typedef {import("./index").ErrorDetector} ErrorDetector */

/** The extension host fills it in before the extension is loaded. */
const session = {
  /** @type {import("./wire.cjs").Wire} */
  wire: /** @type {any} */ (null),
  extensionId: "",
  /** @type {Record<string, unknown>} */
  configuration: {},
  /** @type {Set<string>} */
  declared: new Set(),
  /** @type {Map<string, ErrorDetector>} */
  detectors: new Map(),
};

/**
 * @param {"registerDetector" | "unregisterDetector"} method
 * @param {string} detectorId
 */
function tell(method, detectorId) {
  session.wire.call(method, { detectorId }).catch((/** @type {Error} */ error) => {
    extensions.log("error", `${method} ${detectorId}: ${error.message}`);
  });
}

/** @param {string} kind */
const shower = (kind) => (/** @type {string} */ message) =>
  session.wire.notify("showMessage", { kind, message: String(message) });

/** @type {import("./index").Extensions} */
const extensions = {
  registerErrorDetector(detectorId, detector) {
    if (!session.declared.has(detectorId)) {
      throw new Error(`${detectorId} is not in the manifest's contributes.errorDetectors`);
    }
    if (session.detectors.has(detectorId)) {
      throw new Error(`${detectorId} is registered already`);
    }
    if (typeof detector?.detect !== "function") {
      throw new TypeError(`the detector ${detectorId} has no method detect`);
    }
    session.detectors.set(detectorId, detector);
    tell("registerDetector", detectorId);
    let isDisposed = false;
    return {
      dispose() {
        if (!isDisposed) {
          isDisposed = true;
          session.detectors.delete(detectorId);
          tell("unregisterDetector", detectorId);
        }
      },
    };
  },

  log(level, message, extensionId = session.extensionId) {
    session.wire.notify("log", { level, message: String(message), extensionId });
  },

  getConfiguration(section) {
    const all = session.configuration;
    if (section && Object.hasOwn(all, section)) {
      return structuredClone(all[section]);
    }
    return !section || section === session.extensionId ? structuredClone(all) : undefined;
  },

  showInformationMessage: shower("information"),
  showWarningMessage: shower("warning"),
  showErrorMessage: shower("error"),
};

/** @type {import("./index").SecretStorage} */
const secrets = {
  get: async (key) => (await session.wire.call("getSecret", { key })).value,
  store: async (key, value) => void (await session.wire.call("storeSecret", { key, value })),
  delete: async (key) => void (await session.wire.call("deleteSecret", { key })),
};

exports.roo = { extensions };
exports.internal = { session, secrets };
