-- A test in the language itself, with floats, arguments and a loop without end.
-- flags: --sym-arg 1
-- complete: no
local anabranch = require("anabranch")
local rate = anabranch.symbolic_float("rate")
if arg[1] == "q" then
  print(math.type(rate))
  os.exit(4)
elseif arg[1] == "w" then
  while rate ~= rate do -- BUG: hang
    rate = rate + #{}
  end
elseif rate == 2.5 then
  return ("x"):rep(rate) -- BUG: exception
end
