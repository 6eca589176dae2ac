// The module `querystring`.
"use strict";

const { complete } = require("./lacking.cjs");
const { unescape: decode } = require("./percent.cjs");

function parse(text, separator, equals, options) {
  const [result, unescape, most] = [Object.create(null), options?.decodeURIComponent ?? decode, options?.maxKeys ?? 1000];
  const pairs = typeof text === "string" ? text.split(separator || "&", most > 0 ? most : undefined) : [];
  for (const pair of pairs.filter(Boolean)) {
    const [first, ...rest] = pair.replaceAll("+", " ").split(equals || "=");
    const [key, value] = [unescape(first), unescape(rest.join(equals || "="))];
    result[key] = key in result ? [result[key], value].flat() : value;
  }
  return result;
}

function stringify(object, separator, equals, options) {
  const escape = options?.encodeURIComponent ?? encodeURIComponent;
  const spell = (it) => escape(["string", "boolean", "bigint"].includes(typeof it) || Number.isFinite(it) ? `${it}` : "");
  const pairs = ([key, values]) => (Array.isArray(values) ? values : [values]).map((it) => spell(key) + (equals || "=") + spell(it));
  return (object && typeof object === "object" ? Object.entries(object) : []).flatMap(pairs).join(separator || "&");
}

const own = { parse, decode: parse, stringify, encode: stringify, escape: encodeURIComponent, unescape: decode };
module.exports = complete(own, "querystring.", "unescapeBuffer");
