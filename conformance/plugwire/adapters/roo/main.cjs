// The Node extension host: runs the `main` of one extension, and speaks spec/roo.md for it.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { roo, internal } = require("./api.cjs");
const checks = require("./params.cjs");
const { CODES, RpcError, Wire } = require("./wire.cjs");

const VERSION = "1.0";
const { session, secrets } = internal;

/** @type {import("./index").ExtensionContext | undefined} */
let context;
/** @type {Promise<any> | undefined} The module, once it is being activated. */
let activation;

/** @param {string} folder */
function readManifest(folder) {
  const bytes = fs.readFileSync(path.join(folder, "package.json"));
  const isBig = bytes[0] === 0xfe || bytes[0] === 0;
  const isWide = isBig || bytes[0] === 0xff || bytes[1] === 0;
  const text = (isBig ? bytes.swap16() : bytes).toString(isWide ? "utf16le" : "utf8");
  return JSON.parse(text.replace(/^\uFEFF/, ""));
}

/** @param {string} folder */
async function load(folder) {
  const manifest = readManifest(folder);
  for (const { id } of manifest.contributes?.errorDetectors ?? []) {
    session.declared.add(id);
  }
  const loader = /** @type {any} */ (Module);
  const resolve = loader._resolveFilename;
  loader._resolveFilename = (/** @type {string} */ name, /** @type {unknown[]} */ ...rest) =>
    name === "roo-code-extension-api"
      ? path.join(__dirname, "api.cjs")
      : resolve.call(loader, name, ...rest);

  const stem = path.resolve(folder, manifest.main);
  const file = [".cjs", ".mjs"].map((ending) => stem + ending).find(fs.existsSync) ?? stem;
  const main = require.resolve(fs.existsSync(`${stem}.js`) ? stem : file);
  if (!main.endsWith(".mjs") && (manifest.type !== "module" || main.endsWith(".cjs"))) {
    return require(main);
  }
  // The hooks cost a thread, so only an ES module gets them.
  Module.register(pathToFileURL(path.join(__dirname, "hooks.mjs")));
  return import(pathToFileURL(main).href);
}

/**
 * Runs the extension's own code. The host gets the message of what that throws, and the log its
 * stack.
 * @template T
 * @param {() => T} work
 */
async function guarded(work) {
  try {
    return await work();
  } catch (cause) {
    console.error(cause);
    throw new RpcError(CODES.extensionError, String(cause));
  }
}

/** @param {any} params */
function initialize(params) {
  if (context) {
    throw new RpcError(CODES.invalidRequest, "initialize has been sent already");
  }
  checks.version(params, "/params");
  if (parseInt(params.protocolVersion) !== parseInt(VERSION)) {
    const message = `the host speaks version ${params.protocolVersion}, and this plugin ${VERSION}`;
    throw new RpcError(CODES.versionMismatch, message, { protocolVersion: VERSION });
  }
  checks.initialize(params, "/params");
  const { extensionId, extensionPath, permissions, configuration } = params;
  Object.assign(session, { extensionId, configuration });
  context = { roo, extensionId, extensionPath, permissions, secrets, subscriptions: [] };
  return { protocolVersion: VERSION };
}

/** @type {Record<string, (params: any, context: import("./index").ExtensionContext) => unknown>} */
const requests = {
  async activate(_, context) {
    activation ??= guarded(async () => {
      const loaded = await load(context.extensionPath);
      const extension = typeof loaded.activate === "function" ? loaded : loaded.default;
      if (typeof extension?.activate !== "function") {
        throw new TypeError("the main module exports no function activate");
      }
      await extension.activate(context);
      return extension;
    });
    await activation;
    return {};
  },

  async detect({ detectorId, taskContext, analysisTarget }) {
    const detector = session.detectors.get(detectorId);
    if (!detector) {
      throw new RpcError(CODES.refused, `no detector ${detectorId} is registered`);
    }
    return (await guarded(() => detector.detect(taskContext, analysisTarget))) ?? null;
  },

  status: () => ({ detectors: [...session.detectors.keys()] }),

  async deactivate(_, context) {
    const extension = await activation?.catch(() => undefined);
    activation = undefined;
    await guarded(async () => {
      try {
        await extension?.deactivate?.();
      } finally {
        for (const each of context.subscriptions.splice(0).reverse()) {
          each.dispose();
        }
      }
    });
    return {};
  },
};

/**
 * @param {string} method
 * @param {any} params
 * @param {boolean} isRequest
 */
function serve(method, params, isRequest) {
  if (!isRequest) {
    if (method === "configurationChanged") {
      checks.configurationChanged(params, "/params");
      session.configuration = params.configuration;
    }
    return undefined;
  }
  if (method === "initialize") {
    return initialize(params);
  }
  if (!context) {
    throw new RpcError(CODES.notInitialized, "initialize comes first");
  }
  if (!Object.hasOwn(requests, method)) {
    throw new RpcError(CODES.methodNotFound, `Method not found: ${method}`);
  }
  checks[/** @type {keyof checks} */ (method)](params, "/params");
  return requests[method](params, context);
}

// Standard output is the wire, so whatever the extension prints goes to standard error.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
process.stdout.on("error", () => process.exit(0));

session.wire = new Wire((text, done) => write(text, done), serve);
process.stdin.on("data", (bytes) => session.wire.receive(bytes));
process.stdin.on("end", () => session.wire.end(() => process.exit(0)));
