// The object `process`.
"use strict";

const EventEmitter = require("./events.cjs");
const { complete, lazily } = require("./lacking.cjs");
const { nextTick, now } = require("./loop.cjs");

function output(fd, file) {
  const stream = Object.assign(new EventEmitter(), { fd, writable: true });
  stream.write = (data, ...rest) => {
    if (typeof data === "string" && typeof rest[0] !== "string") {
      file.puts(data.toWellFormed());
    } else {
      const bytes = require("./buffer.cjs").Buffer.from(data, rest[0]);
      file.write(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    file.flush();
    if (typeof rest.at(-1) === "function") nextTick(rest.at(-1));
    return true;
  };
  return complete(stream, "a stream's ", "end cork uncork destroy setDefaultEncoding", false);
}

function hrtime(before = [0, 0]) {
  const nanoseconds = Math.round(now() * 1e6) - before[0] * 1e9 - before[1];
  return [Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}

const process = Object.assign(new EventEmitter(), {
  [Symbol.toStringTag]: "process",
  argv: ["node", ...host.words],
  argv0: "node",
  execArgv: [],
  env: host.std.getenviron(),
  platform: "linux",
  arch: "x64",
  title: "node",
  version: "v20.19.0",
  versions: { node: "20.19.0" },
  release: { name: "node" },
  exitCode: undefined,
  stdout: output(1, host.std.out),
  stderr: output(2, host.std.err),
  nextTick,
  hrtime: Object.assign(hrtime, { bigint: () => BigInt(Math.round(now() * 1e6)) }),
  uptime: () => now() / 1000,
  cwd: () => host.os.getcwd()[0],
  emitWarning() {},
  getBuiltinModule: (name) => require("./builtins.cjs").get(name.replace(/^node:/, "")),
  reallyExit: (code) => host.exit(code | 0),
  exit(code = process.exitCode) {
    process.exitCode = code;
    if (!process._exiting) {
      process._exiting = true;
      process.emit("exit", code ?? 0);
    }
    process.reallyExit(process.exitCode ?? 0);
  },
});

lazily(process, "stdin", () => require("./stdin.cjs"));
module.exports = complete(
  process,
  "process.",
  `binding config dlopen loadEnvFile cpuUsage resourceUsage memoryUsage kill openStdin getuid geteuid getgid getegid getgroups
   features setUncaughtExceptionCaptureCallback abort umask chdir setgid setuid pid ppid execPath report`,
);
