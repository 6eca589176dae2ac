// Infers the shape of each argument from its declared type.
"use strict";

const shapes = require("./anabranch_shapes.cjs");
const { lookUp } = require("./anabranch_spell.cjs");
const { named } = require("./anabranch_syntax.cjs");

const { Refusal, constant, union, scalar } = shapes;
// The most elements of a container where it is no part of another, and where it is.
const [ELEMENTS, ENTRIES, INNER_ELEMENTS] = [4, 2, 2];
const CONSTANTS = { __proto__: null, null: null, undefined, void: undefined, true: true, false: false };
const LISTS = { __proto__: null, array: "Array", readonlyarray: "Array", iterable: "Array", arraylike: "Array", set: "Set", readonlyset: "Set" };
const MAPS = { __proto__: null, record: "Object", object: "Object", map: "Map", readonlymap: "Map" };

// No value of a type can be made.
class Unknown extends Refusal {}

function attempt(infer) {
  try {
    return [infer()];
  } catch (error) {
    if (error instanceof Unknown) return [];
    throw error;
  }
}

class Inference {
  // The named types and the containers around the value whose shape is inferred.
  around = [];

  constructor(declarations, namespace, depth) {
    Object.assign(this, { declarations, namespace, depth });
  }

  inside(outer, infer) {
    if (this.around.filter((it) => it === outer).length >= this.depth) throw new Unknown(`\`${outer}\` is nested more deeply than --depth`);
    this.around.push(outer);
    try {
      return infer();
    } finally {
      this.around.pop();
    }
  }

  container(kind, most, element) {
    const bound = this.around.includes("[]") ? Math.min(most, INNER_ELEMENTS) : most;
    const [shape] = this.around.length ? attempt(() => this.inside("[]", element)) : [this.inside("[]", element)];
    return shapes.run(kind, shape ?? shapes.tuple([]), shape ? bound : 0);
  }

  // `scope` has a function for each type parameter, which gives its shape.
  of(type, scope) {
    const inner = (it) => this.of(it, scope);
    if (type.kind === "constant") return constant(type.value);
    if (type.kind === "tuple") return shapes.tuple(type.parts.map(inner));
    if (type.kind === "function") return shapes.callback(inner(type.result));
    if (type.kind === "name") return scope.get(type.name)?.() ?? this.declared(type, scope) ?? this.standard(type, inner);
    if (type.kind === "union") {
      const options = type.parts.flatMap((it) => attempt(() => inner(it)));
      return options.length ? union(options) : inner(type.parts[0]);
    }
    if (type.kind === "intersection") {
      const parts = type.parts.map(inner);
      return parts.find((it) => !it.fields) ?? this.record(parts.flatMap((it) => it.fields));
    }
    if (type.kind !== "object") throw new Unknown(`${type.name} is not followed`);
    const [first] = type.members;
    if (first?.name === "") return inner(first.type);
    if (first?.isIndex) return inner(named("Record", named("string"), first.type));
    const field = ({ name, isOptional, type }) => (isOptional ? attempt(() => inner(type)) : [inner(type)]).map((shape) => ({ name, isOptional, shape }));
    return this.record(type.members.filter((it) => it.name && it.type).flatMap(field));
  }

  record(all) {
    const fields = all.filter((it, at) => all.findIndex(({ name }) => name === it.name) === at);
    return { ...shapes.record(fields), fields };
  }

  declared({ name, parts }, scope) {
    const all = this.declarations.types.get(name);
    const { value } = lookUp(this.namespace, name);
    if (typeof value === "function" && value.prototype && (!all || all.some((it) => it.isClass))) return this.instance(name, value);
    if (!all) return undefined;
    if (all[0].isClass) throw new Unknown(`the script does not export the class \`${name}\``);
    const given = all[0].generics.map((it, at) => [it.name, () => (parts[at] ? this.of(parts[at], scope) : this.of(it.type, new Map()))]);
    const type = all.length > 1 ? { kind: "intersection", parts: all.map((it) => it.type) } : all[0].type;
    return this.inside(name, () => this.of(type, new Map(given)));
  }

  standard({ name, parts }, inner) {
    const [lower, [first = named("any"), second = named("any")]] = [name.toLowerCase(), parts];
    if (name in CONSTANTS) return constant(CONSTANTS[name]);
    if (lower === "string") return shapes.string(this.around.includes("[]"));
    if (lower === "number" || lower === "integer") return shapes.number;
    if (lower === "boolean" || lower === "bool") return scalar("bool");
    if (["Buffer", "Uint8Array"].includes(name)) return scalar("bytes", shapes.LETTERS);
    if (name === "Date") return shapes.instance("Date", Date, [{ name: "time", shape: shapes.number }]);
    if (name === "URL") return shapes.instance("URL", URL, [{ name: "text", shape: shapes.string(false) }]);
    if (lower === "function") return shapes.callback(constant(undefined));
    if (["any", "unknown", "mixed"].includes(name)) return union(["string", "number", "boolean", "null", "undefined"].map((it) => inner(named(it))));
    if (lower in LISTS) return this.container(LISTS[lower], ELEMENTS, () => inner(first));
    if (lower in MAPS) return this.container(MAPS[lower], ENTRIES, () => shapes.tuple([inner(parts.length ? first : named("string")), inner(second)]));
    if (["Readonly", "NonNullable"].includes(name)) return inner(first);
    if (["Partial", "Required"].includes(name) && inner(first).fields) {
      return this.record(inner(first).fields.map((it) => ({ ...it, isOptional: name === "Partial" })));
    }
    throw new Unknown(`\`${name}\` is no type that can be made`);
  }

  instance(title, Kind) {
    return this.inside(title, () => union(this.signatures(title, Kind, []).map((fields) => shapes.instance(`:${title}`, Kind, fields))));
  }

  // For each way to call a function, the name and the shape of each argument. `given` has those of `--param`.
  signatures(title, callee, given) {
    const documented = { generics: [], parameters: this.declarations.documented(callee) };
    const isDocumented = documented.parameters.length && documented.parameters.every((it) => it.type);
    const declared = isDocumented ? [] : this.declarations.signatures(title);
    const each = (signature) => this.parameters(title, signature, given);
    const usable = declared.flatMap((it) => attempt(() => each(it)));
    return usable.length ? usable.slice(0, given.length ? 1 : undefined) : [each(declared[0] ?? documented)];
  }

  parameters(title, { generics, parameters }, given) {
    const scope = new Map(generics.map((it) => [it.name, () => this.of(it.type, new Map())]));
    const one = ({ name, type, isOptional, isRest }, at) => {
      const infer = () => {
        if (!type) throw new Unknown(`cannot tell what \`${name}\` of \`${title}\` takes; give it a type in JSDoc or a .d.ts, or give its --param`);
        return this.of(isRest && type.name === "Array" ? type.parts[0] : type, scope);
      };
      const shape = given[at] ?? (isOptional || isRest ? union([...(isRest && type ? [] : [constant(undefined)]), ...attempt(infer)]) : infer());
      return { name: name || `argument ${at + 1}`, shape };
    };
    return (given.length ? given.map((_, at) => parameters[at] ?? {}) : parameters).map(one);
  }
}

module.exports = { Inference };
