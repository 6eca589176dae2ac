// Node's modules by their names.
"use strict";

const { complete, standIn } = require("./lacking.cjs");
const { timers } = require("./loop.cjs");

const OWN = "assert buffer events fs module path process querystring readline url util".split(" ");
const LACKING = `async_hooks child_process cluster constants crypto dgram diagnostics_channel dns dns/promises domain http http2 https
  inspector inspector/promises net path/win32 punycode readline/promises repl stream stream/consumers stream/promises stream/web sys
  tls trace_events v8 vm wasi worker_threads zlib`.split(/\s+/);

const OTHERS = {
  "assert/strict": () => get("assert").strict,
  console: () => console,
  "fs/promises": () => get("fs").promises,
  os: () =>
    complete(
      { EOL: "\n", devNull: "/dev/null", platform: () => "linux", type: () => "Linux", arch: () => "x64", endianness: () => "LE" },
      "os.",
      "availableParallelism cpus freemem homedir hostname loadavg networkInterfaces release tmpdir totalmem userInfo uptime version machine constants",
    ),
  "path/posix": () => get("path"),
  perf_hooks: () => complete({ performance }, "perf_hooks.", "PerformanceObserver createHistogram monitorEventLoopDelay constants"),
  string_decoder: () => ({ StringDecoder: require("./encoding.cjs").StringDecoder }),
  timers: () => ({ ...timers, promises: get("timers/promises") }),
  "timers/promises": () => {
    const setTimeout = (delay, value) => new Promise((resolve) => timers.setTimeout(resolve, delay, value));
    const setImmediate = (value) => new Promise((resolve) => timers.setImmediate(resolve, value));
    return complete({ setTimeout, setImmediate }, "timers.promises.", "setInterval scheduler");
  },
  tty: () => complete({ isatty: () => false }, "tty.", "ReadStream WriteStream"),
  "util/types": () => get("util").types,
};

const made = new Map();
const names = [...OWN, ...Object.keys(OTHERS), ...LACKING];
const isLacking = (name) => !OWN.includes(name) && !Object.hasOwn(OTHERS, name);

function get(name) {
  if (!made.has(name)) made.set(name, isLacking(name) ? standIn(name, true) : OTHERS[name]?.() ?? require(`./${name}.cjs`));
  return made.get(name);
}

module.exports = { names, isLacking, get };
