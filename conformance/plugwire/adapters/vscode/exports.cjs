// Calls what an extension exports, as another extension would.
"use strict";

/**
 * @param {any} exported What `activate` returned.
 * @param {import("./driver.cjs").Line} action A call_api.
 */
async function callExported(exported, { function: path, args }) {
  /** @type {unknown} */
  let owner;
  let target = exported;
  for (const name of path.split(".")) {
    [owner, target] = [target, target?.[name]];
  }
  if (typeof target !== "function") {
    return {};
  }
  return outcomeOf(() => target.apply(owner, args));
}

/** @param {() => unknown} work */
async function outcomeOf(work) {
  try {
    const data = await work();
    // What cannot be written as JSON fails here, and not in the driver.
    return { result: JSON.parse(JSON.stringify({ success: true, data })) };
  } catch (error) {
    return {
      result: { success: false, error: error instanceof Error ? error.message : String(error) },
    };
  }
}

module.exports = { callExported, outcomeOf };
