// flags: --function port --param str:4
// numbers: any
// The input stays symbolic through a regular expression and the reading of a number.
export function port(line) {
  const [, name, digits] = /^([a-z])=(\d+)$/i.exec(line) ?? [];
  if (name === "P" && Number(digits) === 47) return JSON.parse(`0${digits}`); // BUG: exception
  return name;
}
