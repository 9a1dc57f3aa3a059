const { spawn } = require("node:child_process");
const rpc = require("vscode-jsonrpc/node");
const { role, own, first } = require("./notes");

const version = { protocolVersion: "1.0" };
const child = role === "host" && spawn(process.env.PLUGWIRE_PLUGIN, { stdio: ["pipe", "pipe", 2] });
const [input, output] = child ? [child.stdout, child.stdin] : [process.stdin, process.stdout];
const connection = rpc.createMessageConnection(input, output);

for (const [name, handle] of own) {
  connection.onRequest(
    name,
    (params) => handle(params) ?? new rpc.ResponseError(-32602, "invalid"),
  );
}
connection.listen();
if (child) {
  connection.sendRequest("initialize", version);
} else {
  connection.onRequest("initialize", () => {
    setTimeout(() => connection.sendRequest("save", first), 20);
    return version;
  });
}
