// A value as a test records it. It is the same in each engine, and runs none of the script's code.
function spell(value, open = []) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "[Function]";
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value) + (typeof value === "bigint" ? "n" : "");
  if (open.includes(value) || open.length > 8) return "...";
  const inner = (it) => spell(it, [...open, value]);
  const list = (all) => Array.prototype.slice.call(all, 0, 1000);
  const maker = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(value) ?? {}, "constructor")?.value;
  const name = typeof maker === "function" ? maker.name : "Object";
  if (Array.isArray(value)) return `[${Array.from(list(value), inner).join(", ")}]`;
  if (ArrayBuffer.isView(value)) return `${name} [${list(value).map(inner).join(", ")}]`;
  if (value instanceof Map || value instanceof Set) return `${name} ${inner([...value])}`;
  if (value instanceof Date) return `Date ${Date.prototype.getTime.call(value)}`;
  if (value instanceof RegExp || ["URL", "URLSearchParams"].includes(name)) return `${name} ${value}`;
  // The messages of the language's own errors differ between engines, and so does what Node's objects keep inside.
  if (value instanceof Error || ["Timeout", "Promise"].includes(name)) return `[${name}]`;
  const fields = Object.keys(value).filter((key) => !["_events", "_eventsCount", "_maxListeners"].includes(key));
  const field = (key) => `${/^[a-z_$][\w$]*$/i.test(key) ? key : inner(key)}: ${inner(Object.getOwnPropertyDescriptor(value, key).value)}`;
  return `${name === "Object" ? "" : `${name} `}{${list(fields).map(field).join(", ")}}`;
}

// The class of what was thrown, or its type.
function typeOf(thrown) {
  return Object(thrown) === thrown ? thrown.constructor?.name || "Object" : thrown === null ? "null" : typeof thrown;
}

// Whether one of these names is that of an exception, of its code, or of a class that it belongs to.
function isAllowed(thrown, names) {
  const own = [typeOf(thrown), thrown?.name, thrown?.code];
  for (let it = Object(thrown); (it = Object.getPrototypeOf(it)); ) own.push(it.constructor?.name);
  return names.some((name) => own.includes(name));
}

// The body of a generator runs only when its values are asked for.
async function runToEnd(result) {
  const tag = result?.[Symbol.toStringTag];
  if (tag !== "Generator" && tag !== "AsyncGenerator") return result;
  const values = [];
  for await (const value of result) values.push(value);
  return values;
}

// Makes a function that a CommonJS module does not export reachable. The added code stands on the first line that has any.
function exposing(source, name) {
  const [start] = /^(#!.*)?(\s+|\/\/.*|\/\*[^]*?\*\/|(["'])use strict\3;?)*/.exec(source);
  const declares = /^[\w$]+$/.test(name) && new RegExp(`(function[\\s*]+|(class|const|let|var)\\s+)${name.replaceAll("$", "\\$")}\\b`).test(source);
  return declares ? `${start};globalThis[Symbol.for("anabranch.local")] = () => typeof ${name} === "undefined" ? undefined : ${name};${source.slice(start.length)}` : source;
}

// What a name with dots stands for in a module's namespace, with the object that it belongs to. A class has its methods too.
function lookUp(namespace, title) {
  const [first, ...rest] = title.split(".");
  const isOwn = (home) => Object(home) === home && first in home && !(first in Function.prototype && !Object.hasOwn(home, first));
  const home = [namespace, namespace.default].find(isOwn);
  const main = namespace.default?.name === first ? namespace.default : globalThis[Symbol.for("anabranch.local")]?.();
  let found = { home, value: home ? home[first] : main };
  for (const part of rest) {
    const owner = found.value;
    const isMethod = typeof owner === "function" && part in Object(owner.prototype) && !Object.hasOwn(owner, part);
    found = isMethod ? { owner, method: part } : { home: owner, value: owner?.[part] };
  }
  return { ...found, isClass: typeof found.value === "function" && /^class\b/.test(Function.prototype.toString.call(found.value)) };
}

function call({ home, value, method, isClass }, values) {
  if (!method) return isClass ? new value(...values) : value.apply(home, values);
  const [self, ...rest] = values;
  const member = self[method];
  return typeof member === "function" ? member.apply(self, rest) : member;
}

if (typeof module === "object") module.exports = { spell, typeOf, isAllowed, runToEnd, exposing, lookUp, call };
