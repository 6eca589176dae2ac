// Node's globals, and the places where QuickJS differs from V8.
"use strict";

const { approximate, lazily, complete, standIn } = require("./lacking.cjs");
const loop = require("./loop.cjs");

function define(object, values) {
  for (const [key, value] of Object.entries(values)) Object.defineProperty(object, key, { value, writable: true, configurable: true });
}

// For each of our files, the globals that it has.
const HOMES = {
  buffer: ["Buffer", "atob", "btoa"],
  console: ["console"],
  encoding: ["TextEncoder", "TextDecoder"],
  url: ["URL", "URLSearchParams"],
  clone: ["structuredClone"],
};

for (const [file, names] of Object.entries(HOMES)) {
  for (const name of names) lazily(globalThis, name, () => require(`./${file}.cjs`)[name], false);
}
define(globalThis, { global: globalThis, process: require("./process.cjs"), ...loop.timers });
define(globalThis, { queueMicrotask: loop.queueMicrotask, performance: complete({ now: loop.now }, "performance.", "mark measure timeOrigin") });
for (const name of ["Intl", "WebAssembly", "crypto"]) lazily(globalThis, name, () => standIn(name, true), false);
complete(
  globalThis,
  "",
  `DOMException AbortController AbortSignal Event EventTarget CustomEvent TransformStream WritableStream ReadableStream
   TextEncoderStream TextDecoderStream CompressionStream DecompressionStream BroadcastChannel MessageChannel MessagePort
   MessageEvent Blob File PerformanceObserver fetch FormData Headers Request Response Crypto CryptoKey SubtleCrypto`,
  false,
);
define(Error, { captureStackTrace: host.captureStackTrace, stackTraceLimit: 10 });
define(Symbol, { dispose: Symbol("nodejs.dispose"), asyncDispose: Symbol("nodejs.asyncDispose") });
complete(ArrayBuffer.prototype, "ArrayBuffer.", "resize resizable maxByteLength", false);

// Each of these depends on a locale's rules, which QuickJS does not have.
for (const kind of [String, Number, BigInt, Date]) {
  for (const name of Object.getOwnPropertyNames(kind.prototype).filter((it) => /^toLocale.*String|^localeCompare/.test(it))) {
    const plain = kind.prototype[name];
    define(kind.prototype, {
      [name](...values) {
        approximate(`\`${kind.name}.${name}\` with a locale's rules`);
        return plain.apply(this, values);
      },
    });
  }
}

// Each engine has its own rules for a date in any form but that of the standard.
const STANDARD_DATE = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])(T([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{3})?)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)?)?$/;
const LAST_DAYS = /^(\d{4}-(0[13-9]|1[0-2]))-(29|30)|^(\d{4}-(0[13578]|1[02]))-31/;

function checked(text) {
  if (typeof text === "string" && text && !STANDARD_DATE.test(text.replace(LAST_DAYS, "$1$4-28"))) {
    approximate("a date that is not in the form of ISO 8601, in V8's own reading");
  }
  return text;
}

const parse = Date.parse;
define(Date, { parse: (text) => parse(checked(String(text))) });
define(globalThis, {
  Date: new Proxy(Date, {
    construct: (kind, values, target) => Reflect.construct(kind, values.length === 1 ? values.map(checked) : values, target),
  }),
});
define(Date.prototype, { constructor: Date });

// What is loaded after a fork is loaded on each path, so the files that a source may need are loaded with it.
exports.prepareFor = (source) => {
  for (const [file, names] of Object.entries(HOMES)) {
    if (names.some((name) => source.includes(name))) require(`./${file}.cjs`);
  }
};
