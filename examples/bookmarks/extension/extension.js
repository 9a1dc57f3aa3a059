// Keeps bookmarks in a desktop tool, which listens on a port of this machine.

const vscode = require("vscode");
const { WebSocket } = require("ws");
const { HostMessage } = require("./messages");

const RETRY_MS = 1000;

/** @typedef {import("zod").infer<typeof HostMessage>} Received */

/** @type {WebSocket | undefined} */
let socket;
/** @type {NodeJS.Timeout | undefined} */
let retry;
let lastId = 0;

/** @param {object} message */
function send(message) {
  if (socket?.readyState === WebSocket.OPEN) {
    socket.send(JSON.stringify(message));
  } else {
    vscode.window.showWarningMessage("The desktop tool is not running.");
  }
}

/** @param {Received} message */
function take(message) {
  switch (message.type) {
    case "ping":
      return send({ type: "pong", requestId: message.requestId });
    case "notice":
      return vscode.window.showInformationMessage(message.text);
    case "error":
      return vscode.window.showErrorMessage(message.message);
    case "bookmarkAdded":
      return vscode.window.setStatusBarMessage("The bookmark is saved.", 3000);
    case "bookmarks":
      return vscode.window.showQuickPick(
        message.bookmarks.map((each) => each.label ?? `${each.path}:${each.line + 1}`),
      );
  }
}

function connect() {
  const port = vscode.workspace.getConfiguration("bookmarks").get("port");
  socket = new WebSocket(`ws://localhost:${port}`);
  socket.on("error", (error) => console.error(error.message));
  socket.on("close", () => (retry = setTimeout(connect, RETRY_MS)));
  socket.on("message", (data) => {
    try {
      take(HostMessage.parse(JSON.parse(data.toString())));
    } catch (error) {
      console.error(error);
    }
  });
}

function addBookmark() {
  const editor = vscode.window.activeTextEditor;
  if (editor) {
    const bookmark = { path: editor.document.fileName, line: editor.selection.active.line };
    send({ type: "addBookmark", requestId: ++lastId, bookmark });
  }
}

function listBookmarks() {
  send({ type: "listBookmarks", requestId: ++lastId });
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("bookmarks.add", addBookmark),
    vscode.commands.registerCommand("bookmarks.list", listBookmarks),
  );
  connect();
}

function deactivate() {
  clearTimeout(retry);
  socket?.removeAllListeners("close").close();
}

module.exports = { activate, deactivate };
