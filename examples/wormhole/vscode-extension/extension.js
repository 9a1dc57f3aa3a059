// A wormhole plugin for VS Code, as spec/wormhole.md describes it.
"use strict";

const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const http = require("node:http");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");
const vscode = require("vscode");

const TIME_SCALE = Number(process.env.PLUGWIRE_TIME_SCALE) || 1;
const WAIT_SECONDS = 30;
const GIVE_UP_MS = (WAIT_SECONDS * 1000) / TIME_SCALE + 10000;
const LAST_LOOK_MS = 1000;
const RETRY_MS = 2000 / TIME_SCALE;

/** @param {{path: string, line?: number}} params */
async function openFile({ path: file, line }) {
  const cursor = line === undefined ? undefined : new vscode.Position(line - 1, 0);
  const selection = cursor && new vscode.Range(cursor, cursor);
  await vscode.window.showTextDocument(vscode.Uri.file(file), { selection });
}

/** @type {(id: string) => (params: any) => Promise<void>} */
const command = (id) => async () => vscode.commands.executeCommand(id);

/**
 * A Map, because a plain object would also have "constructor" and its like.
 * @type {Map<string, (params: any) => PromiseLike<unknown>>}
 */
const INTENTS = new Map([
  ["editor/openFile", openFile],
  ["editor/close", command("workbench.action.closeWindow")],
  ["editor/toggleZenMode", command("workbench.action.toggleZenMode")],
]);

/** @param {any} message */
async function carryOut(message) {
  try {
    await INTENTS.get(message?.method)?.(message.params);
  } catch (error) {
    console.error("wormhole: an intent failed:", error);
  }
}

/**
 * @param {http.RequestOptions} options
 * @returns {Promise<unknown[]>}
 */
async function poll(options) {
  const request = http.get({ ...options, timeout: GIVE_UP_MS });
  // After a pause the timer fires before what came meanwhile is read, and that has to run first.
  request.on("timeout", () => setTimeout(() => request.destroy(), LAST_LOOK_MS).unref());
  const [response] = await once(request, "response");
  const body = await text(response);
  if (response.statusCode !== 200) {
    throw new Error(`status ${response.statusCode}`);
  }
  const batch = JSON.parse(body);
  if (!Array.isArray(batch)) {
    throw new Error("the answer is no array");
  }
  return batch;
}

/**
 * @param {string} project
 * @param {AbortSignal} signal
 */
async function keepPolling(project, signal) {
  const query = `role=editor&wait=${WAIT_SECONDS}&consumer=${randomUUID()}`;
  const options = {
    host: "127.0.0.1",
    port: Number(process.env.WORMHOLE_PORT) || 7117,
    path: `/project/messages/${encodeURIComponent(project)}?${query}`,
    signal,
  };
  // Polling goes on while an intent waits for the user, or the host would forget this window.
  let running = Promise.resolve();
  while (!signal.aborted) {
    try {
      for (const message of await poll(options)) {
        running = running.then(() => (signal.aborted ? undefined : carryOut(message)));
      }
    } catch {
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (folder === undefined) {
    return;
  }
  const active = new AbortController();
  context.subscriptions.push({ dispose: () => active.abort() });
  keepPolling(path.basename(folder.uri.fsPath), active.signal);
}

module.exports = { activate };
