// Finds the file that `require` or `import` names, by the algorithms in Node's documentation of modules and packages.
"use strict";

const builtins = require("./builtins.cjs");
const { coded } = require("./lacking.cjs");
const path = require("./path.cjs");

const kindOf = (file) => host.os.stat(file)[0]?.mode & host.os.S_IFMT;
const isFile = (file) => kindOf(file) === host.os.S_IFREG;
const followed = (link) => host.links.get(link) ?? link;
const manifests = new Map();

function readText(file) {
  return host.std.loadFile(file)?.replace(/^\ufeff/, "");
}

function manifestOf(folder) {
  if (!manifests.has(folder)) manifests.set(folder, JSON.parse(readText(`${folder}/package.json`) ?? "null"));
  return manifests.get(folder);
}

function* ancestors(file) {
  while (file !== "/") yield (file = path.dirname(file));
}

// The folder of the package that a file belongs to.
function scopeOf(file) {
  for (const folder of ancestors(file)) {
    if (folder.endsWith("/node_modules")) return undefined;
    if (manifestOf(folder)) return folder;
  }
}

const asFile = (base) => ["", ".js", ".json", ".node"].map((ending) => base + ending).find(isFile);
const asIndex = (base) => [".js", ".json", ".node"].map((ending) => path.join(base, "index" + ending)).find(isFile);

function asFolder(base) {
  const main = manifestOf(base)?.main;
  return (main && (asFile(path.resolve(base, main)) ?? asIndex(path.resolve(base, main)))) || asIndex(base);
}

// The text that a target stands for under some conditions. It is null if the package forbids it.
function targetOf(target, conditions) {
  if (typeof target === "string" || target === null) return target;
  const options = Array.isArray(target) ? target : Object.keys(target).filter((it) => conditions.includes(it)).map((it) => target[it]);
  return options.map((it) => targetOf(it, conditions)).find((it) => it !== undefined);
}

// Looks a path up in `exports` or `imports`. Of the patterns that fit, the one with the longest start counts.
function mapped(table, key, conditions) {
  if (Object.hasOwn(table, key)) return targetOf(table[key], conditions);
  const fits = ([start, end]) => end !== undefined && key.length > start.length + end.length && key.startsWith(start) && key.endsWith(end);
  const patterns = Object.keys(table).map((it) => it.split("*")).filter(fits);
  const [best] = patterns.sort((a, b) => b[0].length - a[0].length || b[1].length - a[1].length);
  return best && targetOf(table[best.join("*")], conditions)?.replaceAll("*", () => key.slice(best[0].length, key.length - best[1].length));
}

function inPackage(folder, subpath, isImport, conditions) {
  const exported = manifestOf(folder)?.exports ?? null;
  if (exported === null) {
    const base = path.join(folder, subpath);
    return isImport ? (subpath === "." ? asFolder(base) : base) : (asFile(base) ?? asFolder(base));
  }
  const hasPaths = typeof exported === "object" && Object.keys(exported).some((it) => it[0] === ".");
  const target = mapped(hasPaths ? exported : { ".": exported }, subpath, conditions);
  if (target) return path.join(folder, target);
  throw coded(Error, "ERR_PACKAGE_PATH_NOT_EXPORTED", `Package subpath '${subpath}' is not defined by "exports" in ${folder}/package.json`);
}

function find(name, from, isImport) {
  const conditions = [isImport ? "import" : "require", "node", "module-sync", "node-addons", "default"];
  if (isImport && name.startsWith("file:")) return require("./url.cjs").fileURLToPath(name);
  if (/^\.{0,2}\/|^\.\.?$/.test(name)) {
    const base = path.resolve(path.dirname(from), isImport ? decodeURIComponent(name.replace(/[?#].*/, "")) : name);
    return isImport ? base : (!/(^|\/)\.{0,2}$/.test(name) && asFile(base)) || asFolder(base);
  }
  const scope = scopeOf(from);
  if (name[0] === "#") {
    const target = scope && mapped(manifestOf(scope).imports ?? {}, name, conditions);
    return target && resolve(target, `${scope}/package.json`, isImport);
  }
  const [, title, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)/s.exec(name);
  if (scope && manifestOf(scope).name === title && manifestOf(scope).exports) return inPackage(scope, `.${rest}`, isImport, conditions);
  for (const folder of ancestors(from)) {
    const home = followed(path.join(followed(path.join(folder, "node_modules")), title));
    const found = (kindOf(home) || !isImport) && inPackage(home, `.${rest}`, isImport, conditions);
    if (found) return found;
  }
}

// The path of a file, or a name that starts with `node:` or `qjs:`.
function resolve(name, from, isImport) {
  // QuickJS's own modules are for its own tests, which run without the driver.
  if (name.startsWith("node:") || (name.startsWith("qjs:") && !host.isDriven)) return name;
  if (builtins.names.includes(name) || name === "_anabranch") return `node:${name}`;
  const found = name === "anabranch" ? `${host.driverFolder}anabranch.cjs` : find(name, from, isImport);
  if (found && (found.startsWith("node:") || isFile(found))) return found;
  throw coded(Error, isImport ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND", `Cannot find module '${name}' from ${from}`);
}

// `module`, `commonjs`, or undefined if only the syntax can tell.
function formatOf(file) {
  const ending = path.extname(file);
  if (ending === ".mjs") return "module";
  return [".cjs", ".json", ".node"].includes(ending) ? "commonjs" : scopeOf(file) && manifestOf(scopeOf(file)).type;
}

module.exports = { resolve, formatOf, readText };
