// The event loop: ticks, promises' jobs, timers and immediates, in Node's order.
"use strict";

const { check } = require("./lacking.cjs");

const ticks = [];
const rejections = new Map();
let [timeouts, immediates, clock, lastId] = [[], [], 0, 0];

class Timeout {
  #id = ++lastId;
  #keepsAlive = true;

  constructor(callback, delay, values, repeats) {
    check(typeof callback === "function", "callback", "function");
    delay *= 1;
    Object.assign(this, { _run: () => callback.apply(this, values), _repeats: repeats });
    this._delay = delay >= 1 && delay < 2 ** 31 ? Math.trunc(delay) : 1;
  }

  refresh() {
    this.close()._due = clock + this._delay;
    timeouts.splice(timeouts.findLastIndex((it) => it._due <= this._due) + 1, 0, this);
    return this;
  }

  close() {
    [timeouts, immediates] = [timeouts, immediates].map((all) => all.filter((it) => it !== this));
    return this;
  }

  ref() {
    this.#keepsAlive = true;
    return this;
  }

  unref() {
    this.#keepsAlive = false;
    return this;
  }

  hasRef() {
    return this.#keepsAlive;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

const clear = (timer) => void [...timeouts, ...immediates].find((it) => it === timer || +it === timer)?.close();

exports.timers = {
  setTimeout: (callback, delay, ...values) => new Timeout(callback, delay, values, false).refresh(),
  setInterval: (callback, delay, ...values) => new Timeout(callback, delay, values, true).refresh(),
  setImmediate: (callback, ...values) => immediates[immediates.push(new Timeout(callback, 0, values, false)) - 1],
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

exports.now = () => host.os.now();

exports.nextTick = (callback, ...values) => {
  check(typeof callback === "function", "callback", "function");
  ticks.push(() => callback(...values));
};

exports.queueMicrotask = (callback) => {
  check(typeof callback === "function", "callback", "function");
  Promise.resolve().then(() => guarded(callback));
};

exports.rejected = (promise, reason, isHandled) => (isHandled ? rejections.delete(promise) : rejections.set(promise, reason));

function fail(error, origin = "uncaughtException") {
  const process = require("./process.cjs");
  process.emit("uncaughtExceptionMonitor", error, origin);
  if (process.listenerCount("uncaughtException")) return process.emit("uncaughtException", error, origin);
  process.stderr.write(`Uncaught ${require("./inspect.cjs").inspect(error)}\n`);
  process.exit(1);
}

function guarded(callback) {
  try {
    callback();
  } catch (error) {
    fail(error);
  }
}

// Runs a callback, and then all that it has queued for before the next one.
function step(callback) {
  guarded(callback);
  do {
    while (ticks.length) guarded(ticks.shift());
    while (host.runJob());
    if (rejections.size && !ticks.length) {
      const [[promise, reason]] = rejections;
      rejections.delete(promise);
      ticks.push(() => require("./process.cjs").emit("unhandledRejection", reason, promise) || fail(reason, "unhandledRejection"));
    }
  } while (ticks.length);
}

const isAlive = () => timeouts.some((it) => it.hasRef()) || immediates.some((it) => it.hasRef());

function turn() {
  if (!immediates.length) {
    const wait = timeouts[0]._due - clock;
    host.os.sleep(host.api.isSymbolic(wait) ? 1 : wait);
    clock += wait;
  }
  while (timeouts.length && timeouts[0]._due <= clock) {
    const timer = timeouts.shift();
    if (timer._repeats) timer.refresh();
    step(timer._run);
  }
  for (const immediate of [...immediates]) {
    if (immediates.includes(immediate)) step(immediate.close()._run);
  }
}

exports.fail = fail;

exports.run = (main) => {
  const process = require("./process.cjs");
  step(main);
  do {
    while (isAlive()) turn();
    step(() => process.emit("beforeExit", process.exitCode ?? 0));
  } while (isAlive());
  host.runOwnLoop();
  step(() => process.exit());
};
