// The module `events`. Its class is a function, since older code calls it without `new`.
"use strict";

const { check, coded, complete } = require("./lacking.cjs");

function EventEmitter() {
  if (!Object.hasOwn(this, "_events")) Object.assign(this, { _events: Object.create(null), _eventsCount: 0, _maxListeners: undefined });
}

const unwrapped = (listener) => listener.listener ?? listener;

function store(emitter, name, listeners) {
  if (!emitter._events) EventEmitter.call(emitter);
  if (listeners.length) emitter._events[name] = listeners.length === 1 ? listeners[0] : listeners;
  else delete emitter._events[name];
  emitter._eventsCount = Reflect.ownKeys(emitter._events).length;
  return emitter;
}

function add(emitter, name, listener, isFirst) {
  check(typeof listener === "function", "listener", "function");
  if (emitter._events?.newListener) emitter.emit("newListener", name, unwrapped(listener));
  const others = emitter.rawListeners(name);
  return store(emitter, name, isFirst ? [listener, ...others] : [...others, listener]);
}

function onceOnly(emitter, name, listener) {
  check(typeof listener === "function", "listener", "function");
  let hasRun = false;
  const wrapper = (...values) => {
    if (hasRun) return undefined;
    hasRun = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, values);
  };
  return Object.assign(wrapper, { listener });
}

Object.assign(EventEmitter.prototype, {
  on(name, listener) {
    return add(this, name, listener, false);
  },
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },
  once(name, listener) {
    return this.on(name, onceOnly(this, name, listener));
  },
  prependOnceListener(name, listener) {
    return this.prependListener(name, onceOnly(this, name, listener));
  },
  off(name, listener) {
    check(typeof listener === "function", "listener", "function");
    const listeners = this.rawListeners(name);
    const at = listeners.findLastIndex((it) => it === listener || it.listener === listener);
    if (at >= 0) store(this, name, listeners.toSpliced(at, 1)).emit("removeListener", name, unwrapped(listener));
    return this;
  },
  removeAllListeners(...names) {
    const isLast = (name) => name === "removeListener";
    for (const name of names.length ? names.slice(0, 1) : this.eventNames().sort((a, b) => isLast(a) - isLast(b))) {
      for (const listener of this.rawListeners(name).reverse()) this.removeListener(name, listener);
    }
    return this;
  },
  emit(name, ...values) {
    if (name === "error") this.emit(EventEmitter.errorMonitor, ...values);
    const found = this._events?.[name];
    if (!found && name === "error") throw values[0] instanceof Error ? values[0] : coded(Error, "ERR_UNHANDLED_ERROR", "Unhandled error.");
    if (found) for (const listener of [found].flat()) listener.apply(this, values);
    return found !== undefined;
  },
  rawListeners(name) {
    return [this._events?.[name] ?? []].flat();
  },
  listeners(name) {
    return this.rawListeners(name).map(unwrapped);
  },
  listenerCount(name, listener) {
    return this.listeners(name).filter((it) => !listener || it === listener).length;
  },
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
  setMaxListeners(count) {
    if (!(count >= 0)) throw coded(RangeError, "ERR_OUT_OF_RANGE", 'The value of "setMaxListeners" is out of range.');
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
});
Object.assign(EventEmitter.prototype, { addListener: EventEmitter.prototype.on, removeListener: EventEmitter.prototype.off });

function once(emitter, name) {
  return new Promise((resolve, reject) => {
    const succeed = (...values) => (emitter.off("error", fail), resolve(values));
    const fail = (error) => (emitter.off(name, succeed), reject(error));
    emitter.once(name, succeed);
    if (name !== "error") emitter.once("error", fail);
  });
}

Object.assign(EventEmitter, {
  EventEmitter,
  once,
  defaultMaxListeners: 10,
  errorMonitor: Symbol("events.errorMonitor"),
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  getEventListeners: (emitter, name) => emitter.listeners(name),
});
module.exports = complete(EventEmitter, "events.", "addAbortListener on getMaxListeners setMaxListeners EventEmitterAsyncResource");
