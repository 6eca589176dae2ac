// The object `console`.
"use strict";

const { format, inspect } = require("./inspect.cjs");
const { complete } = require("./lacking.cjs");

let indent = "";

function printer(stream) {
  return (...values) => {
    const text = format(...values);
    process[stream].write(`${indent ? indent + text.replaceAll("\n", `\n${indent}`) : text}\n`);
  };
}

const [log, error] = [printer("stdout"), printer("stderr")];

function group(...values) {
  if (values.length) log(...values);
  indent += "  ";
}

exports.console = complete(
  {
    ...{ log, info: log, debug: log, error, warn: error, trace: error, group, groupCollapsed: group },
    groupEnd: () => void (indent = indent.slice(2)),
    dir: (value, options) => log(inspect(value, options)),
    assert: (holds, ...values) => void (holds || error("Assertion failed", ...values)),
  },
  "console.",
  "time timeEnd timeLog clear count countReset table dirxml Console",
);
