// The host of a URL, by the URL Standard. Each parser returns null for a text that is not valid.
"use strict";

const { lack } = require("./lacking.cjs");
const { encoder, decode } = require("./percent.cjs");

const encodeControls = encoder("");

function ipv4(parts) {
  const number = (it) => (/^0x[\da-f]*$/.test(it) ? parseInt(`0${it.slice(2)}`, 16) : /^(0[0-7]*|[1-9]\d*)$/.test(it) ? parseInt(it, it[0] === "0" ? 8 : 10) : NaN);
  const numbers = parts.map(number);
  const last = numbers.pop();
  if (numbers.length > 3 || !numbers.every((it) => it < 256) || !(last < 256 ** (4 - numbers.length))) return null;
  for (let shift = 24 - 8 * numbers.length; shift >= 0; shift -= 8) numbers.push((last >>> shift) & 255);
  return numbers.join(".");
}

function ipv6(text) {
  const asGroups = (_, before, address) => {
    const bytes = address.split(".").map((it) => (/^(0|[1-9]\d*)$/.test(it) && it < 256 ? +it : NaN));
    return bytes.some(Number.isNaN) ? "x" : before + [0, 2].map((at) => (bytes[at] * 256 + bytes[at + 1]).toString(16)).join(":");
  };
  const halves = text.replace(/(:)(\d+\.\d+\.\d+\.\d+)$/, asGroups).split("::").map((it) => (it ? it.split(":") : []));
  const missing = 8 - halves.flat().length;
  if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing) || !halves.flat().every((it) => /^[\da-f]{1,4}$/i.test(it))) return null;
  const whole = [...halves[0], ...Array(missing).fill("0"), ...(halves[1] ?? [])].map((it) => parseInt(it, 16).toString(16)).join(":");
  const [zeros] = [...whole.matchAll(/(^|:)0(:0)+(:|$)/g)].sort((a, b) => b[0].split("0").length - a[0].split("0").length);
  return `[${zeros ? `${whole.slice(0, zeros.index)}::${whole.slice(zeros.index + zeros[0].length)}` : whole}]`;
}

exports.parseHost = (text, isSpecial) => {
  if (text[0] === "[") return text.endsWith("]") ? ipv6(text.slice(1, -1)) : null;
  if (!isSpecial) return /[\0 #/:<>?@[\\\]^|]/.test(text) ? null : encodeControls(text);
  const decoded = decode(text);
  if (/[^\0-\x7f]|(^|\.)xn--/i.test(decoded)) lack("an international domain name");
  if (!decoded || /[^!-~]|[#%/:<>?@[\\\]^|]/.test(decoded)) return null;
  const domain = decoded.toLowerCase();
  const parts = (domain.length > 1 ? domain.replace(/\.$/, "") : domain).split(".");
  return /^(\d+|0x[\da-f]*)$/.test(parts.at(-1)) ? ipv4(parts) : domain;
};
