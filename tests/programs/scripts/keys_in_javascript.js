// flags: --function count --param str:3
// numbers: any
// Keys that are symbolic, in an object and in a map, are equal to others where their texts are.
exports.count = (text) => {
  const [seen, map] = [{ b: 0 }, new Map([["c", 1]])];
  for (const letter of text) {
    seen[letter] = (seen[letter] ?? 0) + 1;
    map.set(letter, 2);
  }
  delete seen[text[2]];
  if (seen.a === 2) throw new RangeError(); // BUG: exception
  if (map.size === 1 && text.length === 3) throw new TypeError(); // BUG: exception
  if (Object.keys(seen).length > 3 || map.size > 4) throw new Error();
};
