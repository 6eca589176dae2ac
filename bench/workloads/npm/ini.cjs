const ini = require("ini");

exports.run = (text) => ini.stringify(ini.parse(text));
