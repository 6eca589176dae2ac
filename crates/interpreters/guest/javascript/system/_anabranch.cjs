// What the engine's module `_anabranch` does, for one recorded test on Node. It is loaded before the driver.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { pathToFileURL } = require("node:url");

// The thread of the hooks loads this file too.
if (!require("node:worker_threads").isMainThread) return;

const MISFIT = 125;
const { reallyExit } = process;
const [driver, file] = [process.argv[1], process.argv.splice(2, 1)[0]];
const paths = { _anabranch: __filename, anabranch: driver.replace("anabranch_driver", "anabranch") };

function refuse(message) {
  fs.writeSync(2, `\nanabranch: ${message.split("\n").at(-1)}\n`);
  reallyExit(MISFIT);
}

const make = () => (inputs.length ? inputs.shift()() : refuse("the script makes more inputs than the test has"));
// What the literals of a test refer to.
const script = { bytes: (list) => Buffer.from(Uint8Array.from(list).buffer), callback: make };
// The test's inputs that are still to be made, each as a function.
const inputs = new Function("script", `return ${fs.readFileSync(file, "utf8")}`)(script);

const resolve = Module._resolveFilename;
Module._resolveFilename = (name, ...rest) => (Object.hasOwn(paths, name) ? paths[name] : resolve.call(Module, name, ...rest));
const hook = `export const resolve = (name, context, next) => next(name === "anabranch" ? ${JSON.stringify(pathToFileURL(paths.anabranch))} : name, context)`;
Module.register?.(`data:text/javascript,${encodeURIComponent(hook)}`);

const ignore = () => {};
const same = (value) => value;

module.exports = {
  ...{ trace: ignore, mark: ignore, conclude: ignore, announce: ignore, leaveOut: ignore, lastThrow: ignore, state: {} },
  ...{ make, refuse, concretize: same, upperBound: same, isSymbolic: () => false },
  assume: (condition) => void (condition || refuse("an assumption is false")),
  result: (outcome) => fs.writeSync(2, `\nanabranch-outcome: ${outcome}\n`),
  recordedArguments(length, find) {
    script.find = find;
    return Array.from({ length }, make);
  },
};
