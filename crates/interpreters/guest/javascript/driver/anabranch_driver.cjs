// Runs a script, or calls one of its functions, and reports how that ends. Replay runs it on Node.
// Its words are NAME=VALUE, then `--` and the script's arguments.
"use strict";

const Module = require("node:module");
const api = require("_anabranch");
const { spell, typeOf, isAllowed, runToEnd, exposing, lookUp, call } = require("./anabranch_spell.cjs");

const LONGEST_TEXT = 4096;
// The entry with which the command asks for the list of functions.
const LISTING = 2 ** 32 - 1;

const end = process.argv.indexOf("--");
const words = { function: [], all: [], param: [], allow: [], arguments: [], passed: [] };
for (const word of process.argv.slice(2, end)) (words[word.split("=", 1)[0]] ??= []).push(word.slice(word.indexOf("=") + 1));
const [[file], hasCall, isReplay] = [words.file, words.function.length + words.all.length > 0, words.passed.length > 0];
const { reallyExit, emit } = process;
// The result and the arguments, once the call has returned.
let [returned, isLoading] = [undefined, hasCall];

const shortened = (text) => (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text).toWellFormed();

function finish(outcome) {
  api.result(JSON.stringify(outcome));
  reallyExit(0);
}

// The frames of an exception that are in files, innermost first.
function stackOf(thrown) {
  const { stack } = (typeof thrown?.stack === "string" ? thrown : api.lastThrow()) ?? {};
  const frame = ([, name = "", url, place, line]) => ({ function: name, file: url ? decodeURIComponent(place) : place, line: +line });
  const frames = [...(stack ?? "").matchAll(/^ +at (?:async )?(?:(.*?) \()?(file:\/\/)?(\/.*):(\d+):\d+\)?$/gm)].map(frame);
  return frames.filter((it) => !it.file.startsWith(`${__dirname}/`));
}

function messageOf(thrown) {
  if (!(thrown instanceof Error)) return `${spell(thrown)} was thrown`;
  return typeOf(thrown) + (thrown.message && typeof thrown.message === "string" ? `: ${thrown.message}` : "");
}

function refuse(thrown) {
  if (typeOf(thrown) === "Refusal") api.refuse(thrown.message);
  const places = [...(thrown?.fileName ? [{ file: thrown.fileName, line: thrown.lineNumber }] : stackOf(thrown))];
  api.refuse(["the script cannot be loaded:", ...places.map((it) => `  ${it.file}:${it.line}`), messageOf(thrown)].join("\n"));
}

// Whether a module is missing or has wrong syntax, and no input can be the cause.
function isFailureToLoad(thrown) {
  const isOfCompiler = thrown instanceof SyntaxError && (thrown.fileName?.startsWith("/") || !stackOf(thrown).length);
  const isOfLoader = isOfCompiler || /MODULE_NOT_FOUND|ERR_PACKAGE/.test(thrown?.code);
  return !isReplay && isOfLoader && stackOf(thrown).every((it) => it.function === "<anonymous>" || it.function === "");
}

function fail(thrown) {
  api.trace(false);
  if (isLoading || (!hasCall && isFailureToLoad(thrown))) refuse(thrown);
  api.conclude(typeOf(thrown));
  const fields = { kind: "exception", type: typeOf(thrown), message: shortened(messageOf(thrown)) };
  finish(isAllowed(thrown, words.allow) ? { bug: false, ...fields } : { bug: true, ...fields, file: "", line: 0, stack: stackOf(thrown) });
}

function succeed() {
  api.trace(false);
  api.conclude("");
  finish(returned ? { bug: false, kind: "return", repr: shortened(spell(returned.value)) } : { bug: false, kind: "exit", code: process.exitCode & 255 });
}

// Symbolic arguments are made when the script first looks at them, so that its modules are loaded before any fork.
function setArguments() {
  const argv = [process.argv[0], file, ...process.argv.slice(end + 1)];
  const set = (value) => Object.defineProperty(process, "argv", { value, writable: true, configurable: true }).argv;
  const get = () => {
    const traces = api.trace(false);
    for (const [least, most, length] of words.arguments.map((it) => it.split(",").map(Number))) {
      for (let at = 0; at < most && (at < least || api.make("bool", "more:", 0)); at++) argv.push(decode(api.make("argument", "argument:", length)).toString());
    }
    api.trace(traces);
    return set(argv);
  };
  const decode = words.arguments.length && Buffer.from;
  Object.defineProperty(process, "argv", { get, set, enumerable: true, configurable: true });
}

// The same numbers in the engine and on Node, so that tests repeat.
function fixRandomNumbers() {
  let state = 1;
  Math.random = () => {
    api.leaveOut("`Math.random` gave one fixed sequence of numbers");
    return (state = (state * 48271) % 2147483647) / 2147483647;
  };
}

// In a run of several functions, all that comes before the choice runs once.
function chooseTarget(namespace) {
  const { Target, allFunctions } = require("./anabranch_call.cjs");
  if (words.function.length) return new Target(namespace, words.function[0], words);
  const [titles, index] = [allFunctions(namespace), api.entry()];
  if (index !== LISTING) return new Target(namespace, titles[index], words);
  const objection = (title) => {
    try {
      new Target(namespace, title, words);
      return "";
    } catch (error) {
      return error.message;
    }
  };
  api.announce(JSON.stringify(titles.map((title) => [title, objection(title)])));
  api.make("bool", "", 0);
  return api.assume(false);
}

// What is called, and its arguments.
function prepareCall(namespace) {
  if (isReplay) return [lookUp(namespace, words.function[0]), api.recordedArguments(+words.passed[0], (title) => lookUp(namespace, title).value)];
  const target = chooseTarget(namespace);
  api.announce([...new Set([target.bounds(false), target.bounds(true)])].join("\n"));
  isLoading = api.state.isLoading = false;
  return [target.found, target.makeArguments()];
}

async function callFunction() {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, name, ...rest) {
    return compile.call(this, name === file ? exposing(source, words.function[0]?.split(".")[0] ?? "") : source, name, ...rest);
  };
  api.state.isLoading = true;
  api.trace(true);
  const namespace = await import(file.replace(/[%?#\\]/g, encodeURIComponent));
  api.trace(false);
  const [found, values] = prepareCall(namespace);
  isLoading = false;
  api.trace(true);
  returned = { value: await runToEnd(call(found, values)) };
}

setArguments();
fixRandomNumbers();
Error.stackTraceLimit = 64;
process.emit = function (name, ...values) {
  const wasHeard = emit.call(this, name, ...values);
  const isFailure = name === "uncaughtExceptionMonitor" || (name === "unhandledRejection" && !wasHeard);
  if (isFailure && !process.listenerCount("uncaughtException")) fail(values[0]);
  return name === "exit" ? succeed() : wasHeard;
};
if (hasCall) {
  callFunction().catch(fail);
} else {
  // The script starts when this file has ended, as it would on its own.
  process.nextTick(() => (api.trace(true), Module.runMain(file)));
}
