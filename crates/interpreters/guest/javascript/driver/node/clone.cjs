// `structuredClone`, for plain data.
"use strict";

const { lack } = require("./lacking.cjs");

function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") lack("`structuredClone` of what cannot be cloned");
  if (Object(value) !== value) return value;
  if (copies.has(value)) return copies.get(value);
  const [kind, inner] = [Object.prototype.toString.call(value).slice(8, -1), (it) => clone(it, copies)];
  const keep = (copy) => copies.set(value, copy).get(value);
  if (kind === "Date" || kind === "RegExp") return keep(new globalThis[kind](value));
  if (kind === "ArrayBuffer") return keep(value.slice(0));
  if (ArrayBuffer.isView(value)) return keep(new globalThis[kind](inner(value.buffer), value.byteOffset, value.length ?? value.byteLength));
  if (kind === "Map") return [...value].reduce((copy, pair) => copy.set(...pair.map(inner)), keep(new Map()));
  if (kind === "Set") return [...value].reduce((copy, it) => copy.add(inner(it)), keep(new Set()));
  if (kind !== "Array" && kind !== "Object") lack(`\`structuredClone\` of a ${kind}`);
  const add = (copy, key) => Object.defineProperty(copy, key, { value: inner(value[key]), writable: true, enumerable: true, configurable: true });
  return Object.keys(value).reduce(add, keep(kind === "Array" ? new Array(value.length) : {}));
}

exports.structuredClone = (value) => clone(value, new Map());
