// Runs the host of version 1 with what version 2 adds. Its driver stands for the application.
"use strict";

const { run } = require("../node-host/main.js");
const { Workspaces } = require("./workspaces.js");

run((host, actions, send) => {
  /** @type {Map<number, (result: any) => void>} */
  const acks = new Map();
  let lastCall = 0;
  const workspaces = new Workspaces(host, (call, ack) => {
    if (ack) {
      acks.set(++lastCall, ack);
    }
    send({ event: "api_call", ...call, call: ack ? lastCall : undefined });
  });

  actions.send_config = ({ workspace, config }) => workspaces.sendConfig(workspace, config);
  actions.send_request = async ({ workspace, name, request, timeout_ms }) => ({
    result: await workspaces.sendRequest(workspace, name, request, timeout_ms),
  });
  actions.answer_call = ({ call, result }) => {
    const ack = acks.get(call);
    if (!ack) {
      throw new Error("no such call is open");
    }
    acks.delete(call);
    ack(result);
  };
  return ["api_call"];
});
