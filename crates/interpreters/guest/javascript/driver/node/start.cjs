// The part of Node that scripts get in the engine. This file sets it up, and runs the script that is named after it.
// Each file of this folder also sees `host`, which c/host.c fills.
"use strict";

const folder = host.words[0].replace(/[^/]*$/, "");
const loaded = new Map();

function requireOwn(name) {
  if (!loaded.has(name)) {
    const [module, file, traces] = [{ exports: {} }, folder + name.slice(2), host.api.trace(false)];
    loaded.set(name, module);
    const source = `(function (exports, require, module, host) {${host.std.loadFile(file)}\n})`;
    host.evaluate(source, `node:${name.slice(2, -4)}`)(module.exports, requireOwn, module, host);
    host.api.trace(traces);
  }
  return loaded.get(name).exports;
}

// Before the script stands each link under `node_modules` with its target, since the engine's files have no links.
host.links = new Map();
host.words.shift();
while (host.words[0] === "--link") host.links.set(...host.words.splice(0, 3).slice(1));
host.driverFolder = folder.replace(/[^/]*\/$/, "");

requireOwn("./globals.cjs");
requireOwn("./loop.cjs").run(() => requireOwn("./module.cjs").runMain(host.words[0]));
