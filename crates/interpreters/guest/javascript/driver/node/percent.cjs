// Percent-encoding, as the URL Standard has it.
"use strict";

const { codec, encodeUtf8, NIBBLES } = require("./codecs.cjs");

// A function that encodes the control characters, all beyond ASCII, and those of this class.
function encoder(more) {
  const pattern = new RegExp(`[^ -~]|[${more}]`, "gu");
  return (text) => text.replace(pattern, (it) => codec("hex").decode(encodeUtf8(it)).toUpperCase().replace(/../g, "%$&"));
}

function decode(text, encoding = "utf8") {
  if (!text.includes("%")) return text;
  const [bytes, decoded] = [codec(encoding).encode(text), []];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] === 37 && at + 2 < bytes.length ? (NIBBLES[bytes[at + 1]] << 4) | NIBBLES[bytes[at + 2]] : -1;
    decoded.push(byte < 0 ? bytes[at] : byte);
    at += byte < 0 ? 0 : 2;
  }
  return codec().decode(decoded);
}

// For a part of a query. Where that is not valid, Node takes each letter for one byte.
function unescape(text) {
  if (!/%[\da-f]{2}/i.test(text)) return text;
  try {
    return decodeURIComponent(text);
  } catch {
    return decode(text, "latin1");
  }
}

module.exports = { encoder, decode, unescape };
