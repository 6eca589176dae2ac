const json5 = require("json5");

exports.run = (text) => {
  try {
    return json5.stringify(json5.parse(text));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
};
