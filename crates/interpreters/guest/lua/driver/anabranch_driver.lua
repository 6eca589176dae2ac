-- Runs a script, or calls one of its functions, and reports how that ends. Replay runs it on the system interpreter.
-- Its words are NAME=VALUE, then `--` and the script's arguments.
local engine, spell, shapes = require("_anabranch"), require("anabranch_spell"), require("anabranch_shapes")
-- The script may change any global.
local concat, pack, unpack, exit, getinfo, stdout = table.concat, table.pack, table.unpack, os.exit, debug.getinfo, io.stdout
local ipairs, pcall, tostring, type, xpcall = ipairs, pcall, tostring, type, xpcall

local MOST_FRAMES, LONGEST_TEXT = 200, 4096
local RETURNS, FAILS, FAILS_AS_ALLOWED = 0, 1, 2
local LACKS = "is a compiled extension, which Anabranch cannot run"
local own_source = getinfo(1, "S").source

local words, arguments = { ["function"] = {}, param = {}, bound = {}, recorded = {}, allow = {}, arguments = {} }, {}
for index, word in ipairs(arg) do
  if word == "--" then
    arguments = { unpack(arg, index + 1) }
    break
  end
  local key, value = word:match("^(.-)=(.*)$")
  words[key] = words[key] or {}
  table.insert(words[key], value)
end
local path, title = words.file[1], words["function"][1]

local function quoted(text)
  local function escape(byte)
    return byte:byte() > 127 and ("\\\\%03d"):format(byte:byte()) or ("\\u%04x"):format(byte:byte())
  end
  text = #text > LONGEST_TEXT and text:sub(1, LONGEST_TEXT) .. "..." or text
  return '"' .. text:gsub(utf8.len(text) and '[%c"\\]' or '[%c"\\\128-\255]', escape) .. '"'
end

local function finish(outcome)
  stdout:flush()
  engine.result(outcome)
  exit(0)
end

local function message_of(problem)
  if type(problem) == "string" then
    return problem
  end
  local meta = getmetatable(problem)
  local spells, text = pcall(type(meta) == "table" and meta.__tostring and tostring or spell, problem)
  return spells and text or type(problem)
end

-- The handler of an error that nothing catches. The stack is still there.
local function fail(problem)
  engine.trace(false)
  local is_allowed = false
  for _, pattern in ipairs(words.allow) do
    is_allowed = is_allowed or message_of(problem):find(pattern) ~= nil
  end
  engine.conclude(is_allowed and FAILS_AS_ALLOWED or FAILS)
  local message = message_of(problem)
  if message:find(LACKS, 1, true) then
    engine.assume(false)
  end
  local fields = '"kind":"exception","message":' .. quoted((message:gsub("^[^\n]-%.lua:%d+: ", "")))
  if is_allowed then
    finish('{"bug":false,' .. fields .. "}")
  end
  local frames = {}
  for level = 2, MOST_FRAMES do
    local frame = getinfo(level, "Sln")
    if not frame or frame.source == own_source then
      break
    end
    local file = frame.source:match("^@(.*)")
    local name = frame.name or frame.what == "main" and "main chunk" or frame.what ~= "C" and "function" or "?"
    local divides = level == 2 and (message:find("attempt to divide by zero$") or message:find("'n%%+0'$"))
    local line = divides and engine.line_of_division() or frame.currentline
    local place = file and (',"file":%s,"line":%d'):format(quoted(file), line) or ""
    frames[#frames + 1] = { name = name, place = place }
  end
  -- The last is `xpcall`, and the one before it was called from there, and so has no name.
  frames[#frames] = nil
  for index, frame in ipairs(frames) do
    frames[index] = '{"function":' .. quoted(index == #frames and title or frame.name) .. frame.place .. "}"
  end
  finish('{"bug":true,' .. fields .. ',"file":"","line":0,"stack":[' .. concat(frames, ",") .. "]}")
end

local function refuse_to_load(problem)
  engine.trace(false)
  engine.refuse("the script cannot be loaded:\n" .. message_of(problem))
end

-- In a script without --function, only a module that does not load is wrong input.
local function fail_or_refuse(problem)
  for level = 2, 3 do
    local frame = getinfo(level, "f")
    if frame and frame.func == require then
      refuse_to_load(problem)
    end
  end
  return fail(problem)
end

local function find_function(module)
  local names = {}
  for _, home in ipairs({ type(module) == "table" and module or {}, _G }) do
    local found = home
    for part in title:gmatch("[^.]+") do
      found = type(found) == "table" and found[part] or nil
    end
    if type(found) == "function" then
      return found
    end
    for name, value in pairs(home) do
      names[#names + 1] = type(value) == "function" and getinfo(value, "S").what == "Lua" and tostring(name) or nil
    end
  end
  table.sort(names)
  local known = #names > 0 and "it has " .. concat(names, ", ") or "a function must be global, or in the table that it returns"
  engine.refuse(("the script has no function `%s`; %s"):format(title, known))
end

local function make_arguments(callee)
  local shape, names, values = getinfo(callee, "u"), {}, {}
  if #words.param == 0 and shape.nparams > 0 or #words.param > shape.nparams and not shape.isvararg then
    engine.refuse(("`%s` has %d parameter(s); give one --param for each"):format(title, shape.nparams))
  end
  if shape.isvararg and #words.param == 0 then
    engine.refuse(("`%s` takes any number of arguments; give one --param for each"):format(title))
  end
  for index, param in ipairs(words.bound) do
    names[index] = debug.getlocal(callee, index) or "argument" .. index
    values[index] = names[index] .. ": " .. param
  end
  engine.announce(title .. "(" .. concat(values, ", ") .. ")")
  for index, param in ipairs(words.param) do
    -- A test without choices has recorded each argument as one value.
    local described = words.recorded[1] and { kind = "" } or shapes.read((param .. ","):gmatch("([^,]*),"))
    values[index] = shapes.make(described, "(" .. names[index])
  end
  return values
end

local function set_arguments()
  for _, group in ipairs(words.arguments) do
    local least, most, length = group:match("(%d+),(%d+),(%d+)")
    for index = 1, tonumber(most) do
      if index > tonumber(least) and not engine.make("bool", "more:", 0) then
        break
      end
      arguments[#arguments + 1] = engine.make("argument", "argument:", tonumber(length))
    end
  end
  arg = { [0] = path, unpack(arguments) }
end

if engine.is_engine then
  package.searchers[3], package.searchers[4] = function(name)
    local file = package.searchpath(name, package.cpath)
    if file then
      engine.leave_out(("`%s` %s"):format(name, LACKS))
      return ("`%s` %s: %s"):format(name, LACKS, file)
    end
  end, nil
end
for _, pattern in ipairs(words.allow) do
  local is_valid, problem = pcall(string.find, pattern .. "x", pattern)
  if not is_valid then
    engine.refuse(("--allow %s is no pattern of Lua's: %s"):format(pattern, problem))
  end
end

local chunk, problem = loadfile(path)
if not chunk then
  refuse_to_load(problem)
end
set_arguments()
engine.trace(true)
-- A handler that fails itself, as one may when the stack is full, leaves only the message.
local function protect(handler, ...)
  local results = pack(xpcall((...), handler, select(2, ...)))
  engine.trace(false)
  return results[1] and results or fail(results[2])
end
if not title then
  protect(fail_or_refuse, chunk, unpack(arguments))
  engine.conclude(RETURNS)
  finish('{"bug":false,"kind":"exit","code":0}')
end
local callee = find_function(protect(refuse_to_load, chunk, words.module[1], path)[2])
local values = make_arguments(callee)
engine.trace(true)
local results = protect(fail, callee, unpack(values, 1, #words.param))
engine.conclude(RETURNS)
finish('{"bug":false,"kind":"return","repr":' .. quoted(spell(unpack(results, 2, results.n))) .. "}")
