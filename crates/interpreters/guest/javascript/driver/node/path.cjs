// The module `path`, for POSIX.
"use strict";

const { check, complete, standIn, lazily } = require("./lacking.cjs");

function text(path) {
  check(typeof path === "string", "path", "string");
  return path;
}

const isAbsolute = (path) => text(path)[0] === "/";

function partsOf(path) {
  const parts = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part === ".." ? path[0] !== "/" : part && part !== ".") parts.push(part);
  }
  return parts;
}

function normalize(path) {
  const body = partsOf(text(path)).join("/");
  if (path[0] === "/" && !body) return "/";
  return (path[0] === "/" ? "/" : "") + (body || ".") + (path.endsWith("/") ? "/" : "");
}

function resolve(...paths) {
  let whole = "";
  while (whole[0] !== "/") {
    const path = paths.length ? text(paths.pop()) : host.os.getcwd()[0];
    if (path) whole = `${path}/${whole}`;
  }
  return `/${partsOf(whole).join("/")}`;
}

function relative(from, to) {
  const [start, end] = [from, to].map((it) => partsOf(resolve(text(it))));
  while (start.length && start[0] === end[0]) [start, end].forEach((it) => it.shift());
  return [...start.map(() => ".."), ...end].join("/");
}

// Where the last part of a path starts and ends.
function lastPart(path) {
  let end = text(path).length;
  while (end && path[end - 1] === "/") end--;
  return [end && path.lastIndexOf("/", end - 1) + 1, end];
}

function dirname(path) {
  const [start] = lastPart(path);
  if (start <= 1) return path[0] === "/" ? "/" : ".";
  return start === 2 && path[0] === "/" ? "//" : path.slice(0, start - 1);
}

function basename(path, suffix = "") {
  const name = path === text(suffix) ? "" : text(path).slice(...lastPart(path));
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

function extname(path) {
  const name = basename(path);
  return name.lastIndexOf(".") > 0 && name !== ".." ? name.slice(name.lastIndexOf(".")) : "";
}

function parse(path) {
  const [[start], base, ext, root] = [lastPart(path), basename(path), extname(path), isAbsolute(path) ? "/" : ""];
  return { root, dir: start > 1 ? path.slice(0, start - 1) : root, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format(parts) {
  check(parts && typeof parts === "object", "pathObject", "object");
  const dir = parts.dir || parts.root;
  const base = parts.base || (parts.name || "") + (parts.ext && parts.ext[0] !== "." ? "." : "") + (parts.ext || "");
  return !dir ? base : dir === parts.root ? dir + base : `${dir}/${base}`;
}

const join = (...paths) => normalize(paths.filter(text).join("/"));

Object.assign(exports, { resolve, normalize, isAbsolute, join, relative, dirname, basename, extname, format, parse });
Object.assign(exports, { toNamespacedPath: (path) => path, sep: "/", delimiter: ":", posix: exports });
lazily(complete(exports, "path.", "matchesGlob"), "win32", () => standIn("path.win32", true));
