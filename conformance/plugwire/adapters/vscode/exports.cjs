// Calls what an extension exports, as another extension would.
"use strict";

/**
 * @param {any} exported What `activate` returned.
 * @param {import("./driver.cjs").Line} action A call_api.
 */
async function callExported(exported, { function: path, args }) {
  let owner;
  let target = exported;
  for (const name of path.split(".")) {
    [owner, target] = [target, target?.[name]];
  }
  if (typeof target !== "function") {
    return {};
  }
  try {
    const data = await target.apply(owner, args);
    // What cannot be written as JSON fails here, and not in the driver.
    return { result: JSON.parse(JSON.stringify({ success: true, data })) };
  } catch (error) {
    return {
      result: { success: false, error: error instanceof Error ? error.message : String(error) },
    };
  }
}

module.exports = { callExported };
