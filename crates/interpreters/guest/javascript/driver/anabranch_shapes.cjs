// The shapes of arguments. Each makes its values as the nodes that `drivers/src/nodes.rs` describes.
// A name starts with how the value is passed: `(` as an argument, or else `:`.
"use strict";

const api = require("_anabranch");

// The bound of a text that has no other, of one beyond ASCII, and of an element of a container while only simple values are tried.
const [LETTERS, WIDE_LETTERS, FEW_LETTERS] = [8, 3, 2];

// The user's input is wrong.
class Refusal extends Error {}

const mark = (tag, name = "", of = "") => api.mark(`\x1f${tag}${name}\x1f${of}`);
const choose = (count) => (count > 1 ? api.make("choice", "\x1f?", count) : 0);
const widens = () => api.make("widening", "\x1f?", 0);
const define = (object, [key, value]) => Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });

function composite(tag, name, of, makeParts) {
  mark(tag, name, of);
  const parts = makeParts();
  mark(")");
  return parts;
}

function scalar(kind, most = 0) {
  const wrap = kind === "bytes" ? Buffer.from : (it) => it;
  return { make: (name) => wrap(api.make(kind, kind + name, most)), describe: () => (/str|bytes|unicode/.test(kind) ? `${kind}:${most}` : kind) };
}

// What a declared type stands for has wide values too, which are tried after the simple ones.
const number = {
  make: (name) => (widens() ? scalar("float").make(name) : api.make("int32", `\x1fi${name}`, 0)),
  describe: (isWide) => (isWide ? "float" : "int of 32 bits"),
};

function string(isShort) {
  const [simple, long, wide] = [scalar("str", isShort ? FEW_LETTERS : LETTERS), scalar("str", LETTERS), scalar("unicode", WIDE_LETTERS)];
  return {
    make: (name) => (!widens() ? simple : isShort && choose(2) ? long : wide).make(name),
    describe: (isWide) => (isWide ? `${long.describe()}|${wide.describe()}` : simple.describe()),
  };
}

function constant(value) {
  const text = typeof value === "string" ? JSON.stringify(value) : String(value);
  return { make: (name) => (mark(value === null ? "0" : "=", name, text), value), describe: () => (value === null ? "none" : text) };
}

function union(options) {
  return {
    make: (name) => options[choose(options.length)].make(name),
    describe: (isWide) => [...new Set(options.map((it) => it.describe(isWide)))].join("|"),
  };
}

// For each container: its tag, its name in `--param`, and what makes it of a list.
const CONTAINERS = {
  Array: ["[", "list", (items) => items],
  Set: ["[", "set", (items) => new Set(items)],
  Map: ["m", "Map", (items) => new Map(items)],
  Object: ["m", "dict", (items) => items.reduce(define, {})],
};

function run(container, element, most) {
  const [tag, title, build] = CONTAINERS[container];
  const inner = (isWide) => (tag === "m" ? element.describe(isWide).slice("tuple[".length, -1) : element.describe(isWide));
  return {
    make(name) {
      const length = choose(most + 1);
      return build(composite(tag, name, container, () => Array.from({ length }, () => element.make(":"))));
    },
    describe: (isWide) => `${title}[${inner(isWide)}]:${most}`,
  };
}

function tuple(parts) {
  return {
    make: (name) => composite("[", name, "Array", () => parts.map((it) => it.make(":"))),
    describe: (isWide) => `tuple[${parts.map((it) => it.describe(isWide)).join(", ")}]`,
  };
}

// Each field has a `name` and a `shape`, and may be `isOptional`.
function record(fields) {
  const entries = () => fields.flatMap((it) => (it.isOptional && !choose(2) ? [] : [[it.name, it.shape.make(`:${it.name}`)]]));
  return {
    make: (name) => composite("{", name, "Object", entries).reduce(define, {}),
    describe: (isWide) => `{${fields.map((it) => `${it.name}${it.isOptional ? "?" : ""}: ${it.shape.describe(isWide)}`).join(", ")}}`,
  };
}

// What a class makes of its arguments. If it throws, there is no such value. `of` is how a test names the class.
function instance(of, Kind, fields) {
  return {
    make(name) {
      const values = composite("(", name, of, () => fields.map((it) => it.shape.make(`(${it.name}`)));
      const traces = api.trace(true);
      try {
        return new Kind(...values);
      } catch {
        return api.assume(false);
      } finally {
        api.trace(traces);
      }
    },
    describe: (isWide) => `new ${of.replace(/^:/, "")}(${fields.map((it) => `${it.name}: ${it.shape.describe(isWide)}`).join(", ")})`,
  };
}

// A function that returns any value each time.
function callback(result) {
  return {
    make: (name) => (mark("=", name, "<callback>"), () => result.make(`:${name.slice(1)}()`)),
    describe: (isWide) => `a function that returns ${result.describe(isWide)}`,
  };
}

// The shape of a `--param`, from the words of `Description::in_prefix_order`.
function described(words) {
  const [kind, most, length] = [words.shift(), +words.shift(), +words.shift()];
  const fields = Array.from({ length }, () => ({ name: words.shift(), shape: described(words) }));
  const parts = fields.map((it) => it.shape);
  if (kind === "list" || kind === "set") return run(kind === "list" ? "Array" : "Set", parts[0], most);
  if (kind === "dict") return run("Object", tuple(parts), most);
  if (kind === "record") return record(fields);
  return kind === "tuple" ? tuple(parts) : kind === "union" ? union(parts) : kind === "none" ? constant(null) : scalar(kind, most);
}

module.exports = { Refusal, LETTERS, choose, scalar, number, string, constant, union, run, tuple, record, instance, callback, described };
