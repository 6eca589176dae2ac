// Symbolic values for a test that is written in JavaScript. On Node they come from a recorded test.
"use strict";

const api = require("_anabranch");

const { assume, isSymbolic, upperBound } = api;

// Any safe integer from `low` to `high`.
function symbolicInt(name, low = -Infinity, high = Infinity) {
  const value = api.make("int", `int:${name}`, 0);
  assume((low <= value) & (value <= high));
  return value;
}

function concretize(value) {
  if (typeof value !== "string") return ArrayBuffer.isView(value) ? value.map(api.concretize) : api.concretize(value);
  return value.replace(/[^]/g, (it) => String.fromCharCode(api.concretize(it.charCodeAt(0))));
}

const symbolicBool = (name) => api.make("bool", `bool:${name}`, 0);
const symbolicFloat = (name) => api.make("float", `float:${name}`, 0);
const symbolicBytes = (name, most) => Buffer.from(new Uint8Array(api.make("bytes", `bytes:${name}`, most)).buffer);
const symbolicStr = (name, most) => api.make("str", `str:${name}`, most);
const symbolicUnicode = (name, most) => api.make("unicode", `unicode:${name}`, most);

// Node finds the names for `import` in this very form. Each function also has the name that it has in the other languages.
module.exports = {
  assume,
  concretize,
  isSymbolic,
  upperBound,
  symbolicInt,
  symbolicBool,
  symbolicFloat,
  symbolicBytes,
  symbolicStr,
  symbolicUnicode,
  is_symbolic: isSymbolic,
  upper_bound: upperBound,
  symbolic_int: symbolicInt,
  symbolic_bool: symbolicBool,
  symbolic_float: symbolicFloat,
  symbolic_bytes: symbolicBytes,
  symbolic_str: symbolicStr,
  symbolic_unicode: symbolicUnicode,
};
