-- Symbolic values for a test that is written in Lua. On the system interpreter they come from a recorded test.
local engine = require("_anabranch")

local anabranch = {
  assume = engine.assume,
  concretize = engine.concretize,
  is_symbolic = engine.is_symbolic,
  upper_bound = engine.upper_bound,
}

-- symbolic_bool(name), symbolic_float(name), and symbolic_bytes, symbolic_str and symbolic_unicode(name, most).
for _, kind in ipairs({ "bool", "float", "bytes", "str", "unicode" }) do
  anabranch["symbolic_" .. kind] = function(name, most)
    return engine.make(kind, kind .. ":" .. name, most or 0)
  end
end

function anabranch.symbolic_int(name, low, high)
  local value = engine.make("int", "int:" .. name, 0)
  engine.assume((low or math.mininteger) <= value and value <= (high or math.maxinteger))
  return value
end

return anabranch
