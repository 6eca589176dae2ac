const qs = require("qs");

exports.run = (text) => qs.stringify(qs.parse(text, { allowDots: true, comma: true, charsetSentinel: true }));
