// The two streams of either role. A host starts its plugin.
const { spawn } = require("node:child_process");
const { role } = require("./notes");

const child = role === "host" && spawn(process.env.PLUGWIRE_PLUGIN, { stdio: ["pipe", "pipe", 2] });
const [input, output] = child ? [child.stdout, child.stdin] : [process.stdin, process.stdout];
output.on("error", () => {});
input.on("end", () => process.exit(0));

function writeFrame(message) {
  const text = JSON.stringify(message);
  output.write(`Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
}

function readFrames(take, onNoise) {
  let rest = Buffer.alloc(0);
  input.on("data", (data) => {
    rest = Buffer.concat([rest, data]);
    for (let end; (end = rest.indexOf("\r\n\r\n")) >= 0; ) {
      const head = `${rest.subarray(0, end)}\r\n`;
      const length = Number(/content-length: *(\d+)\r\n/i.exec(head)?.[1] ?? 0);
      if (rest.length < end + 4 + length) {
        return;
      }
      if (!length || !/^([\w-]+:.*\r\n)+$/.test(head)) {
        onNoise();
      }
      const body = rest.subarray(end + 4, end + 4 + length);
      rest = rest.subarray(end + 4 + length);
      if (length) {
        take(body.toString());
      }
    }
  });
}

module.exports = { input, output, writeFrame, readFrames };
