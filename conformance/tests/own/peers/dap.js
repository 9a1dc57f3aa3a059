// A plugin with the envelope `dap`. It has the request `confirm`, and then sends an event.
const { own, parse } = require("./notes");
const { writeFrame, readFrames } = require("./streams");

let seq = 0;
const send = (message) => writeFrame({ seq: ++seq, ...message });

function take(text) {
  const request = parse(text);
  if (request?.type !== "request" || !Number.isInteger(request.seq)) {
    return;
  }
  const command = typeof request.command === "string" ? request.command : "";
  const body = own.get(command)?.(request.arguments) ?? undefined;
  send({ type: "response", request_seq: request.seq, command, success: Boolean(body), body });
  if (body) {
    send({ type: "event", event: "asked", body: { title: request.arguments.title } });
  }
}

readFrames(take, () => {});
