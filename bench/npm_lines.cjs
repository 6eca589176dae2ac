// Counts the lines of a package that some texts cover on Node, with Istanbul.
// usage: npm_lines.cjs DRIVER PACKAGE_FOLDER < TEXTS.json
"use strict";

const fs = require("node:fs");
const Module = require("node:module");

const [driver, folder] = process.argv.slice(2);
const instrumenter = Module.createRequire(driver)("istanbul-lib-instrument").createInstrumenter();
// Istanbul may have loaded the package for itself.
for (const file of Object.keys(require.cache)) delete require.cache[file];
console.warn = () => {};
const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file) {
  const isOwn = file.startsWith(`${folder}/`) && !file.includes("node_modules", folder.length);
  return compile.call(this, isOwn ? instrumenter.instrumentSync(source, file) : source, file);
};

const { run } = require(driver);
const thrown = new Set();
for (const text of JSON.parse(fs.readFileSync(0, "utf8"))) {
  try {
    run(text);
  } catch (error) {
    thrown.add(error.stack.split("\n").find((it) => it.includes(folder)));
  }
}

const [all, covered] = [new Set(), new Set()];
for (const [file, { statementMap, s: counts }] of Object.entries(globalThis.__coverage__)) {
  for (const [index, { start }] of Object.entries(statementMap)) {
    for (const lines of counts[index] ? [all, covered] : [all]) lines.add(`${file}:${start.line}`);
  }
}
console.log(JSON.stringify({ lines: all.size, covered: [...covered], exceptions: thrown.size }));
