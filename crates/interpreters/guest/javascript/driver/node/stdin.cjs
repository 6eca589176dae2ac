// `process.stdin`. All of the input comes as one chunk.
"use strict";

const EventEmitter = require("./events.cjs");
const { complete } = require("./lacking.cjs");
const { timers } = require("./loop.cjs");

let [encoding, hasStarted, isFlowing, pending] = [undefined, false, false, null];

function take() {
  const bytes = require("./fs.cjs").readFileSync(0);
  return !bytes.length ? null : encoding ? bytes.toString(encoding) : bytes;
}

function start() {
  if (hasStarted) return;
  hasStarted = true;
  timers.setImmediate(() => {
    pending = take();
    stdin.emit("readable");
    if (isFlowing) stdin.read();
    if (pending === null) timers.setImmediate(() => ["end", "close"].forEach((name) => stdin.emit(name)));
  });
}

const stdin = Object.assign(new EventEmitter(), {
  fd: 0,
  readable: true,
  setEncoding(name) {
    encoding = name || "utf8";
    return stdin;
  },
  resume() {
    isFlowing = true;
    start();
    return stdin;
  },
  read(size) {
    if (size !== undefined) require("./lacking.cjs").lack("`stdin.read` with a size");
    const chunk = pending;
    pending = null;
    if (chunk !== null) stdin.emit("data", chunk);
    return chunk;
  },
  async *[Symbol.asyncIterator]() {
    const chunk = take();
    if (chunk !== null) yield chunk;
  },
});

stdin.on("newListener", (name) => (name === "data" ? stdin.resume() : name === "readable" && start()));
module.exports = complete(stdin, "stdin.", "pipe unpipe pause destroy unshift ref unref", false);
