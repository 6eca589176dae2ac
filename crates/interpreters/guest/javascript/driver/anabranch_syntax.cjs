// Reads the types of TypeScript and of JSDoc. A type is an object with a `kind`, which is `unknown` for what is not followed.
"use strict";

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\.|(?!\1)[^\\])*\1|-?\d[\w.]*|[\w$#]+|=>|\.\.\.|\S/g;
const CLOSING = { __proto__: null, "(": ")", "[": "]", "{": "}", "<": ">" };
const MODIFIERS = ["readonly", "public", "private", "protected", "static", "abstract", "declare", "override", "get", "set"];

const named = (name, ...parts) => ({ kind: "name", name, parts });
const unquoted = (token) => (/^["']/.test(token) ? token.slice(1, -1) : token);

class Reader {
  at = 0;

  constructor(text) {
    this.tokens = (text.match(TOKEN) ?? []).filter((it) => it[0] !== "/" || it.length === 1);
  }

  peek(ahead = 0) {
    return this.tokens[this.at + ahead] ?? "";
  }

  next() {
    return this.tokens[this.at++] ?? "";
  }

  take(token) {
    return this.peek() === token && ++this.at > 0;
  }

  // Passes a token, or all up to the bracket that closes it.
  skip() {
    const closing = CLOSING[this.next()];
    while (closing && this.peek() && !this.take(closing)) closing !== ">" && this.peek() === "<" ? this.next() : this.skip();
  }

  // The items up to a closing bracket. What an item leaves before its separator, such as a default, is passed.
  list(closing, item, separators = [","]) {
    const items = [];
    while (this.peek() && !this.take(closing)) {
      const start = this.at;
      items.push(item());
      if (separators.length === 1 || this.at === start) while (this.peek() && ![closing, ...separators].includes(this.peek())) this.skip();
      separators.some((it) => this.take(it));
    }
    return items;
  }

  // The names of a declaration's own type parameters, each with what stands for it if none is given.
  generics() {
    const parameter = () => ({ name: (this.take("const"), this.next()), type: this.take("extends") || this.take("=") ? this.type() : named("any") });
    return this.take("<") ? this.list(">", parameter) : [];
  }

  // What follows the opening bracket, in a declaration or in a function's own source.
  parameters() {
    const parameter = () => {
      while (MODIFIERS.includes(this.peek()) && /^[\w$]/.test(this.peek(1))) this.next();
      const [isRest, name] = [this.take("..."), CLOSING[this.peek()] ? "" : this.peek()];
      this.skip();
      const isOptional = this.take("?");
      return { name, isRest, type: this.take(":") ? this.type() : undefined, isOptional: isOptional || this.peek() === "=" };
    };
    return this.list(")", parameter).filter((it) => it.name !== "this");
  }

  signature() {
    const [generics, parameters] = [this.generics(), (this.take("("), this.parameters())];
    return { kind: "function", generics, parameters, result: this.take(":") || this.take("=>") ? this.type() : named("void") };
  }

  member() {
    const modifiers = [];
    while (MODIFIERS.includes(this.peek()) && /^[\w$#["']/.test(this.peek(1))) modifiers.push(this.next());
    const isIndex = this.peek() === "[";
    const name = isIndex ? (this.skip(), undefined) : ["(", "<"].includes(this.peek()) ? "" : unquoted(this.next());
    const isOptional = this.take("?");
    const type = ["(", "<"].includes(this.peek()) ? this.signature() : this.take(":") ? this.type() : named("any");
    return { name, isIndex, isOptional, type, modifiers };
  }

  // What follows the opening brace.
  object() {
    return { kind: "object", members: this.list("}", () => this.member(), [",", ";"]) };
  }

  isArrow() {
    const start = this.at;
    this.skip();
    const found = this.peek() === "=>";
    this.at = start;
    return found;
  }

  primary() {
    if (this.peek() === "<" || (this.peek() === "(" && this.isArrow())) return this.signature();
    const token = this.next();
    if (token === "(") return this.list(")", () => this.type())[0] ?? named("void");
    if (token === "{") return this.object();
    if (token === "[") return { kind: "tuple", parts: this.list("]", () => (this.peek(1) === ":" && (this.at += 2), this.type())) };
    if (token === "readonly" || token === "!") return this.postfix();
    if (token === "?" && /^[\w$({[]/.test(this.peek())) return { kind: "union", parts: [this.postfix(), named("null")] };
    if (token === "*" || token === "?") return named("any");
    if (token === "function" && this.peek() === "(") return this.signature();
    if (/^["'\d-]/.test(token)) return { kind: "constant", value: /^["']/.test(token) ? unquoted(token) : Number(token) };
    if (token[0] === "`") return named("string");
    if (["keyof", "typeof", "infer", "unique", "new", "asserts"].includes(token)) return (this.postfix(), { kind: "unknown", name: token });
    let name = token;
    if (token === "import") this.skip();
    while (this.take(".") && this.peek() !== "<") name = this.next();
    const parts = this.take("<") ? this.list(">", () => this.type()) : [];
    return this.take("is") ? (this.type(), named("boolean")) : named(name, ...parts);
  }

  postfix() {
    let type = this.primary();
    while (this.peek() === "[" && this.peek(2) !== ":") {
      type = this.peek(1) === "]" ? named("Array", type) : { kind: "unknown", name: "an indexed type" };
      this.skip();
    }
    return type;
  }

  joined(sign, kind, part) {
    const parts = [(this.take(sign), part())];
    while (this.take(sign)) parts.push(part());
    return parts.length > 1 ? { kind, parts } : parts[0];
  }

  type() {
    const type = this.joined("|", "union", () => this.joined("&", "intersection", () => this.postfix()));
    if (!this.take("extends")) return type;
    for (const sign of ["?", ":", ""]) [this.type(), this.take(sign)];
    return { kind: "unknown", name: "a conditional type" };
  }
}

module.exports = { Reader, named, unquoted };
