// Finds the functions under test, and makes the arguments of one. Only the engine runs this; a replay has the values.
"use strict";

const shapes = require("./anabranch_shapes.cjs");
const { lookUp } = require("./anabranch_spell.cjs");

// The bytes of the input of a fuzz target for Jazzer.js.
const FUZZ_BYTES = 16;

// The name of each public function, class and method, once.
function allFunctions(namespace) {
  const [titles, seen] = [[], new Set()];
  const visit = (title, value, depth) => {
    if (Object(value) !== value || seen.has(value)) return;
    seen.add(value);
    const isOwn = typeof value === "function" && require("_anabranch").isUnderTest(value.fileName ?? "");
    if (isOwn && !(value.prototype instanceof Error)) {
      const methods = Object.getOwnPropertyNames(value.prototype ?? {}).filter((it) => it !== "constructor" && it[0] !== "_");
      titles.push(title, ...methods.filter((it) => memberOf(value, it)).map((it) => `${title}.${it}`));
    }
    if (depth < 2 && (isOwn || Object.getPrototypeOf(value) === Object.prototype)) visitParts(value, `${title}.`, depth + 1);
  };
  const visitParts = (home, prefix, depth) => {
    const isPublic = (it) => /^[a-z$][\w$]*$/i.test(it) && !["prototype", "caller", "arguments", "default"].includes(it);
    for (const name of Object.getOwnPropertyNames(home).filter(isPublic)) visit(prefix + name, home[name], depth);
  };
  visitParts(namespace, "", 0);
  if (typeof namespace.default === "function") visit(namespace.default.name || "default", namespace.default, 2);
  if (Object(namespace.default) === namespace.default) visitParts(namespace.default, "", 0);
  return titles;
}

// The function of a method or a getter.
function memberOf(kind, name) {
  for (let home = kind.prototype; home; home = Object.getPrototypeOf(home)) {
    const { get, value } = Object.getOwnPropertyDescriptor(home, name) ?? {};
    if (get || value) return get ?? (typeof value === "function" ? value : undefined);
  }
}

let declarations;

// A function under test, with the shapes of its arguments.
class Target {
  constructor(namespace, title, words) {
    const { owner, method, value } = (this.found = lookUp(namespace, title));
    const callee = owner ? memberOf(owner, method) : value;
    if (typeof callee !== "function") {
      throw new shapes.Refusal(`the script exports no function \`${title}\`; it has ${allFunctions(namespace).join(", ") || "none at all"}`);
    }
    const given = words.param.map((it) => (it === "auto,0,0" ? undefined : shapes.described(it.split(","))));
    if (title === "fuzz" && !given.length) given.push(shapes.scalar("bytes", FUZZ_BYTES));
    declarations ??= new (require("./anabranch_declarations.cjs").Declarations)(words.file[0], words.root[0]);
    const inference = new (require("./anabranch_types.cjs").Inference)(declarations, namespace, +words.depth[0]);
    const self = owner ? [{ name: "self", shape: inference.instance(title.slice(0, -method.length - 1), owner) }] : [];
    const declaredAs = callee === namespace.default && !declarations.signatures(title).length ? "default" : title;
    Object.assign(this, { title, ways: inference.signatures(declaredAs, callee, given).map((fields) => [...self, ...fields]) });
  }

  bounds(isWide) {
    return this.ways.map((fields) => `${this.title}(${fields.map((it) => `${it.name}: ${it.shape.describe(isWide)}`).join(", ")})`).join(" or ");
  }

  makeArguments() {
    return this.ways[shapes.choose(this.ways.length)].map((it) => it.shape.make(`(${it.name}`));
  }
}

module.exports = { Target, allFunctions };
