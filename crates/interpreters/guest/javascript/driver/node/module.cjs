// The module `module`: loads CommonJS, and tells QuickJS what an `import` gets.
"use strict";

const builtins = require("./builtins.cjs");
const { prepareFor } = require("./globals.cjs");
const { coded, complete, standIn, state } = require("./lacking.cjs");
const loop = require("./loop.cjs");
const path = require("./path.cjs");
const { resolve, formatOf, readText } = require("./resolve.cjs");

const cache = Object.create(null);
// Where a generated ES module finds the exports that it passes on.
const HANDED = "anabranch.exports";
let main;

// Finding and compiling a module is no part of a path.
function untraced(work) {
  const traces = host.api.trace(false);
  try {
    return work();
  } finally {
    host.api.trace(traces);
  }
}

// The line break keeps the code out of a comment at its end.
function compile(source, file) {
  return host.evaluate(`(function (exports, require, module, __filename, __dirname) {${source.replace(/^#!/, "//")}\n})`, file);
}

function isModule(file) {
  const format = formatOf(file);
  if (format) return format === "module";
  const source = readText(file);
  if (!/\b(import|export|await)\b/.test(source)) return false;
  try {
    return !compile(source, "node:probe");
  } catch {
    return true;
  }
}

function loadBuiltin(name) {
  if (name !== "_anabranch") return builtins.get(name);
  host.isDriven = true;
  return Object.assign(host.api, { state, readText });
}

function importAtOnce(file) {
  const promise = host.importModule(file);
  promise.catch(() => {});
  while (!host.promiseState(promise)[0] && host.runJob());
  const [status, value] = host.promiseState(promise);
  if (status === 2) throw value;
  if (!status) throw coded(Error, "ERR_REQUIRE_ASYNC_MODULE", `require() cannot be used on ${file}, which waits; use import()`);
  if ("module.exports" in value) return value["module.exports"];
  return "default" in value ? Object.defineProperty({ __proto__: null, ...value }, "__esModule", { value: true }) : value;
}

function load(file, parent) {
  if (file.startsWith("node:")) return untraced(() => loadBuiltin(file.slice(5)));
  if (cache[file]) return cache[file].exports;
  const module = (cache[file] = new Module(file, parent));
  if (parent === null) main = Object.assign(module, { id: "." });
  let isLoaded = false;
  try {
    if (file.endsWith(".json")) module.exports = JSON.parse(readText(file));
    else if (file.endsWith(".node")) module.exports = standIn(path.basename(file), true);
    else if (untraced(() => isModule(file))) module.exports = importAtOnce(file);
    else module._compile(readText(file), file);
    isLoaded = module.loaded = true;
  } finally {
    if (!isLoaded) delete cache[file];
  }
  return module.exports;
}

function requireFrom(module) {
  const find = (name) => untraced(() => resolve(name, module.filename, false));
  const resolveOnly = (name) => (builtins.names.includes(name) ? name : find(name));
  return complete(Object.assign((name) => load(find(name), module), { resolve: resolveOnly, cache, main }), "require.", "extensions");
}

class Module {
  constructor(file, parent) {
    Object.assign(this, { id: file, filename: file, path: path.dirname(file), exports: {}, parent, loaded: false, children: [], paths: [] });
  }

  require(name) {
    return requireFrom(this)(name);
  }

  _compile(source, file) {
    const [body, requireHere] = untraced(() => (prepareFor(source), [compile(source, file), requireFrom(this)]));
    body.call(this.exports, this.exports, requireHere, this, file, this.path);
  }

  static runMain(name) {
    const file = path.resolve(name);
    if (!untraced(() => isModule(file))) return void load(file, null);
    // Node's status for a module that still waits when nothing is left to do.
    process.exitCode ??= 13;
    const end = () => process.exitCode === 13 && (process.exitCode = undefined);
    host.importModule(file).then(end, (error) => (end(), loop.fail(error)));
  }

  static createRequire(base) {
    return requireFrom(new Module(String(base).startsWith("file:") ? require("./url.cjs").fileURLToPath(base) : base));
  }

  static isBuiltin(name) {
    return builtins.names.includes(name.replace(/^node:/, ""));
  }
}

// The names that a source takes from a module in braces.
function namesTaken(source, name) {
  const lists = [...source.matchAll(/\{([^{}]*)\}\s*from\s*["'](?:node:)?([^"']*)/g)].filter((it) => it[2] === name);
  return lists.flatMap((it) => it[1].split(",")).map((it) => /[\w$]+/.exec(it)?.[0]).filter(Boolean);
}

// The source of an ES module with the exports of any other. A stand-in has the names that its importer asks for.
function wrapper(id) {
  const [file, importer] = id.startsWith("node:") ? id.split(/\?(.*)/s) : [id];
  const exported = (globalThis[Symbol.for(HANDED)] ??= new Map()).set(id, load(file)).get(id);
  const names = importer ? namesTaken(readText(importer) ?? "", file.slice(5)) : Object(exported) === exported ? Object.getOwnPropertyNames(exported).filter((it) => !["caller", "arguments"].includes(it)) : [];
  const each = (name, at) => `const v${at} = all[${JSON.stringify(name)}]; export { v${at} as ${JSON.stringify(name)} };`;
  const start = `const all = globalThis[Symbol.for("${HANDED}")].get(${JSON.stringify(id)}); export default all;`;
  return start + [...new Set(names)].filter((it) => it !== "default").map(each).join("");
}

host.setHooks({
  resolve: (name, from) =>
    untraced(() => {
      const file = resolve(name, from || "/", true);
      if (file.startsWith("/")) return isModule(file) ? file : `node:wrapper${file}`;
      return file.startsWith("node:") && builtins.isLacking(file.slice(5)) ? `${file}?${from}` : file;
    }),
  load(id) {
    if (id.startsWith("node:")) return wrapper(id.replace(/^node:wrapper/, ""));
    return untraced(() => {
      const source = readText(id);
      prepareFor(source);
      // QuickJS does not know the attributes of an import, and the file's name tells as much.
      return source.replace(/(\bfrom\s*["'][^"'\n]*\.json["']\s*)(with|assert)\s*\{[^}\n]*\}/g, "$1");
    });
  },
  describe(meta, file) {
    const toUrl = (it) => (it.startsWith("/") ? `file://${encodeURI(it).replace(/[?#]/g, encodeURIComponent)}` : it);
    Object.assign(meta, { url: toUrl(file), filename: file, dirname: path.dirname(file), resolve: (name) => toUrl(resolve(name, file, true)) });
  },
  rejected: loop.rejected,
});

module.exports = complete(
  Object.assign(Module, { Module, builtinModules: builtins.names, _cache: cache }),
  "module.",
  "globalPaths wrap wrapper syncBuiltinESMExports findSourceMap register SourceMap _load _resolveFilename _extensions _nodeModulePaths",
);
