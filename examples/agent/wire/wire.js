// vscode-jsonrpc as it comes meets the MUSTs of framing and cancellation. This adds what
// spec/stdio.md asks beyond that library: the schemas, and an error for what it would only log.
"use strict";

const path = require("node:path");
const { default: Ajv } = require("ajv/dist/2020");
const rpc = require("vscode-jsonrpc/node");

/** The major of a version; undefined if it is malformed. @param {unknown} version */
function majorOf(version) {
  const pattern = /^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){1,2}$/;
  return typeof version === "string" ? pattern.exec(version)?.[1] : undefined;
}

/** @param {unknown} id */
const isId = (id) => typeof id === "string" || Number.isInteger(id);

/** @param {string} profile Any on this binding. */
function wireOf(profile) {
  const folder = path.join(__dirname, "../../../schemas", profile, "v1");
  const protocol = require(path.join(folder, "protocol.json"));
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false });
  ajv.addSchema(require(path.join(folder, "types.json")), "types.json");

  /** The protocol's timers, in milliseconds. @param {string} name */
  const scaled = (name) => protocol.constants[name] / Number(process.env.PLUGWIRE_TIME_SCALE ?? 1);

  /** @param {string} file @param {unknown} message */
  function faultOf(file, message) {
    const validate = ajv.compile(require(path.join(folder, file)));
    return validate(message) ? undefined : validate.errors?.[0];
  }

  /** @param {string} method @param {unknown} result */
  function resultFault(method, result) {
    return faultOf(protocol.messages[method].reply, { jsonrpc: "2.0", id: 0, result });
  }

  /**
   * @param {NodeJS.ReadableStream} input
   * @param {NodeJS.WritableStream} output
   * @param {"host" | "plugin"} sender The other side's role.
   * @param {() => void} onLost Called when the library has lost its place in the stream.
   */
  function connect(input, output, sender, onLost) {
    const reader = new rpc.StreamMessageReader(input);
    const writer = new rpc.StreamMessageWriter(output);
    /** @param {unknown} id @param {number} code @param {string} message @param {string} [pointer] */
    const refuse = (id, code, message, pointer) =>
      writer
        .write(
          /** @type {any} */ ({ jsonrpc: "2.0", id, error: { code, message, data: { pointer } } }),
        )
        .catch(() => {});

    /** @param {any} message */
    function isAcceptable(message) {
      const { id, method } = message ?? {};
      if (method === undefined && (message?.result !== undefined || message?.error)) {
        return true;
      }
      if (
        typeof method !== "string" ||
        message.jsonrpc !== "2.0" ||
        !isId(id === undefined ? 0 : id)
      ) {
        refuse(isId(id) ? id : null, rpc.ErrorCodes.InvalidRequest, "Invalid request");
        return false;
      }
      if (method === "$/cancelRequest") {
        return isId(message.params?.id);
      }
      const declared = protocol.messages[method];
      const fault = declared?.from === sender && faultOf(declared.schema, message);
      if (fault && id !== undefined) {
        refuse(
          id,
          rpc.ErrorCodes.InvalidParams,
          `Invalid params: ${fault.message}`,
          fault.instancePath,
        );
      }
      return !fault;
    }

    const listen = reader.listen.bind(reader);
    reader.listen = (deliver) => listen((message) => isAcceptable(message) && deliver(message));
    reader.onError(async (error) => {
      await refuse(null, rpc.ErrorCodes.ParseError, "Parse error");
      if (!(error instanceof SyntaxError)) {
        onLost();
      }
    });
    return rpc.createMessageConnection(reader, writer);
  }

  return { connect, faultOf, majorOf, protocol, resultFault, scaled };
}

module.exports = { wireOf };
