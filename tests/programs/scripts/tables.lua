-- Symbolic keys meet concrete ones, also after a table has grown, and `next` goes through them all.
-- flags: --function m.look --param str:2 --param int --allow "^.*: too big$"
-- incomplete: order
local m = {}

function m.look(name, number)
  local seen, count = { [name] = 1, [number] = 2 }, 0
  for index = 1, 5 do
    seen["k" .. index] = index
  end
  seen[-7] = 3
  for _ in pairs(seen) do
    count = count + 1
  end
  if number > 1000 then
    error("too big")
  end
  assert(count ~= 6 or name ~= "k4") -- BUG: exception
  return count, name == "k1", { seen.k2 }
end

return { m = m }
