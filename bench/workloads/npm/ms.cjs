const ms = require("ms");

exports.run = (text) => {
  const time = text ? ms(text) : undefined;
  return Number.isFinite(time) && [ms(time), ms(time, { long: true })];
};
