// The module `readline`, for the lines of stdin.
"use strict";

const EventEmitter = require("./events.cjs");
const { complete, lack } = require("./lacking.cjs");

function createInterface(options) {
  const [input, reader] = [options.input ?? options, new EventEmitter()];
  if (input !== require("./stdin.cjs")) lack("`readline` on another stream than stdin");
  let [text, isClosed] = ["", false];
  reader.close = () => {
    if (isClosed) return;
    isClosed = true;
    reader.emit("close");
  };
  input.on("data", (chunk) => (text += chunk));
  input.on("end", () => {
    const lines = text.split(/\r?\n|\r/);
    // As in Node, the lines of a chunk are given even after `close`.
    for (const line of lines.at(-1) ? lines : lines.slice(0, -1)) reader.emit("line", line);
    reader.close();
  });
  reader[Symbol.asyncIterator] = async function* () {
    const lines = [];
    await new Promise((resolve) => reader.on("line", (line) => lines.push(line)).on("close", resolve));
    yield* lines;
  };
  return complete(reader, "readline's ", "question prompt setPrompt pause resume write", false);
}

module.exports = complete({ createInterface }, "readline.", "Interface clearLine clearScreenDown cursorTo emitKeypressEvents moveCursor promises");
