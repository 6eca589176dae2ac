// Finds modules as Node does, and runs callbacks in its order.
import dual from "dual";
import { how } from "dual/parts/old";
import old from "@scope/old";
import { near } from "#near";
import data from "./data.json" with { type: "json" };
import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const require = createRequire(import.meta.url);
console.log(dual, how, old, near, data, typeof createHash, import.meta.url.endsWith("/main.mjs"));
for (const name of ["dual/lib/old.js", "dual/parts/new", "absent", "./absent"]) {
  console.log(await import(name).catch((error) => error.code));
}
console.log(require("dual") === require("dual/parts/old"));

await sleep(1);
setTimeout(() => {
  setTimeout(() => console.log("timer"), 50);
  setImmediate(() => console.log("immediate"));
  Promise.resolve().then(() => console.log("job"));
  process.nextTick(() => console.log("tick"));
  clearTimeout(setTimeout(() => console.log("cleared"), 2));
  let turns = 0;
  const interval = setInterval(() => ++turns === 3 && (clearInterval(interval), Promise.reject(turns)), 60);
  setTimeout(() => console.log("never"), 100000).unref();
});
process.on("unhandledRejection", (reason) => console.log("rejected", reason));
process.on("exit", (code) => console.log("exit", code));
