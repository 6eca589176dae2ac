"use strict";

const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  // Programs to explore are data, and some are faulty on purpose.
  { ignores: ["target/", "**/anabranch-out/", "**/programs/", "examples/", "**/workloads/"] },
  // The report's scripts are one script in the page, and `./x test` gives them to the linter as `whole.js`.
  { ignores: ["crates/results/src/report/*.js", "!crates/results/src/report/whole.js"] },
  configs.recommended,
  { files: ["**/*.cjs"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  // This is Node itself, whose checks of texts name control characters.
  {
    files: ["crates/interpreters/guest/javascript/driver/node/*"],
    languageOptions: { globals: { host: "readonly" } },
    rules: { "no-control-regex": "off", "no-redeclare": ["error", { builtinGlobals: false }] },
  },
  { files: ["crates/results/src/report/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
