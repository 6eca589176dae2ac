// `URLSearchParams`.
"use strict";

const { coded } = require("./lacking.cjs");
const { encoder, unescape } = require("./percent.cjs");

const encode = encoder("!-)+,/:-@\\[-^`\\{-~");
const wellFormed = (value) => `${value}`.toWellFormed();

function parse(query) {
  const pair = (text) => {
    const [name, ...rest] = text.replaceAll("+", " ").split("=");
    return [unescape(name), unescape(rest.join("="))];
  };
  return query.split("&").filter(Boolean).map(pair);
}

// For the parameters of a URL, what reads and writes its query.
const owners = new WeakMap();

class URLSearchParams {
  #own;

  constructor(start = "") {
    if (Object(start) !== start) {
      this.#own = parse(wellFormed(start).replace(/^\?/, ""));
      return;
    }
    this.#own = Array.from(start[Symbol.iterator] ? start : Object.entries(start), (pair) => {
      const parts = Object(pair) === pair ? Array.from(pair, wellFormed) : [];
      if (parts.length !== 2) throw coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
      return parts;
    });
  }

  get #pairs() {
    return owners.has(this) ? parse(owners.get(this).read()) : this.#own;
  }

  set #pairs(pairs) {
    this.#own = pairs;
    owners.get(this)?.write(URLSearchParams.#spell(pairs));
  }

  static #spell(pairs) {
    return pairs.map((pair) => pair.map((it) => encode(it).replaceAll(" ", "+")).join("=")).join("&");
  }

  static #is(name, value) {
    return (pair) => pair[0] === wellFormed(name) && (value === undefined || pair[1] === wellFormed(value));
  }

  get size() {
    return this.#pairs.length;
  }

  append(name, value) {
    this.#pairs = [...this.#pairs, [name, value].map(wellFormed)];
  }

  delete(name, value) {
    this.#pairs = this.#pairs.filter((it) => !URLSearchParams.#is(name, value)(it));
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(URLSearchParams.#is(name)).map((it) => it[1]);
  }

  has(name, value) {
    return this.#pairs.some(URLSearchParams.#is(name, value));
  }

  set(name, value) {
    const [pairs, isIt] = [this.#pairs, URLSearchParams.#is(name)];
    const at = pairs.findIndex(isIt);
    this.#pairs = pairs.filter((it) => !isIt(it)).toSpliced(at < 0 ? pairs.length : at, 0, [name, value].map(wellFormed));
  }

  sort() {
    this.#pairs = this.#pairs.toSorted((a, b) => (a[0] > b[0]) - (a[0] < b[0]));
  }

  *entries() {
    for (let at = 0; at < this.size; at++) yield [...this.#pairs[at]];
  }

  *keys() {
    for (const [name] of this) yield name;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  toString() {
    return URLSearchParams.#spell(this.#pairs);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
}

module.exports = { URLSearchParams, owners };
