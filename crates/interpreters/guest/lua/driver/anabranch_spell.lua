-- Spells the values that a function returns, in the same way on every run.
local DEEPEST = 8

local function spell(value, depth)
  local kind = type(value)
  if kind == "string" then
    local function escape(byte)
      return ("\\%03d"):format(byte:byte())
    end
    return '"' .. value:gsub('["\\]', "\\%0"):gsub("\n", "\\n"):gsub("[^ -~]", escape) .. '"'
  elseif kind == "number" or kind == "boolean" or kind == "nil" then
    return value ~= value and "nan" or tostring(value)
  elseif kind ~= "table" then
    return kind
  elseif depth[value] or #depth == DEEPEST then
    return "{...}"
  end
  depth[#depth + 1], depth[value] = value, true
  local items, fields = {}, {}
  while rawget(value, #items + 1) ~= nil do
    items[#items + 1] = spell(rawget(value, #items + 1), depth)
  end
  for key, item in next, value do
    if not items[key] then
      local is_name = type(key) == "string" and key:match("^[%a_][%w_]*$")
      fields[#fields + 1] = (is_name or "[" .. spell(key, depth) .. "]") .. " = " .. spell(item, depth)
    end
  end
  depth[#depth], depth[value] = nil, nil
  table.sort(fields)
  return "{" .. table.concat(table.move(fields, 1, #fields, #items + 1, items), ", ") .. "}"
end

return function(...)
  local values = table.pack(...)
  for index = 1, values.n do
    values[index] = spell(values[index], {})
  end
  return table.concat(values, ", ")
end
