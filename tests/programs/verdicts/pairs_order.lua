-- Which key comes first differs from run to run.
-- flags: --function first --param bool
-- incomplete: order
function first(flag)
  for key in pairs(flag and { a = 1, bb = 2 } or {}) do
    return type(key)
  end
end
