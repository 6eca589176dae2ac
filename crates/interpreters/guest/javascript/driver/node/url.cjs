// The module `url`, without the parser that is older than the URL Standard.
"use strict";

const { coded, complete, lack } = require("./lacking.cjs");
const { URLSearchParams, owners } = require("./search_params.cjs");
const { parseHost } = require("./url_host.cjs");
const { parse, spell, pathOf, hostOf, isSpecial, encode, encodeQuery, withoutBreaks, appendPath, setPort } = require("./url_parser.cjs");

function parseWith(input, base) {
  const record = base === undefined ? undefined : parse(`${base}`);
  return record === null ? null : parse(`${input}`, record);
}

const takesUser = (url) => url.host && url.scheme !== "file";
const textOf = (value) => withoutBreaks(`${value}`);

class URL {
  #url;
  #params;

  constructor(input, base) {
    this.#url = parseWith(input, base);
    if (!this.#url) throw Object.assign(coded(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input: `${input}` });
  }

  static canParse(input, base) {
    return parseWith(input, base) !== null;
  }

  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  get href() {
    return spell(this.#url);
  }

  set href(value) {
    this.#url = new URL(value).#url;
  }

  get origin() {
    if (this.#url.scheme === "blob") return /^https?:/.test(URL.parse(this.pathname)?.href) ? new URL(this.pathname).origin : "null";
    return isSpecial(this.#url) && this.#url.scheme !== "file" ? `${this.protocol}//${this.host}` : "null";
  }

  get protocol() {
    return `${this.#url.scheme}:`;
  }

  set protocol(value) {
    const [url, scheme] = [this.#url, /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(textOf(value))?.[0].toLowerCase()];
    if (scheme === "file" || url.scheme === "file") lack("a change of a URL's protocol from or to `file`");
    if (scheme && isSpecial({ scheme }) === isSpecial(url)) setPort(Object.assign(url, { scheme }), this.port);
  }

  get username() {
    return this.#url.username;
  }

  set username(value) {
    if (takesUser(this.#url)) this.#url.username = encode.user(`${value}`);
  }

  get password() {
    return this.#url.password;
  }

  set password(value) {
    if (takesUser(this.#url)) this.#url.password = encode.user(`${value}`);
  }

  get host() {
    return hostOf(this.#url);
  }

  set host(value) {
    const [, name, port] = /^([^:]*)(?::(\d+))?$/.exec(value) ?? lack("this new host of a URL");
    this.hostname = name;
    if (port && parseHost(name, true)) this.port = port;
  }

  get hostname() {
    return this.#url.host ?? "";
  }

  set hostname(value) {
    if (!isSpecial(this.#url) || !takesUser(this.#url)) lack("a new host of a URL with this protocol");
    this.#url.host = parseHost(textOf(value).replace(/[/\\?#].*/s, ""), true) ?? this.#url.host;
  }

  get port() {
    return `${this.#url.port ?? ""}`;
  }

  set port(value) {
    const [digits] = /^\d*/.exec(textOf(value));
    if (takesUser(this.#url) && (digits || value === "")) setPort(this.#url, digits);
  }

  get pathname() {
    return pathOf(this.#url);
  }

  set pathname(value) {
    const [url, text] = [this.#url, isSpecial(this.#url) ? textOf(value).replaceAll("\\", "/") : textOf(value)];
    if (typeof url.path === "string") return;
    url.path = [];
    if (text || isSpecial(url) || url.host === null) appendPath(url, text.replace(/^\//, ""));
  }

  get search() {
    return this.#url.query ? `?${this.#url.query}` : "";
  }

  set search(value) {
    this.#url.query = `${value}` ? encodeQuery(this.#url, withoutBreaks(`${value}`.replace(/^\?/, ""))) : null;
  }

  get searchParams() {
    const owner = { read: () => this.#url.query ?? "", write: (query) => (this.#url.query = query || null) };
    owners.set((this.#params ??= new URLSearchParams()), owner);
    return this.#params;
  }

  get hash() {
    return this.#url.fragment ? `#${this.#url.fragment}` : "";
  }

  set hash(value) {
    this.#url.fragment = `${value}` ? encode.fragment(withoutBreaks(`${value}`.replace(/^#/, ""))) : null;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }
}

function fileURLToPath(input) {
  const url = new URL(input);
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (url.host) throw coded(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(url.pathname)) throw coded(TypeError, "ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters");
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(path) {
  const whole = require("./path.cjs").resolve(path).replace(/\/?$/, path.endsWith("/") ? "/" : "$&");
  return new URL(`file://${whole.replace(/[%\\\n\r\t?# [\]^|]/g, encodeURIComponent)}`);
}

complete(URL, "URL.", "createObjectURL revokeObjectURL", false);
const own = { URL, URLSearchParams, fileURLToPath, pathToFileURL };
module.exports = complete(own, "url.", "Url parse resolve resolveObject format domainToASCII domainToUnicode urlToHttpOptions");
