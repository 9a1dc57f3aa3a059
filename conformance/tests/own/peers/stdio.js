const { role } = require("./notes");
const { connect, failure } = require("./rpc");
const { writeFrame, readFrames } = require("./streams");

const take = connect(writeFrame, role === "host");
readFrames(
  (text) => {
    const response = take(text);
    if (response) {
      writeFrame(response);
    }
  },
  () => writeFrame(failure(null, -32700)),
);
