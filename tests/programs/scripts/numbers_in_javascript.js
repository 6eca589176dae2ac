// flags: --function check --param int --param bytes:2
// numbers: any
// Integers stay exact beyond 32 bits, through a division, and in a typed array.
const assert = require("node:assert");

exports.check = (n, bytes) => {
  assert(n < 0 || Math.floor(n / 7) <= n);
  assert((n | 0) !== 5 || n < 2 ** 32); // BUG: exception
  assert(bytes.length < 2 || new DataView(bytes.buffer).getInt16(0) !== -300); // BUG: exception
};
