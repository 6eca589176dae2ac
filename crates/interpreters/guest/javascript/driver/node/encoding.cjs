// `TextEncoder`, `TextDecoder` and `StringDecoder`, for UTF-8.
"use strict";

const { codec, nameOf, encodeUtf8, decodeUtf8 } = require("./codecs.cjs");
const { check, coded, lack } = require("./lacking.cjs");

function bytesOf(input) {
  check(ArrayBuffer.isView(input) || input instanceof ArrayBuffer, "input", "ArrayBuffer or ArrayBufferView");
  return ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
}

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return Uint8Array.from(encodeUtf8(`${text}`));
  }

  encodeInto(text, target) {
    let [read, written] = [0, 0];
    for (const letter of text) {
      const bytes = encodeUtf8(letter);
      if (written + bytes.length > target.length) break;
      target.set(bytes, written);
      [read, written] = [read + letter.length, written + bytes.length];
    }
    return { read, written };
  }
}

class TextDecoder {
  #pending = [];
  #hasBegun = false;

  constructor(label = "utf-8", options = {}) {
    if (nameOf(label) !== "utf8") lack("`TextDecoder` for another encoding than UTF-8");
    Object.defineProperties(this, { encoding: { value: "utf-8" }, fatal: { value: !!options?.fatal }, ignoreBOM: { value: !!options?.ignoreBOM } });
  }

  decode(input = new Uint8Array(), options = {}) {
    const [bytes, isFirst] = [[...this.#pending, ...bytesOf(input)], !this.#hasBegun];
    const [text, hasError, rest] = decodeUtf8(bytes, options?.stream);
    [this.#pending, this.#hasBegun] = [bytes.slice(bytes.length - rest), options?.stream && (text || !isFirst)];
    if (hasError && this.fatal) throw coded(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", "The encoded data was not valid for encoding utf-8");
    return isFirst && !this.ignoreBOM && text[0] === "\ufeff" ? text.slice(1) : text;
  }
}

// It is a function, since older code calls it without `new`.
function StringDecoder(encoding) {
  codec(encoding || undefined);
  this.encoding = nameOf(encoding || "utf8");
  if (/^(base64|utf16)/.test(this.encoding)) lack(`\`StringDecoder\` for ${this.encoding}`);
  Object.defineProperty(this, "_decoder", { value: new TextDecoder("utf-8", { ignoreBOM: true }) });
}

Object.assign(StringDecoder.prototype, {
  write(input) {
    if (typeof input === "string") return input;
    return this.encoding === "utf8" ? this._decoder.decode(input, { stream: true }) : codec(this.encoding).decode(bytesOf(input));
  },
  end(input = "") {
    return this.write(input) + this._decoder.decode();
  },
});

module.exports = { TextEncoder, TextDecoder, StringDecoder };
