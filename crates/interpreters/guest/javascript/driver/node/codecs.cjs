// Texts as bytes and back, in each of Node's encodings.
"use strict";

const { coded } = require("./lacking.cjs");

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const bytesOf = (text) => Uint8Array.from({ length: text.length }, (_, at) => text.charCodeAt(at));
// A symbolic index into a typed array does not fork.
const [ALPHABET, URL_ALPHABET, HEX] = [`${BASE64}+/`, `${BASE64}-_`, "0123456789abcdef"].map(bytesOf);
const [SEXTETS, NIBBLES] = [new Int8Array(256).fill(-1), new Int8Array(256).fill(-1)];
for (const alphabet of [ALPHABET, URL_ALPHABET]) alphabet.forEach((letter, value) => (SEXTETS[letter] = value));
HEX.forEach((letter, value) => (NIBBLES[letter] = NIBBLES[value > 9 ? letter - 32 : letter] = value));

function textOf(codes) {
  let text = "";
  for (let at = 0; at < codes.length; at += 4096) text += String.fromCharCode(...codes.slice(at, at + 4096));
  return text;
}

function encodeUtf8(text) {
  const bytes = [];
  for (let at = 0; at < text.length; at++) {
    let code = text.codePointAt(at);
    if (code < 0x80) {
      bytes.push(code);
      continue;
    }
    if (code > 0xffff) at++;
    else if (code >> 11 === 0x1b) code = 0xfffd;
    const more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    bytes.push(((0xff80 >> more) & 255) | (code >> (6 * more)));
    for (let shift = 6 * more - 6; shift >= 0; shift -= 6) bytes.push(0x80 | ((code >> shift) & 63));
  }
  return bytes;
}

// As the Encoding Standard has it. Returns the text, whether it had an error, and how many bytes at the end begin a letter.
function decodeUtf8(bytes, isPartial) {
  const codes = [];
  let hasError = false;
  for (let at = 0; at < bytes.length; ) {
    const [start, first] = [at, bytes[at++]];
    if (first < 0x80) {
      codes.push(first & 127);
      continue;
    }
    let more = first < 0xc2 || first > 0xf4 ? -1 : first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
    let [code, low, high] = [first & (0x3f >> more), first === 0xe0 ? 0xa0 : first === 0xf0 ? 0x90 : 0x80, first === 0xed ? 0x9f : first === 0xf4 ? 0x8f : 0xbf];
    for (; more > 0 && bytes[at] >= low && bytes[at] <= high; more--) [code, low, high] = [(code << 6) | (bytes[at++] & 63), 0x80, 0xbf];
    if (more > 0 && isPartial && at === bytes.length) return [textOf(codes), hasError, at - start];
    hasError ||= more !== 0;
    codes.push(...(more ? [0xfffd] : code > 0xffff ? [0xd7c0 + (code >> 10), 0xdc00 | (code & 1023)] : [code]));
  }
  return [textOf(codes), hasError, 0];
}

// Node skips what is no digit, and stops at the first padding.
function fromBase64(text) {
  const bytes = [];
  for (let [at, bits, count] = [0, 0, 0]; at < text.length && text[at] !== "="; at++) {
    const value = SEXTETS[text.charCodeAt(at) & 255];
    if (value < 0) continue;
    bits = (bits << 6) | value;
    if ((count += 6) >= 8) bytes.push((bits >> (count -= 8)) & 255);
  }
  return bytes;
}

function toBase64(bytes, alphabet, padding) {
  const codes = [];
  for (let bit = 0; bit < 8 * bytes.length; bit += 6) {
    codes.push(alphabet[(((bytes[bit >> 3] << 8) | bytes[(bit >> 3) + 1]) >> (10 - (bit & 7))) & 63]);
  }
  return textOf(codes) + padding.repeat(-codes.length & 3);
}

function fromHex(text) {
  const bytes = [];
  for (let at = 0; at + 1 < text.length; at += 2) {
    const byte = (NIBBLES[text.charCodeAt(at) & 255] << 4) | NIBBLES[text.charCodeAt(at + 1) & 255];
    if (byte < 0) break;
    bytes.push(byte);
  }
  return bytes;
}

const CODECS = {
  utf8: { encode: encodeUtf8, decode: (bytes) => decodeUtf8(bytes, false)[0] },
  latin1: { encode: bytesOf, decode: (bytes) => textOf([...bytes]) },
  ascii: { encode: bytesOf, decode: (bytes) => textOf([...bytes].map((it) => it & 127)) },
  hex: { encode: fromHex, decode: (bytes) => textOf([...bytes].flatMap((it) => [HEX[it >> 4], HEX[it & 15]])) },
  base64: { encode: fromBase64, decode: (bytes) => toBase64(bytes, ALPHABET, "=") },
  base64url: { encode: fromBase64, decode: (bytes) => toBase64(bytes, URL_ALPHABET, "") },
  utf16le: {
    encode: (text) => text.split("").flatMap((it) => [it.charCodeAt(0) & 255, it.charCodeAt(0) >> 8]),
    decode: (bytes) => textOf(Array.from({ length: bytes.length >> 1 }, (_, at) => bytes[2 * at] | (bytes[2 * at + 1] << 8))),
  },
};
const NAMES = new Map([...Object.keys(CODECS).map((it) => [it, it]), ["utf-8", "utf8"], ["binary", "latin1"]]);
for (const alias of ["ucs2", "ucs-2", "utf-16le"]) NAMES.set(alias, "utf16le");

const nameOf = (encoding) => NAMES.get(`${encoding}`.toLowerCase());

function codec(encoding = "utf8") {
  if (!nameOf(encoding)) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`);
  return CODECS[nameOf(encoding)];
}

module.exports = { codec, nameOf, encodeUtf8, decodeUtf8, NIBBLES };
