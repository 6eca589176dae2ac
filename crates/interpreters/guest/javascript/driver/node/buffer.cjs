// The module `buffer`. Each buffer has memory of its own, where Node puts small ones into a pool.
"use strict";

const { codec, nameOf, decodeUtf8 } = require("./codecs.cjs");
const { check, coded, complete } = require("./lacking.cjs");

const LONGEST = 2 ** 32;
const subarray = Uint8Array.prototype.subarray;

function Buffer(value, ...rest) {
  return typeof value === "number" ? Buffer.alloc(value) : Buffer.from(value, ...rest);
}

const make = (...values) => Reflect.construct(Uint8Array, values, Buffer);
const isMemory = (value) => value instanceof ArrayBuffer || value instanceof SharedArrayBuffer;
const outOfRange = (name) => coded(RangeError, "ERR_OUT_OF_RANGE", `The value of "${name}" is out of range.`);
const outOfBounds = () => coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");

function bytes(value, name) {
  check(value instanceof Uint8Array, name, "Buffer or Uint8Array");
  return value;
}

function within(value, name, least, most) {
  check(typeof value === "number", name, "number");
  if (!Number.isInteger(value) || value < least || value > most) throw outOfRange(name);
  return value;
}

function compare(a, b) {
  for (let at = 0; at < a.length && at < b.length; at++) if (a[at] !== b[at]) return a[at] < b[at] ? -1 : 1;
  return Math.sign(a.length - b.length);
}

Object.setPrototypeOf(Buffer, Uint8Array);
Object.setPrototypeOf(Buffer.prototype, Uint8Array.prototype);
Object.assign(Buffer, {
  poolSize: 8192,
  from(value, first, length) {
    if (typeof value === "string") return make(codec((typeof first === "string" && first) || undefined).encode(value));
    if (isMemory(value)) {
      const start = +first || 0;
      if (start > value.byteLength || length > value.byteLength - start) throw outOfBounds();
      return make(value, start, length === undefined ? undefined : Math.max(+length || 0, 0));
    }
    const plain = value?.valueOf?.();
    if (plain !== value && (typeof plain === "string" || Object(plain) === plain)) return Buffer.from(plain, first, length);
    const list = value?.type === "Buffer" && Array.isArray(value.data) ? value.data : value;
    check(list && typeof list === "object" && (list.length !== undefined || isMemory(list.buffer)), "first", "string, Buffer or Array");
    return make(typeof list.length === "number" ? list : 0);
  },
  of: (...values) => make(values),
  alloc(size, fill, encoding) {
    check(typeof size === "number", "size", "number");
    if (!(size >= 0 && size <= LONGEST)) throw outOfRange("size");
    return fill === undefined || !size ? make(size) : make(size).fill(fill, 0, Math.trunc(size), encoding);
  },
  allocUnsafe: (size) => Buffer.alloc(size),
  allocUnsafeSlow: (size) => Buffer.alloc(size),
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (name) => typeof name === "string" && nameOf(name) !== undefined,
  compare: (a, b) => compare(bytes(a, "buf1"), bytes(b, "buf2")),
  byteLength(value, encoding) {
    check(typeof value === "string" || ArrayBuffer.isView(value) || isMemory(value), "string", "string or Buffer");
    if (typeof value !== "string") return value.byteLength;
    if (nameOf(encoding)?.startsWith("base64")) return (value.replace(value.length > 2 ? /==?$/ : /=$/, "").length * 3) >>> 2;
    return nameOf(encoding) === "hex" ? value.length >>> 1 : codec(nameOf(encoding)).encode(value).length;
  },
  concat(list, length) {
    check(Array.isArray(list), "list", "Array");
    const total = list.reduce((sum, it) => sum + bytes(it, "list[0]").length, 0);
    const all = make(length === undefined || !list.length ? total : within(length, "length", 0, LONGEST));
    list.reduce((at, it) => at + Buffer.prototype.copy.call(it, all, at), 0);
    return all;
  },
});

function search(buffer, value, start, encoding, step) {
  if (typeof start === "string") [start, encoding] = [undefined, start];
  const wanted = typeof value === "number" ? [value & 255] : typeof value === "string" ? codec(encoding).encode(value) : bytes(value, "value");
  const last = buffer.length - wanted.length;
  start = Number.isNaN(+start) ? (step > 0 ? 0 : buffer.length) : Math.trunc(start) + (start <= -1 ? buffer.length : 0);
  if (!wanted.length) return Math.min(Math.max(start, 0), buffer.length);
  for (let at = step > 0 ? Math.max(start, 0) : Math.min(start, last); at >= 0 && at <= last; at += step) {
    if (wanted.every((byte, offset) => buffer[at + offset] === byte)) return at;
  }
  return -1;
}

function swap(buffer, size) {
  if (buffer.length % size) throw coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${8 * size}-bits`);
  for (let at = 0; at < buffer.length; at += size) buffer.subarray(at, at + size).reverse();
  return buffer;
}

Object.assign(Buffer.prototype, {
  toString(encoding, start = 0, end = this.length) {
    const part = this.subarray(Math.max(start, 0), Math.max(end, 0));
    return part.length ? codec(encoding).decode(part) : "";
  },
  toJSON() {
    return { type: "Buffer", data: [...this] };
  },
  slice(start, end) {
    return subarray.call(this, start, end);
  },
  equals(other) {
    return compare(this, bytes(other, "otherBuffer")) === 0;
  },
  compare(other, start = 0, end = bytes(other, "target").length, ownStart = 0, ownEnd = this.length) {
    const part = (of, from, to) => subarray.call(of, within(from, "start", 0, LONGEST), within(to, "end", 0, of.length));
    return compare(part(this, ownStart, ownEnd), part(other, start, end));
  },
  copy(target, at = 0, start = 0, end = this.length) {
    if (at < 0 || start < 0 || start > this.length || end < 0) throw outOfRange("start");
    const part = subarray.call(this, start, end).subarray(0, Math.max(bytes(target, "target").length - at, 0));
    if (part.length) target.set(part, at);
    return part.length;
  },
  write(text, ...rest) {
    check(typeof text === "string", "argument", "string");
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [start = 0, length = this.length] = rest;
    const all = codec(encoding).encode(text);
    let count = Math.min(all.length, this.length - within(start, "offset", 0, this.length), within(length, "length", 0, this.length));
    // No part of a letter is written.
    while (codec(encoding) === codec() && (all[count] & 0xc0) === 0x80) count--;
    if (nameOf(encoding) === "utf16le") count &= ~1;
    this.set(all.slice(0, count), start);
    return count;
  },
  fill(value, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [start = 0, end = this.length] = rest;
    const pattern = value instanceof Uint8Array ? value : typeof value === "string" && value ? codec(encoding).encode(value) : [+value];
    within(end, "end", 0, this.length);
    if (within(start, "offset", 0, LONGEST) < end && !pattern.length) throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "The argument 'value' is invalid");
    for (let at = start; at < end; at++) this[at] = pattern[(at - start) % pattern.length];
    return this;
  },
  indexOf(value, start, encoding) {
    return search(this, value, start, encoding, 1);
  },
  lastIndexOf(value, start, encoding) {
    return search(this, value, start, encoding, -1);
  },
  includes(value, start, encoding) {
    return search(this, value, start, encoding, 1) >= 0;
  },
});
for (const size of [2, 4, 8]) {
  Buffer.prototype[`swap${8 * size}`] = function () {
    return swap(this, size);
  };
}

function viewAt(buffer, offset, size) {
  check(typeof offset === "number", "offset", "number");
  if (buffer.length < size && Number.isInteger(offset)) throw outOfBounds();
  return new DataView(buffer.buffer, buffer.byteOffset + within(offset, "offset", 0, buffer.length - size), size);
}

// Defines `readNAME` and `writeNAME`. `sizeOf` gets the argument after the offset.
function defineAccess(name, sizeOf, read, write) {
  for (const spelling of new Set([name, name.replace("UInt", "Uint")])) {
    Buffer.prototype[`read${spelling}`] = function (offset = 0, length = undefined) {
      return read(viewAt(this, offset, sizeOf(length)));
    };
    Buffer.prototype[`write${spelling}`] = function (value, offset = 0, length = undefined) {
      const [bits, isSigned] = [8 * sizeOf(length), !name.includes("UInt")];
      const [least, bound] = isSigned ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
      if (name.includes("Int") && (value < least || (bits < 64 ? value > bound - 1 : value >= bound))) throw outOfRange("value");
      write(viewAt(this, offset, bits / 8), value);
      return offset + bits / 8;
    };
  }
}

for (const [order, isLittle] of [["LE", true], ["BE", false]]) {
  const KINDS = { Int8: 1, UInt8: 1, Int16: 2, UInt16: 2, Int32: 4, UInt32: 4, BigInt64: 8, BigUInt64: 8, Float: 4, Double: 8 };
  for (const [name, size] of Object.entries(KINDS)) {
    const kind = name.includes("Int") ? name.replace("UInt", "Uint") : `Float${8 * size}`;
    const [read, write] = [(view) => view[`get${kind}`](0, isLittle), (view, value) => view[`set${kind}`](0, value, isLittle)];
    defineAccess(size > 1 ? name + order : name, () => size, read, write);
  }
  // The places of the bytes, from the highest.
  const places = ({ byteLength }) => Array.from({ length: byteLength }, (_, at) => (isLittle ? byteLength - 1 - at : at));
  for (const name of ["Int", "UInt"]) {
    const read = (view) => places(view).reduce((high, at, index) => high * 256 + (index || name === "UInt" ? view.getUint8(at) : view.getInt8(at)), 0);
    const write = (view, value) => places(view).reduceRight((rest, at) => (view.setUint8(at, rest), Math.floor(rest / 256)), Math.trunc(value));
    defineAccess(name + order, (length) => within(length, "byteLength", 1, 6), read, write);
  }
}

const invalid = () => Object.assign(new (class DOMException extends Error {})("Invalid character"), { name: "InvalidCharacterError", code: 5 });

function btoa(text) {
  if (/[^\0-\xff]/.test(text)) throw invalid();
  return Buffer.from(`${text}`, "latin1").toString("base64");
}

function atob(text) {
  const digits = `${text}`.replace(/[\t\n\f\r ]/g, "");
  const bare = digits.length % 4 ? digits : digits.replace(/==?$/, "");
  if (bare.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(bare)) throw invalid();
  return Buffer.from(bare, "base64").toString("latin1");
}

complete(Buffer, "Buffer.", "copyBytesFrom", false);
complete(Buffer.prototype, "Buffer.", "ascii base64 latin1 hex ucs2 utf8".replace(/\w+/g, "$&Slice $&Write") + " inspect", false);
const constants = { MAX_LENGTH: LONGEST, MAX_STRING_LENGTH: 2 ** 29 - 24 };
Object.assign(exports, { Buffer, SlowBuffer: Buffer.allocUnsafeSlow, atob, btoa, constants, kMaxLength: LONGEST, INSPECT_MAX_BYTES: 50 });
Object.assign(exports, { isUtf8: (it) => !decodeUtf8(Buffer.from(it), false)[1], isAscii: (it) => Buffer.from(it).every((byte) => byte < 128) });
complete(exports, "buffer.", "transcode kStringMaxLength Blob File resolveObjectURL");
