// What the host does for an extension that runs.
"use strict";

const { ResponseError } = require("vscode-jsonrpc/node");
const { detectorsOf, wire } = require("./manifest.js");

const { constants } = wire.protocol;

/** @param {unknown} holds @param {string} error The name of its code. */
function demand(holds, error) {
  if (!holds) {
    throw new ResponseError(constants[error], error.replace("_", " "));
  }
}

/** A token bucket. */
class Allowance {
  left = constants.burst_calls;
  since = performance.now();
  /** Messages beyond it, since the last answer to `detect`. */
  excess = 0;

  take() {
    const earned = ((performance.now() - this.since) / 1000) * constants.calls_per_second;
    this.since = performance.now();
    this.left = Math.min(constants.burst_calls, this.left + earned);
    const isWithin = this.left >= 1;
    this.left -= Number(isWithin);
    this.excess += Number(!isWithin);
    return isWithin;
  }
}

/**
 * @param {import("./extension.js").Extension} extension
 * @param {import("./session.js").Session} session
 */
function serve(extension, session) {
  const { name, manifest, granted, secrets, allowance } = extension;
  const { connection, registered } = session;

  function isWithinRate() {
    const isWithin = allowance.take();
    if (allowance.excess >= constants.flood_calls) {
      session.stop("flood", "it has sent too much");
    }
    return isWithin;
  }

  /** @param {string} event @param {string} level @param {string} message */
  const say = (event, level, message) =>
    void (isWithinRate() && extension.host.report({ event, extension: name, level, message }));
  connection.onNotification("log", ({ level, message }) => say("log", level, message));
  connection.onNotification("showMessage", ({ kind, message }) => say("message", kind, message));

  connection.onRequest("registerDetector", ({ detectorId }) => {
    const isDeclared = detectorsOf(manifest).some((each) => each.id === detectorId);
    demand(isDeclared && !registered.has(detectorId), "refused");
    registered.add(detectorId);
    return {};
  });
  connection.onRequest("unregisterDetector", ({ detectorId }) => {
    demand(registered.delete(detectorId), "refused");
    return {};
  });
  connection.onRequest("getConfiguration", ({ section }) => {
    demand(isWithinRate(), "rate_limited");
    const whole = extension.configuration;
    return { value: section ? new Map(Object.entries(whole)).get(section) : whole };
  });

  /** @type {Record<string, (params: {key: string, value: string}) => object | void>} */
  const keychain = {
    getSecret: ({ key }) => ({ value: secrets.get(key) }),
    storeSecret: ({ key, value }) => void secrets.set(key, value),
    deleteSecret: ({ key }) => void secrets.delete(key),
  };
  for (const [method, use] of Object.entries(keychain)) {
    connection.onRequest(method, (params) => {
      demand(granted.includes("secrets"), "permission_denied");
      demand(isWithinRate(), "rate_limited");
      return use(params) ?? {};
    });
  }
  connection.listen();
}

module.exports = { Allowance, serve };
