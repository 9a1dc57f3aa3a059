const { role } = require("./notes");
const { connect } = require("./rpc");
const { input, output } = require("./streams");

const writeLine = (message) => output.write(`${JSON.stringify(message)}\n`);
const take = connect(writeLine, role === "host");
let rest = "";
input.setEncoding("utf8").on("data", (text) => {
  const lines = (rest + text).split("\n");
  rest = lines.pop();
  lines.map(take).filter(Boolean).forEach(writeLine);
});
