// Parses and spells a URL, by the URL Standard. A record's `path` is a list, or a text if it is opaque.
"use strict";

const { encoder } = require("./percent.cjs");
const { parseHost } = require("./url_host.cjs");

const PORTS = new Map(Object.entries({ ftp: 21, file: null, http: 80, https: 443, ws: 80, wss: 443 }));
const encode = {
  opaque: encoder(""),
  fragment: encoder(' "<>`'),
  query: encoder(' "#<>'),
  specialQuery: encoder(" \"#<>'"),
  path: encoder(' "#<>?`\\{\\}'),
  user: encoder(' "#<>?`\\{\\}/:;=@\\[-^|'),
};

const isSpecial = (url) => PORTS.has(url.scheme);
const isDrive = (text) => /^[a-z][:|]$/i.test(text);
const startsWithDrive = (text) => /^[a-z][:|](\/|$)/i.test(text);

function shorten(url) {
  if (!(url.scheme === "file" && url.path.length === 1 && isDrive(url.path[0]))) url.path.pop();
}

function appendPath(url, text) {
  text.split("/").forEach((segment, at, { length }) => {
    const dots = /^(\.|%2e){1,2}$/i.test(segment) ? segment.replace(/%2e/gi, ".").length : 0;
    if (dots === 2) shorten(url);
    if (url.scheme === "file" && !url.path.length && isDrive(segment)) url.path.push(`${segment[0]}:`);
    else if (!dots || at === length - 1) url.path.push(dots ? "" : encode.path(segment));
  });
  return url;
}

// Returns whether the text was valid.
function setPort(url, text) {
  if (!/^\d*$/.test(text) || text > 65535) return false;
  url.port = text && +text !== PORTS.get(url.scheme) ? +text : null;
  return true;
}

// `text` is what follows the two slashes.
function withAuthority(url, text) {
  const [, user, name, port, path] = /^(?:([^/]*)@)?((?:\[[^\]/]*\]?|[^:/])*)(?::([^/]*))?(.*)$/s.exec(text);
  const [username, ...password] = (user ?? "").split(":");
  Object.assign(url, { username: encode.user(username), password: encode.user(password.join(":")), host: parseHost(name, isSpecial(url)) });
  if (url.host === null || (!name && (user ?? port) !== undefined) || !setPort(url, port ?? "")) return null;
  return path || isSpecial(url) ? appendPath(url, path.slice(1)) : url;
}

function relativeTo(base, url, text) {
  Object.assign(url, { username: base.username, password: base.password, host: base.host, port: base.port });
  if (text[0] === "/") {
    if (url.scheme === "file" && !startsWithDrive(text.slice(1)) && isDrive(base.path[0])) url.path.push(base.path[0]);
    return appendPath(url, text.slice(1));
  }
  url.path = url.scheme === "file" && startsWithDrive(text) ? [] : [...base.path];
  if (!text) return Object.assign(url, { query: url.query ?? base.query });
  shorten(url);
  return appendPath(url, text);
}

function fileUrl(url, text, base) {
  const [, name, path] = /^\/\/([^/]*)(.*)$/s.exec(text) ?? [];
  url.host = "";
  if (name === undefined) return base ? relativeTo(base, url, text) : appendPath(url, text.replace(/^\//, ""));
  if (isDrive(name)) return appendPath(url, name + path);
  const found = name && parseHost(name, true);
  return found === null ? null : appendPath(Object.assign(url, { host: found === "localhost" ? "" : found }), path.slice(1));
}

const encodeQuery = (url, text) => (isSpecial(url) ? encode.specialQuery : encode.query)(text);
const withoutBreaks = (text) => text.toWellFormed().replace(/[\t\n\r]/g, "");

// Returns null for a text that is not valid.
function parse(input, base) {
  const parts = /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(withoutBreaks(input.replace(/^[\0- ]+|[\0- ]+$/g, "")));
  const [, scheme, written, query, fragment] = parts;
  if (!scheme && !base) return null;
  const url = { scheme: scheme?.toLowerCase() ?? base.scheme, username: "", password: "", host: null, port: null, path: [] };
  Object.assign(url, { query: query === undefined ? null : encodeQuery(url, query), fragment: fragment === undefined ? null : encode.fragment(fragment) });
  const text = isSpecial(url) ? written.replaceAll("\\", "/") : written;
  const isRelative = base?.scheme === url.scheme && (!scheme || isSpecial(url));
  if (isRelative && typeof base.path === "string") {
    return text || query !== undefined || fragment === undefined ? null : { ...base, fragment: url.fragment };
  }
  if (url.scheme === "file") return fileUrl(url, text, isRelative && base);
  if (isRelative && !text.startsWith("//")) return relativeTo(base, url, text);
  if (isSpecial(url)) return withAuthority(url, text.replace(/^\/+/, ""));
  if (text.startsWith("//")) return withAuthority(url, text.slice(2));
  return text[0] === "/" ? appendPath(url, text.slice(1)) : Object.assign(url, { path: encode.opaque(text) });
}

const pathOf = ({ path }) => (typeof path === "string" ? path : path.map((it) => `/${it}`).join(""));
const hostOf = (url) => (url.host ?? "") + (url.port === null ? "" : `:${url.port}`);

function spell(url) {
  const user = url.username + (url.password && `:${url.password}`);
  const authority = url.host !== null ? `//${user}${user && "@"}${hostOf(url)}` : pathOf(url).startsWith("//") ? "/." : "";
  return `${url.scheme}:${authority}${pathOf(url)}${url.query === null ? "" : `?${url.query}`}${url.fragment === null ? "" : `#${url.fragment}`}`;
}

module.exports = { parse, spell, pathOf, hostOf, isSpecial, encode, encodeQuery, withoutBreaks, appendPath, setPort };
