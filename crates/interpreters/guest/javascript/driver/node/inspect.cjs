// `util.inspect` and `util.format`, with Node's default layout.
"use strict";

const { tagOf } = require("./equality.cjs");
const { lack } = require("./lacking.cjs");

const custom = Symbol.for("nodejs.util.inspect.custom");
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function quoted(text) {
  const quote = !text.includes("'") ? "'" : !text.includes('"') ? '"' : !/`|\$\{/.test(text) ? "`" : "'";
  const hex = (code) => (code < 256 ? `\\x${code.toString(16).padStart(2, "0").toUpperCase()}` : `\\u${code.toString(16)}`);
  const escape = (it) => ESCAPES[it] ?? (it === "'" ? (quote === "'" ? "\\'" : it) : hex(it.charCodeAt(0)));
  return quote + text.replace(/[^ -&(-[\]-~\xa0-\ud7ff\ue000-\u{10ffff}]/gu, escape) + quote;
}

function primitive(value, { breakLength }, indent) {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "string") return Object.is(value, -0) ? "-0" : String(value);
  const isLong = value.length > 16 && value.length > breakLength - indent - 4;
  return (isLong ? value.split(/(?<=\n)/) : [value]).map(quoted).join(` +\n${" ".repeat(indent + 2)}`);
}

// Many short elements stand in columns.
function inColumns(entries, count, indent, values, { breakLength }) {
  const widths = entries.slice(0, count).map((it) => it.length + 2);
  const [total, widest] = [widths.reduce((a, b) => a + b), Math.max(...widths)];
  if (widest * 3 + indent >= breakLength || (total / widest <= 5 && widest > 8)) return entries;
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const columns = Math.min(Math.round(Math.sqrt(2.5 * typical * count) / typical), Math.floor((breakLength - indent) / widest), 12);
  if (columns <= 1) return entries;
  const areNumbers = entries.every((_, at) => ["number", "bigint"].includes(typeof values[at]));
  const cell = (text, column, { length }) => {
    const width = Math.max(...widths.filter((_, at) => at % columns === column));
    if (column === length - 1) return areNumbers ? text.padStart(width - 2) : text;
    return areNumbers ? `${text}, `.padStart(width) : `${text}, `.padEnd(width);
  };
  const row = (_, at) => entries.slice(at * columns, Math.min(at * columns + columns, count)).map(cell).join("");
  return [...Array.from({ length: Math.ceil(count / columns) }, row), ...entries.slice(count)];
}

function elementsOf(list, show, { maxArrayLength }) {
  const [entries, most] = [[], maxArrayLength ?? Infinity];
  let at = 0;
  while (at < list.length && entries.length < most) {
    const start = at;
    while (at < list.length && !(at in list)) at++;
    entries.push(at > start ? `<${plural(at - start, "empty item")}>` : show(list[at++]));
  }
  return at < list.length ? [...entries, `... ${plural(list.length - at, "more item")}`] : entries;
}

function titleOfFunction(value) {
  if (!/^class\b/.test(Function.prototype.toString.call(value))) return `[${tagOf(value)}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  const base = Object.getPrototypeOf(value).name;
  return `[class ${value.name || "(anonymous)"}${base ? ` extends ${base}` : ""}]`;
}

// What stands before the braces. If that is all there is to say, the second part is true.
function titleOf(value, name) {
  const tag = tagOf(value);
  if (typeof value === "function") return [titleOfFunction(value), true];
  if (value instanceof Error) return [`${value}\n${value.stack}`.trimEnd(), true];
  if (value instanceof RegExp) return [String(value), true];
  if (tag === "Date") return [Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString(), true];
  if (["Number", "String", "Boolean", "BigInt", "Symbol"].includes(tag)) return [`[${tag}: ${inspect(value.valueOf())}]`, true];
  if (Array.isArray(value) && name === "Array") return [""];
  if (Array.isArray(value) || value instanceof Map || value instanceof Set || value.BYTES_PER_ELEMENT) return [`${name}(${value.length ?? value.size})`];
  if (tag !== "Object") lack(`\`util.inspect\` of a ${tag}`);
  return [name === "Object" ? "" : (name ?? "[Object: null prototype]")];
}

class Inspection {
  open = [];
  circular = [];
  // The depth of the last object that was gone through.
  lastDepth = 0;

  constructor(options) {
    this.options = { depth: 2, breakLength: 80, maxArrayLength: 100, ...options };
  }

  property(value, key, show) {
    const { get, set, value: own } = Object.getOwnPropertyDescriptor(value, key);
    const name = typeof key === "symbol" ? `[${key.toString()}]` : key === "__proto__" ? "['__proto__']" : /^[a-z_]\w*$/i.test(key) ? key : quoted(key);
    return `${name}: ${get || set ? `[${[get && "Getter", set && "Setter"].filter(Boolean).join("/")}]` : show(own)}`;
  }

  show(value, depth) {
    const [options, indent] = [this.options, 2 * depth];
    if (Object(value) !== value) return primitive(value, options, indent);
    if (typeof value[custom] === "function" && value.constructor?.prototype !== value) {
      const own = value[custom]((options.depth ?? Infinity) - depth, options, inspect);
      if (own !== value) return Object(own) === own ? this.show(own, depth) : `${own}`.replaceAll("\n", `\n${" ".repeat(indent)}`);
    }
    if (this.open.includes(value)) return `[Circular *${this.circular.indexOf(value) + 1 || this.circular.push(value)}]`;
    const name = Object.getPrototypeOf(value)?.constructor?.name;
    if (name === "Buffer" && value instanceof Uint8Array) {
      const more = value.length > 50 ? ` ... ${plural(value.length - 50, "more byte")}` : "";
      return `<Buffer ${value.toString("hex", 0, 50).replace(/..(?!$)/g, "$& ")}${more}>`;
    }
    const [title, isWhole] = titleOf(value, name);
    const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
    const isShown = (key) => Object.prototype.propertyIsEnumerable.call(value, key) && !((isList || value instanceof String) && /^\d+$/.test(key.toString()));
    const keys = Reflect.ownKeys(value).filter(isShown);
    const [start, end] = [`${title}${title && " "}${isList ? "[" : "{"}`, isList ? "]" : "}"];
    const size = isList ? value.length : value instanceof Map || value instanceof Set ? value.size : 0;
    if (!keys.length && !size) return isWhole ? title : start + end;
    if (depth > (options.depth ?? Infinity)) return name ? `[${name}]` : title;

    this.open.push(value);
    this.lastDepth = depth;
    const show = (it) => this.show(it, depth + 1);
    const inside = isList ? elementsOf(value, show, options) : size ? [...value].map((it) => (value instanceof Map ? it.map(show).join(" => ") : show(it))) : [];
    const entries = [...inside, ...keys.map((key) => this.property(value, key, show))];
    this.open.pop();
    const head = (this.circular.includes(value) ? `<ref *${this.circular.indexOf(value) + 1}> ` : "") + start;
    const count = entries.length - (entries.length > options.maxArrayLength);
    const rows = isList && entries.length > 6 ? inColumns(entries, count, indent, value, options) : entries;
    const width = entries.reduce((sum, it) => sum + it.length + 2, indent + head.length + 10);
    const fits = rows === entries && this.lastDepth - depth < 3 && width <= options.breakLength && !`${head}${entries}`.includes("\n");
    const line = `\n${" ".repeat(indent)}`;
    return fits ? `${head} ${entries.join(", ")} ${end}` : `${head}${line}  ${rows.join(`,${line}  `)}${line}${end}`;
  }
}

function inspect(value, options, depth) {
  const given = Object(options) === options ? options : depth === undefined ? {} : { depth };
  if (options === true || given.colors || given.showHidden || given.sorted || "compact" in given) lack("this option of `util.inspect`");
  return new Inspection(given).show(value, 0);
}

function hasOwnText(value) {
  return typeof value.toString === "function" && !Function.prototype.toString.call(value.toString).includes("[native code]");
}

const numeric = (convert) => (it) => (typeof it === "symbol" ? "NaN" : inspect(typeof it === "bigint" ? it : convert(it)));
const CONVERSIONS = {
  s: (it) => (typeof it === "string" || typeof it === "function" || (Object(it) === it && hasOwnText(it)) ? String(it) : inspect(it, { depth: 0 })),
  d: numeric(Number),
  i: numeric(parseInt),
  f: numeric(parseFloat),
  j: (it) => JSON.stringify(it),
  o: (it) => inspect(it, { showHidden: Object(it) === it }),
  O: (it) => inspect(it),
  c: () => "",
};

function format(...values) {
  const convert = (whole, letter) => (letter === "%" ? "%" : values.length ? CONVERSIONS[letter](values.shift()) : whole);
  const start = typeof values[0] === "string" && values.length > 1 ? [values.shift().replace(/%([sdifjoOc%])/g, convert)] : [];
  return [...start, ...values.map((it) => (typeof it === "string" ? it : inspect(it)))].join(" ");
}

module.exports = { inspect: Object.assign(inspect, { custom, defaultOptions: {} }), format };
