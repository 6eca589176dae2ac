-- Makes the value of a --param, as the nodes that drivers/src/nodes.rs describes.
local engine = require("_anabranch")
local shapes = {}

-- `word` gives the words of `Description::in_prefix_order`, one at a time.
function shapes.read(word)
  local shape = { kind = word(), most = tonumber(word()) }
  for index = 1, tonumber(word()) do
    local name = word()
    shape[index] = shapes.read(word)
    shape[index].name = name
  end
  return shape
end

local function mark(tag, name, of)
  engine.mark("\31" .. tag .. name .. "\31" .. of)
end

local function choose(count)
  return count > 1 and engine.make("choice", "\31?", count) or 0
end

-- A name starts with `(` for an argument, and with `:` for a part of one.
function shapes.make(shape, name)
  local kind, value = shape.kind, {}
  if kind == "none" then
    return mark("0", name, "") and nil
  elseif kind == "union" then
    return shapes.make(shape[choose(#shape) + 1], name)
  elseif kind == "record" or kind == "tuple" then
    mark(kind == "record" and "{" or "[", name, kind)
    for index, part in ipairs(shape) do
      value[kind == "record" and part.name or index] = shapes.make(part, ":" .. part.name)
    end
  elseif kind == "list" or kind == "set" or kind == "dict" then
    local count = choose(shape.most + 1)
    mark(kind == "dict" and "m" or "[", name, kind)
    for index = 1, count do
      local key, item = index, true
      if kind == "dict" then
        mark("[", ":", "tuple")
        key, item = shapes.make(shape[1], ":"), shapes.make(shape[2], ":")
        mark(")", "", "")
      elseif kind == "set" then
        key = shapes.make(shape[1], ":")
      else
        item = shapes.make(shape[1], ":")
      end
      engine.assume(key ~= nil and key == key)
      value[key] = item
    end
  else
    return engine.make(kind, kind .. name, shape.most)
  end
  mark(")", "", "")
  return value
end

return shapes
