-- An array has one order.
-- flags: --function sum --param int
function sum(divisor)
  local total = 0
  for _, value in pairs({ 4, 5, only = 6 }) do
    total = total + value // divisor -- BUG: exception
  end
  return total
end
