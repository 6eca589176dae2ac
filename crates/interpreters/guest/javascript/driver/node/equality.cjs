// Deep equality, strict and loose, by the rules in the documentation of `assert`.
"use strict";

const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1);
const isObject = (value) => typeof value === "object" && value !== null;
const BOXED = ["Number", "String", "Boolean", "BigInt", "Symbol", "Date"];

function keysOf(value, isStrict) {
  const symbols = isStrict ? Object.getOwnPropertySymbols(value) : [];
  return [...Object.keys(value), ...symbols.filter((it) => Object.prototype.propertyIsEnumerable.call(value, it))];
}

// Whether each of some elements has one of its own among the others.
function arePaired(elements, others, areSame) {
  const takeMatch = (element) => {
    const at = others.findIndex((it) => areSame(element, it));
    return at >= 0 && others.splice(at, 1);
  };
  return elements.length === others.length && elements.every(takeMatch);
}

function haveSameInside(a, b, areSame) {
  const tag = tagOf(a);
  if (BOXED.includes(tag)) return Object.is(a.valueOf(), b.valueOf());
  if (tag === "Array") return a.length === b.length;
  if (tag === "RegExp") return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
  if (tag === "Error") return a.message === b.message && a.name === b.name && areSame(a.cause, b.cause) && areSame(a.errors, b.errors);
  if (tag === "URL") return a.href === b.href;
  if (tag.endsWith("ArrayBuffer")) return areSame(new Uint8Array(a), new Uint8Array(b));
  if (tag === "DataView") return areSame(...[a, b].map((it) => new Uint8Array(it.buffer, it.byteOffset, it.byteLength)));
  return tag === "Map" || tag === "Set" ? arePaired([...a], [...b], areSame) : true;
}

function areEqual(a, b, isStrict, open = []) {
  if (!isObject(a) || !isObject(b)) return Object.is(a, b) || (!isStrict && !isObject(a) && !isObject(b) && a == b);
  if (a === b || open.some((pair) => pair[0] === a && pair[1] === b)) return true;
  if (tagOf(a) !== tagOf(b) || (isStrict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
  const areSame = (x, y) => areEqual(x, y, isStrict, [...open, [a, b]]);
  const [keys, others] = [keysOf(a, isStrict), keysOf(b, isStrict)];
  return keys.length === others.length && haveSameInside(a, b, areSame) && keys.every((key) => others.includes(key) && areSame(a[key], b[key]));
}

module.exports = { areEqual, tagOf };
