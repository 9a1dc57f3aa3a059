#!/usr/bin/env node
// The wrapper: joins a terminal to the parrot whose port is in PARROT_PORT.
"use strict";

const parrot = require("node:net").connect(Number(process.env.PARROT_PORT), "127.0.0.1");
process.stdin.pipe(parrot).pipe(process.stdout);
parrot.on("close", () => process.exit(0));
