-- The package is written for Lua 5.1, which had these two.
unpack = table.unpack
function setfenv(level, environment)
  debug.upvaluejoin(debug.getinfo(level + 1, "f").func, 1, function() return environment end, 1)
end
require("markdown")

function run(text)
  return markdown(text)
end
