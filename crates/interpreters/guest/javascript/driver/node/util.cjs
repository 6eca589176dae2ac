// The module `util`.
"use strict";

const { areEqual, tagOf } = require("./equality.cjs");
const { format, inspect } = require("./inspect.cjs");
const { check, complete, lazily } = require("./lacking.cjs");
const { nextTick, timers } = require("./loop.cjs");

const isBoxed = (value, tag) => typeof value === "object" && tagOf(value) === tag;
const BOXES = ["BigInt", "Boolean", "Number", "String", "Symbol"];
const TAGS = `Date RegExp Promise Map Set WeakMap WeakSet ArrayBuffer DataView SharedArrayBuffer AsyncFunction GeneratorFunction Uint8Array
  Uint8ClampedArray Uint16Array Uint32Array Int8Array Int16Array Int32Array Float32Array Float64Array BigInt64Array BigUint64Array`;

const types = {
  ...Object.fromEntries(TAGS.split(/\s+/).map((tag) => [`is${tag}`, (it) => tagOf(it) === tag])),
  ...Object.fromEntries(BOXES.map((tag) => [`is${tag}Object`, (it) => isBoxed(it, tag)])),
  isBoxedPrimitive: (it) => BOXES.some((tag) => isBoxed(it, tag)),
  isNativeError: (it) => tagOf(it) === "Error",
  isArgumentsObject: (it) => tagOf(it) === "Arguments",
  isGeneratorObject: (it) => tagOf(it) === "Generator",
  isAnyArrayBuffer: (it) => tagOf(it).endsWith("ArrayBuffer"),
  isArrayBufferView: ArrayBuffer.isView,
  isTypedArray: (it) => ArrayBuffer.isView(it) && tagOf(it) !== "DataView",
};

function promisify(original) {
  check(typeof original === "function", "original", "function");
  if (original === timers.setTimeout || original === timers.setImmediate) {
    return require("./builtins.cjs").get("timers/promises")[original.name];
  }
  function promised(...values) {
    return new Promise((resolve, reject) => original.call(this, ...values, (error, value) => (error ? reject(error) : resolve(value))));
  }
  return original[promisify.custom] ?? promised;
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function callbackify(original) {
  return function (...values) {
    const callback = values.pop().bind(this);
    original.apply(this, values).then((value) => nextTick(callback, null, value), (error) => nextTick(callback, error));
  };
}

function inherits(kind, base) {
  check(kind && base?.prototype, "superCtor", "function");
  Object.defineProperty(kind, "super_", { value: base, writable: true, configurable: true });
  Object.setPrototypeOf(kind.prototype, base.prototype);
}

const debuglog = () => Object.assign(() => {}, { enabled: false });

Object.assign(exports, { format, inspect, promisify, callbackify, inherits, debuglog, debug: debuglog, deprecate: (it) => it });
Object.assign(exports, { isDeepStrictEqual: (a, b) => areEqual(a, b, true), toUSVString: (it) => `${it}`.toWellFormed() });
Object.assign(exports, { isArray: Array.isArray, isDate: types.isDate, isRegExp: types.isRegExp, _extend: Object.assign });
for (const type of ["Boolean", "Number", "String", "Symbol", "Undefined", "Function"]) exports[`is${type}`] = (it) => typeof it === type.toLowerCase();
for (const name of ["TextEncoder", "TextDecoder"]) lazily(exports, name, () => globalThis[name]);
exports.types = complete(types, "util.types.", "isExternal isMapIterator isSetIterator isProxy isModuleNamespaceObject isKeyObject isCryptoKey");
complete(
  exports,
  "util.",
  `styleText formatWithOptions getSystemErrorMap getSystemErrorName isBuffer isNull isNullOrUndefined isObject isError isPrimitive log
   stripVTControlCharacters aborted parseEnv parseArgs MIMEType MIMEParams`,
);
