// Finds what JSDoc and a package's `.d.ts` files say of its functions and types. Names are taken without their namespaces.
"use strict";

const path = require("node:path");
const { readText } = require("_anabranch");
const { Reader, named, unquoted } = require("./anabranch_syntax.cjs");

const candidates = (file) => [".d.ts", ".d.mts", ".d.cts", "/index.d.ts"].map((it) => file.replace(/(\.d)?\.[cm]?[jt]s$/, "") + it);

// The tags of a comment, each with its type and its name.
function tagsOf(comment) {
  const parse = (text) => {
    const [, tag, rest] = /^(\w*)\s*(.*)/s.exec(text);
    let end = 0;
    for (let depth = 0; rest[0] === "{" && end < rest.length && (depth || !end); end++) depth += (rest[end] === "{") - (rest[end] === "}");
    const [, bracket, name] = /^\s*(\[?)([\w$.]*)/.exec(rest.slice(end));
    const reader = new Reader(rest.slice(1, Math.max(end - 1, 0)));
    const [isRest, type] = [reader.take("..."), end ? reader.type() : undefined];
    return { tag, name, isRest, type: isRest ? named("Array", type) : type, isOptional: !!bracket || reader.peek() === "=" };
  };
  return comment.replace(/^\s*\*/gm, "").split(/(?:^|\s)@/).slice(1).map(parse);
}

// The tags whose names go on after this start, such as the fields of `options`.
function fieldsOf(tags, start) {
  const own = tags.filter((it) => it.name.startsWith(start) && !it.name.slice(start.length).includes("."));
  return own.map((it) => {
    const members = fieldsOf(tags, `${it.name}.`);
    return { ...it, name: it.name.slice(start.length), type: members.length ? { kind: "object", members } : it.type, modifiers: [] };
  });
}

class Declarations {
  // For each name, the declarations of a type, and the types of a value.
  types = new Map();
  values = new Map();
  sources = new Map();

  constructor(file, root) {
    const manifest = JSON.parse(readText(`${root}/package.json`) ?? "{}");
    const listed = [manifest.types, manifest.typings, /"types":"([^"]*)"/.exec(JSON.stringify(manifest.exports))?.[1], "index"].filter(Boolean);
    const homes = [`${root}/node_modules`, root.replace(/(\/node_modules)\/(@[^/]*\/)?[^/]*$/, "$1")];
    const published = homes.map((it) => `${it}/@types/${manifest.name?.replace(/^@(.*)\//, "$1__")}`);
    const inside = published.map((it) => path.join(it, path.relative(root, file)));
    [file, ...inside, ...listed.map((it) => path.join(root, it)), ...published].some((it) => this.readFile(it));
  }

  static add(table, name, value) {
    table.set(name, [...(table.get(name) ?? []), value]);
  }

  // Returns whether a module has a file of declarations.
  readFile(module) {
    const file = candidates(module).find(readText);
    if (file && !this.sources.has(file)) {
      const reader = new Reader(this.sources.set(file, readText(file)).get(file));
      while (reader.peek()) this.readStatement(reader, file);
    }
    return file !== undefined;
  }

  readStatement(reader, file) {
    const [isDefault, word, add] = [reader.peek(-1) === "default", reader.next(), Declarations.add];
    if (reader.peek()[1] === "." && ["from", "("].includes(word) && /^["']/.test(reader.peek())) {
      this.readFile(path.resolve(path.dirname(file), unquoted(reader.next())));
    } else if ((word === "default" || (word === "=" && reader.peek(-2) === "export")) && !["function", "class"].includes(reader.peek())) {
      this.mainName ??= reader.peek();
    } else if (word === "function") {
      const name = /^[\w$]/.test(reader.peek()) ? reader.next() : "default";
      add(this.values, name, reader.signature());
      if (isDefault) this.mainName ??= name;
    } else if (["const", "let", "var"].includes(word) && reader.peek(1) === ":") {
      add(this.values, reader.next(), (reader.next(), reader.type()));
    } else if (["type", "interface", "class", "enum"].includes(word) && ["=", "<", "{", "extends", "implements"].includes(reader.peek(1))) {
      const [name, generics] = [reader.next(), reader.generics()];
      add(this.types, name, { generics, isClass: word === "class", type: this.readBody(reader, word) });
      if (isDefault) this.mainName ??= name;
    }
  }

  readBody(reader, word) {
    if (word === "type") return (reader.next(), reader.type());
    const bases = [];
    while (reader.peek() && !reader.take("{")) bases.push((reader.next(), reader.postfix()));
    if (word !== "enum") return { kind: "intersection", parts: [reader.object(), ...bases] };
    let value = -1;
    const option = () => ({ kind: "constant", value: (value = (reader.next(), reader.take("=")) ? reader.type().value : value + 1) });
    return { kind: "union", parts: reader.list("}", option) };
  }

  // The text of a source, after its `@typedef`s have been taken.
  sourceOf(file) {
    if (!this.sources.has(file)) {
      const source = this.sources.set(file, readText(file) ?? "").get(file);
      for (const tags of (source.match(/\/\*\*[^]*?\*\//g) ?? []).filter((it) => it.includes("@typedef")).map((it) => tagsOf(it.slice(3, -2)))) {
        tags.forEach(({ tag, name, type }, at) => {
          const [own] = tags.slice(at + 1).reduce(([all, hasEnded], it) => (hasEnded || it.tag === "typedef" ? [all, true] : [[...all, it]]), [[]]);
          const members = fieldsOf(own.filter((it) => it.tag.startsWith("prop")), "");
          if (tag === "typedef" && type?.name !== name) Declarations.add(this.types, name, { generics: [], type: members.length ? { kind: "object", members } : type });
        });
      }
    }
    return this.sources.get(file);
  }

  // The parameters in a function's own source, with the types of the comment before it.
  documented(callee) {
    const [text, source] = [Function.prototype.toString.call(callee), this.sourceOf(callee.fileName ?? "")];
    const isClass = /^class\b/.test(text);
    const start = isClass ? text.search(/\bconstructor\s*\(/) : 0;
    if (start < 0) return Object.getPrototypeOf(callee).prototype ? this.documented(Object.getPrototypeOf(callee)) : [];
    const reader = new Reader(text.slice(start, start + 2000));
    while (reader.peek() && reader.peek() !== "(" && reader.peek(1) !== "=>") reader.next();
    const own = reader.take("(") ? reader.parameters() : [{ name: reader.next() }];
    const lineStart = source.split("\n", Math.max(callee.lineNumber - 1, 0)).join("\n").length;
    const tagsAt = (at) => {
      const [before, end] = [source.slice(0, at), source.lastIndexOf("*/", at)];
      const isNear = at >= 0 && end >= 0 && /^\*\/\s*[^\n;{}]*$/.test(before.slice(end));
      return isNear ? tagsOf(before.slice(before.lastIndexOf("/*", end) + 2, end)).filter((it) => /^(param|arg)/.test(it.tag)) : [];
    };
    const at = source.indexOf(text, isClass ? 0 : lineStart);
    const tags = fieldsOf([at + start, at].map(tagsAt).find((it) => it.length) ?? [], "");
    const describe = (it, index) => {
      const tag = tags.find(({ name }) => name === it.name) ?? tags[index];
      return { ...it, name: it.name || tag?.name, type: tag?.type, isOptional: it.isOptional || tag?.isOptional };
    };
    return own.map(describe);
  }

  // The declared signatures of what a name with dots stands for. A class has those of its constructor.
  signatures(title) {
    const [owner, last] = [undefined, ...title.split(".").map((it) => (it === "default" ? (this.mainName ?? it) : it))].slice(-2);
    const members = (type, name) => {
      if (type.kind === "name") return (this.types.get(type.name) ?? []).flatMap((it) => members(it.type, name));
      if (type.kind === "intersection") return type.parts.map((it) => members(it, name)).find((it) => it.length) ?? [];
      return type.kind === "object" ? type.members.filter((it) => it.name === name).map((it) => it.type) : name ? [] : [type];
    };
    const owners = (it) => [named(it), ...(this.values.get(it) ?? [])];
    const ways = [
      owner ? owners(owner).flatMap((it) => members(it, last)) : [],
      members(named(last), "constructor"),
      this.values.get(last) ?? [],
      owners(this.mainName).flatMap((it) => members(it, last)),
    ];
    return (ways.find((it) => it.length) ?? []).flatMap((it) => members(it, "")).filter((it) => it.kind === "function");
  }
}

module.exports = { Declarations };
