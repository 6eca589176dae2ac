-- Tables come from their descriptions.
-- flags: --function total --param "list[{price: int, free: bool|none}]:2" --param "dict[bool, str:1]:1"
function total(items, names)
  if #items == 2 and items[2].price == 7 and items[1].free == nil and names[true] == "x" then
    return items[1].free + 1 -- BUG: exception
  end
  return #items
end
