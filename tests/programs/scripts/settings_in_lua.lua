-- Patterns, a table keyed by input, and tonumber, all native code in the interpreter.
-- flags: --function parse_setting --param str:6
local scale = { k = 1000, m = 1000000 }

function parse_setting(text)
  local digits, unit = text:match("^%a+=(%d+)(%l?)$")
  if not digits then
    return nil
  end
  local number = tonumber(digits)
  if unit ~= "" then
    number = number * scale[unit] -- BUG: exception
  end
  return 1000000 // math.abs(number - 37000) -- BUG: exception
end
