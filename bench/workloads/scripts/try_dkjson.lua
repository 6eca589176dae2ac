local json = require("dkjson")

function run(text)
  return json.decode(text)
end
