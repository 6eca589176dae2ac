// Calls Node's modules on seeded random input, and prints each result. The first argument is the number of rounds.
const assert = require("assert"), EventEmitter = require("events"), path = require("node:path");
const querystring = require("querystring"), util = require("util"), { StringDecoder } = require("string_decoder");

let seed = 7;
const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
const pick = (...all) => all[below(all.length)];
const text = (most, ...parts) => Array.from({ length: below(most + 1) }, () => pick(...parts)).join("");
const bytes = (most) => Buffer.from(Array.from({ length: below(most + 1) }, () => pick(0, 65, 97, 127, 128, 0xa9, 0xbf, 0xc3, 0xe2, 0xed, 0xf0, 0x9f, 255)));
const encoding = () => pick("utf8", "hex", "base64", "base64url", "latin1", "ascii", "utf16le");

function show(name, call, ...values) {
  let result;
  try {
    result = JSON.stringify(call(...values), (_, it) => (typeof it === "bigint" || Object.is(it, -0) ? `${it}!` : it));
  } catch (error) {
    result = `${error.name} ${error.code}`;
  }
  console.log(name, JSON.stringify(values), result);
}

function value(depth) {
  const some = (most) => Array.from({ length: below(most + 1) }, () => value(depth + 1));
  const leaf = () => pick(below(3), below(99999), -0, 1.5, NaN, null, undefined, true, 7n, text(4, "a", "'", '"', "\n", "é", "long word "), /a/g, new Date(0), value, bytes(3));
  if (depth > below(4)) return leaf();
  const pairs = () => some(4).map((it) => [text(2, "a", "b", "-"), it]);
  return pick(() => some(4), () => Array.from({ length: below(30) }, () => below(999)), () => Object.fromEntries(pairs()), () => new Map(pairs()), () => new Set(some(3)), () => Object.assign(new (class Point {})(), { x: leaf() }))();
}

for (let round = 0; round < (process.argv[2] ?? 12); round++) {
  const file = () => text(5, "/", "/", ".", "..", "a", "b.c");
  for (const name of ["normalize", "dirname", "basename", "extname"]) show(name, path[name], file());
  show("join", path.join, file(), file());
  show("relative", path.relative, `/${file()}`, `/${file()}`);
  show("parse", path.parse, text(4, "/", "a", "b.c", ".d"));

  const letters = () => text(6, "a", "F", "0", "=", "+", "_", " ", "é", "€", "😀");
  show("from", (it, how) => Buffer.from(it, how), text(8, "a", "F", "0", "+", "_", " ", "é"), encoding());
  show("utf8", (it) => [Buffer.from(it), Buffer.byteLength(it), [...new TextEncoder().encode(it)]], letters());
  show("toString", (it, how) => it.toString(how), bytes(7), encoding());
  show("decode", (it, fatal) => new TextDecoder("utf-8", { fatal }).decode(it), bytes(5), pick(true, false));
  show("stream", (a, b) => ((it) => it.write(a) + it.end(b))(new StringDecoder()), bytes(3), bytes(3));
  show("write", (it, at) => ((to) => [to.write(it, at), to])(Buffer.alloc(5)), letters(), below(8) - 1);
  show("search", (a, b, at) => [a.indexOf(b, at), a.lastIndexOf(b, at), Buffer.compare(a, b)], bytes(9), bytes(1), below(12) - 5);
  show("read", (it, name, at) => it[`read${name}`](at, 3), bytes(12), pick("UInt8", "Int16BE", "UInt32LE", "IntLE", "UIntBE", "BigInt64BE", "FloatLE"), below(6) - 1);
  show("store", (name, it) => ((to) => [to[`write${name}`](it, 1, 3), to])(Buffer.alloc(5)), pick("Int8", "UInt16BE", "Int32LE", "IntBE"), pick(-129, -1, 127, 256, 2 ** 31, 70000));
  show("base64", (it) => btoa(atob(it)), text(6, "a", "Q", "/", " ") + pick("", "=="));

  const address = () => pick("", "", "http://", "https:", "file://", "x://", "x:", "/") + text(6, "a", "B", "/", "/", ".", "..", ":", "@", "?", "#", "80", "1.", "[::1]", "%41", " ", "\\", "%2e");
  const parts = (url) => [url.href, url.origin, url.host, url.pathname, url.search, url.hash, [...url.searchParams]];
  show("URL", (it) => parts(new URL(it)), address());
  show("relative URL", (it, base) => parts(new URL(it, base)), address(), pick("http://u:p@h:1/a/b?q#f", "file:///a/b", "x://h/a"));
  show("set", (name, it) => Object.assign(new URL("http://h/a?q#f"), { [name]: it }).href, pick("hash", "search", "pathname", "port", "username"), address());
  const query = () => text(7, "a", "b", "=", "&", "+", "%41", "%", "é", "~*");
  show("params", (it) => ((all) => [all.get("a"), all.set("b", it), all.sort(), `${all}`])(new URLSearchParams(it)), query());
  show("querystring", (it) => [querystring.parse(it), querystring.stringify({ a: [it, 1] })], query());

  for (let count = 0; count < 4; count++) show("JSON", JSON.parse, text(5, "[", "]", '{"a":', "}", ",", "1", "0", "-", ".", "e", '"', "\\", "\\u0041", "x", "'", "null", " "));
  const [start, a, b] = [seed, value(0), value(2)];
  console.log(a, b, util.format("%s|%d|%i%%", text(2, "a"), pick(1.5, "x"), 2.5, null));
  seed = start;
  show("equal", () => [util.isDeepStrictEqual(b, value(0)), util.isDeepStrictEqual([b], [value(2)])]);
  show("assert", (name, x, y) => assert[name](x, y), pick("equal", "notStrictEqual", "deepEqual", "deepStrictEqual", "ok"), pick(0, "0", [1], { a: 1 }), pick(0, ["1"], { a: 1 }));
}

const emitter = new EventEmitter().once("a", (it) => console.log("once", it)).prependListener("a", () => console.log("first"));
console.log(emitter.emit("a", 1), emitter.emit("a", 2), emitter.emit("b"), emitter.listenerCount("a"), structuredClone({ a: [new Map([[1, 2]])] }));
show("error", () => emitter.emit("error", 1));
show("throws", () => assert.throws(() => null.a, TypeError));
show("throws", () => assert.throws(() => {}));
show("depth", function deep() { return deep() + 1; });
process.exitCode = 3;
