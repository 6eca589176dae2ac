// What Node has and we lack. It is there as a stand-in, and only a path that uses it ends, as incomplete.
"use strict";

// While a script's definitions run, they may pass stand-ins around and derive classes from them.
const state = { isLoading: false };
const standIns = new WeakSet();

// The path goes on, though Node may take another.
function approximate(what) {
  host.api.leaveOut(`the script uses ${what}, which Anabranch's JavaScript lacks`);
}

function lack(what) {
  approximate(what);
  host.api.assume(false);
}

// A module's stand-in is an object whose parts can be named at any time. Any other may be a function.
function standIn(name, isModule = false) {
  const use = () => lack(`\`${name}\``);
  const derive = () => (state.isLoading ? standIn(name) : use());
  // The real call could change an object, or call a function.
  const call = (values) => (values.some((it) => Object(it) === it && !standIns.has(it)) ? use() : derive());
  const proxy = new Proxy(isModule && !["stream", "stream/promises"].includes(name) ? {} : class {}.bind(), {
    get(_, key) {
      if (key === "then" || key === "__esModule") return undefined;
      return typeof key === "symbol" ? use() : isModule && key !== "prototype" ? standIn(`${name}.${key}`) : derive();
    },
    apply: (_, __, values) => call(values),
    construct: (_, values, target) => (target === proxy ? call(values) : use()),
    set(_, key, value, receiver) {
      const property = { value, writable: true, enumerable: true, configurable: true };
      return receiver === proxy || !state.isLoading ? use() : Reflect.defineProperty(receiver, key, property);
    },
    has: use,
    ownKeys: use,
  });
  standIns.add(proxy);
  return proxy;
}

// Defines a property whose value is made when it is first read.
function lazily(object, key, make, enumerable = true) {
  const set = (value) => Object.defineProperty(object, key, { value, writable: true, enumerable, configurable: true })[key];
  Object.defineProperty(object, key, { get: () => set(make()), set, enumerable, configurable: true });
}

// Gives an object a stand-in for each of these names that it does not have.
function complete(object, title, names, enumerable = true) {
  for (const name of names.split(/\s+/)) {
    if (!Object.hasOwn(object, name)) lazily(object, name, () => standIn(title + name), enumerable);
  }
  return object;
}

// An error with one of Node's codes.
function coded(Kind, code, message) {
  return Object.assign(new Kind(message), { code });
}

function check(holds, name, type) {
  if (!holds) throw coded(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be of type ${type}`);
}

module.exports = { state, approximate, lack, standIn, lazily, complete, coded, check };
