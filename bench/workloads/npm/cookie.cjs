const cookie = require("cookie");

exports.run = (text) => {
  const [all, one] = [cookie.parse(text), cookie.parseSetCookie(text)];
  try {
    return [cookie.stringifySetCookie(one), cookie.stringifyCookie(all)];
  } catch (error) {
    if (!/is invalid/.test(error.message)) throw error;
  }
};
