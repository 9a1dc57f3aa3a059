// Starts an extension under bubblewrap, where it sees the system's programs and its own folder.
"use strict";

const { spawn } = require("node:child_process");
const path = require("node:path");

const NODE_HOST = path.join(__dirname, "../../../conformance/plugwire/adapters/roo");
const SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];
const NAME_SERVICE = ["/etc/hosts", "/etc/resolv.conf", "/etc/ssl/certs"];
const ISOLATION = "--unshare-all --new-session --die-with-parent --cap-drop ALL".split(" ");

/** @param {string[]} paths */
const readable = (...paths) => paths.flatMap((each) => ["--ro-bind-try", each, each]);

/**
 * @param {string} folder The extension's.
 * @param {string[] | undefined} command Without one it is the Node extension host.
 * @param {string[]} granted
 * @param {string} root The workspace.
 */
function spawnConfined(folder, command, granted, root) {
  const runtimes = [process.execPath, NODE_HOST, process.env.PLUGWIRE_RUNTIME ?? "/usr"];
  const words = [
    ...[...ISOLATION, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    ...(granted.includes("network") ? ["--share-net", ...readable(...NAME_SERVICE)] : []),
    ...(granted.includes("workspace:read") ? readable(root) : []),
    ...(granted.includes("workspace:write") ? ["--bind", root, root] : []),
    ...readable(...SYSTEM, ...runtimes, folder),
    ...["--chdir", folder, "--", ...(command ?? [process.execPath, `${NODE_HOST}/main.cjs`])],
  ];
  return spawn("bwrap", words, {
    env: { PATH: process.env.PATH },
    stdio: ["pipe", "pipe", "inherit"],
  });
}

module.exports = { spawnConfined };
