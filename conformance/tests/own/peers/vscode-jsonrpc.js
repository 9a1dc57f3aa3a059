const rpc = require("vscode-jsonrpc/node");
const { role, own, first } = require("./notes");
const { input, output } = require("./streams");

const version = { protocolVersion: "1.0" };
const connection = rpc.createMessageConnection(input, output);

for (const [name, handle] of own) {
  connection.onRequest(
    name,
    (params) => handle(params) ?? new rpc.ResponseError(-32602, "invalid"),
  );
}
connection.listen();
if (role === "host") {
  connection.sendRequest("initialize", version);
} else {
  connection.onRequest("initialize", () => {
    setTimeout(() => connection.sendRequest("save", first), 20);
    return version;
  });
}
