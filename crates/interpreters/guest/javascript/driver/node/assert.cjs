// The module `assert`. A generated message names the check and not the values, since spelling those would fork.
"use strict";

const { areEqual } = require("./equality.cjs");
const { check, complete } = require("./lacking.cjs");

class AssertionError extends Error {
  constructor({ message, actual, expected, operator }) {
    super(message ?? `the values fail assert.${operator}`);
    Object.defineProperty(this, "name", { value: "AssertionError", writable: true, configurable: true });
    Object.assign(this, { generatedMessage: message === undefined, code: "ERR_ASSERTION", actual, expected, operator });
  }
}

function fail(message, operator, actual, expected, fallback) {
  if (message instanceof Error) throw message;
  throw Object.assign(new AssertionError({ message: message ?? fallback, actual, expected, operator }), { generatedMessage: !message });
}

function ok(value, message) {
  if (!value) fail(message, "==", value, true, "The expression evaluated to a falsy value");
}

// Whether a thrown value is what a class, a pattern, a function or an object describes.
function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected !== "function") {
    const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
    const agrees = (a, b) => (typeof a === "string" && b instanceof RegExp && b.test(a)) || areEqual(a, b, true);
    return Object(error) === error && keys.every((key) => key in error && agrees(error[key], expected[key]));
  }
  if (expected.prototype && error instanceof expected) return true;
  return expected !== Error && !Object.prototype.isPrototypeOf.call(Error, expected) && expected.call({}, error) === true;
}

// `thrown` has the exception, if there was one.
function expectThrown(operator, thrown, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (!thrown.length) fail(message, operator, undefined, expected, "Missing expected exception.");
  if (expected && !fits(thrown[0], expected)) fail(message, operator, thrown[0], expected);
}

function expectNone(operator, thrown, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (thrown.length && expected && !fits(thrown[0], expected)) throw thrown[0];
  if (thrown.length) fail(message, operator, thrown[0], expected, "Got unwanted exception.");
}

function thrownBy(callback) {
  check(typeof callback === "function", "fn", "function");
  try {
    callback();
  } catch (error) {
    return [error];
  }
  return [];
}

const rejectionOf = async (promise) => (typeof promise === "function" ? promise() : promise).then(() => [], Array.of.bind(Array));

const COMPARISONS = {
  equal: (a, b) => a == b || Object.is(a, b),
  strictEqual: Object.is,
  deepEqual: (a, b) => areEqual(a, b, false),
  deepStrictEqual: (a, b) => areEqual(a, b, true),
};

const assert = (value, message) => ok(value, message);
for (const [name, holds] of Object.entries(COMPARISONS)) {
  const opposite = `not${name[0].toUpperCase()}${name.slice(1)}`;
  assert[name] = (a, b, message) => void (holds(a, b) || fail(message, name, a, b));
  assert[opposite] = (a, b, message) => void (holds(a, b) && fail(message, opposite, a, b));
}
Object.assign(assert, {
  AssertionError,
  ok: assert,
  fail: (message) => fail(message, "fail", undefined, undefined, "Failed"),
  ifError: (value) => void (value === null || value === undefined || fail(undefined, "ifError", value, null)),
  match: (text, pattern, message) => void ((typeof text === "string" && pattern.test(text)) || fail(message, "match", text, pattern)),
  doesNotMatch: (text, pattern, message) => void ((typeof text === "string" && !pattern.test(text)) || fail(message, "doesNotMatch", text, pattern)),
  throws: (callback, ...rest) => expectThrown("throws", thrownBy(callback), ...rest),
  doesNotThrow: (callback, ...rest) => expectNone("doesNotThrow", thrownBy(callback), ...rest),
  rejects: async (promise, ...rest) => expectThrown("rejects", await rejectionOf(promise), ...rest),
  doesNotReject: async (promise, ...rest) => expectNone("doesNotReject", await rejectionOf(promise), ...rest),
});

assert.strict = Object.assign((value, message) => ok(value, message), complete(assert, "assert.", "CallTracker"), {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
assert.strict.strict = assert.strict;
module.exports = assert;
