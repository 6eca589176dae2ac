-- Each part of the language and of its libraries prints what it finds.
local function show(...)
  print(pcall(...))
end
local function bare(ok, message)
  return ok, (tostring(message):gsub("^.-:%d+: ", ""))
end

print(7 // 2, -7 // 2, 7 % -3, -7.5 % 2, 7 / 2, 2 ^ 10, 1 // 0.0, math.maxinteger + 1 == math.mininteger)
print(5 & 3, 5 | 3, 5 ~ 3, ~5, 1 << 63, -1 >> 1, 1 << 64, "10" + 1, "3.0" * 2, 10 .. 20, 2 ^ 53 == 2 ^ 53 + 1)
print(math.maxinteger + 0.0 == math.maxinteger, math.maxinteger < 2 ^ 63, 1e308 * 10, -0.0, 0x7fp-2, 1e15, 1e100)
for _, text in ipairs({ "0x10", " 1e2 ", "1e", ".5", "5.", "9223372036854775808", "0x.8p1", "inf", "" }) do
  print(tonumber(text), math.tointeger(tonumber(text) or 0.5))
end
print(tonumber("zz", 36), tonumber("-101", 2), math.ult(1, -1), math.fmod(-7, 3), math.modf(-2.5))
print(("%.12f "):rep(6):format(math.sin(1), math.exp(2), math.log(8, 2), math.sqrt(2), math.atan(1, -2), math.acos(0.3)))
math.randomseed(42)
print(math.random(100), math.random(-5, 5), math.random(), math.floor(-3.5), math.ceil(2 ^ 40 + 0.5))

print(("%5d|%-5s|%05.1f|%x|%q|%c|%g|%e|%a|%10.3s"):format(42, "ab", 3.14159, 255, "a\n\0\"", 65, 1e20, 12.5, 0.5, "abcdef"))
print(("Hello"):upper(), ("Hello"):reverse(), ("ab"):rep(3, "-"), ("Hello"):sub(-3, -2), ("a\0b"):byte(1, -1))
print(("key = value"):match("^(%w+)%s*=%s*(%w+)$"), ("f(a(b)c)d"):match("%b()"), ("THE (x) end"):find("%f[%l]%a+"))
print(("hello world"):gsub("(o)%s?", "<%1>"), ("abc"):gsub("", "-"), ("$a $b"):gsub("%$(%w)", { a = 1 }), ("aa"):find("(a)%1()"))
for key, value in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do
  io.write(key, value, " ")
end
print("a" < "b", "a\0b" < "a\0c", "Z" < "a", #("x"):rep(1000), ("x"):rep(50) == ("x"):rep(49) .. "x")
print(string.unpack("<i2z s1 d >I3", string.pack("<i2z s1 d >I3", -2, "zero", "short", 1.5, 70000)), string.packsize("!8 b d"))
print(utf8.char(72, 228, 8364, 128512), utf8.len("\u{20ac}\xff"), utf8.codepoint("\u{e4}\u{20ac}", 1, -1), utf8.offset("a\u{e4}b", 3))

local list = {}
for index = 1, 200 do
  table.insert(list, index * 7919 % 211)
end
table.sort(list, function(a, b) return a > b end)
print(table.concat(list, ",", 1, 10), table.remove(list, 1), #list, table.unpack(table.move(list, 1, 3, 2, {}), 2, 4))
local map, total = { [1.0] = "one", [2 ^ 53] = "big", [true] = 1, [0.5] = 2 }, 0
for index = 1, 500 do
  map["k" .. index], map["k" .. index // 2] = index, nil
end
for _, value in pairs(map) do
  total = total + (tonumber(value) or 0)
end
print(map[1], map[1 << 53], total, select("#", nil, nil), select(-1, 1, 2, 3), table.pack(nil, nil).n, next({}))

local events = {}
for name in ("add sub mul div mod pow unm idiv band bor bxor shl shr bnot concat len call"):gmatch("%a+") do
  events["__" .. name] = function() return name end
end
events.__eq, events.__lt, events.__le = function() return true end, function() return true end, function() return false end
events.__index, events.__tostring = function(_, key) return key .. "!" end, function() return "thing" end
local a, b = setmetatable({}, events), setmetatable({}, events)
print(a + 1, 1 - a, a * a, a / 1, a % 1, a ^ 1, -a, a // 1, a & 1, a | 1, a ~ 1, a << 1, a >> 1, ~a, a .. "", #a, a())
print(a == b, a < b, a <= b, a.field, a, rawequal(a, b), rawget(a, "field"), rawlen(a))

local counters = {}
for index = 1, 3 do
  counters[index] = function() index = index + 1; return index end
end
print(counters[1](), counters[1](), counters[3]())
for x = 1, 0, -0.5 do
  if x == 0.5 then goto continue end
  io.write(x, " ")
  ::continue::
end
local function down(n) if n == 0 then return "landed" end return down(n - 1) end
print(down(30000))
do
  local _ <close> = setmetatable({}, { __close = function() print("closed") end })
end

local worker = coroutine.create(function(x)
  print(pcall(function() error({ code = coroutine.yield(x + 1) }) end) == false, coroutine.isyieldable())
  error("late", 0)
end)
print(coroutine.resume(worker, 1))
print(coroutine.resume(worker, 5))
print(coroutine.status(worker), coroutine.resume(worker))
for value in coroutine.wrap(function() for index = 1, 3 do coroutine.yield(index * index) end end) do
  io.write(value, " ")
end

for _, faulty in ipairs({
  function() return 1 // 0 end,
  function() return {} .. "x" end,
  function() return nil < 1 end,
  function() local t; return t.x end,
  function() return 1.5 | 1 end,
  function() return ("x"):rep({}) end,
  function() return ("x"):find("[") end,
  function() local function deep() return 1 + deep() end return deep() end,
}) do
  print(bare(pcall(faulty)))
end
print(load("return 1 +"))
print(load(string.dump(function(x) return x * 2 end), "dumped", "b")(21), load("return y", "env", "t", { y = 3 })())

local weak, finalized = setmetatable({ {}, "kept" }, { __mode = "v" }), false
setmetatable({}, { __gc = function() finalized = true end })
collectgarbage()
print(weak[1], weak[2], finalized, collectgarbage("generational"), collectgarbage("incremental"))
local lines = 0
debug.sethook(function() lines = lines + 1 end, "l")
down(3)
debug.sethook()
print(lines, debug.getinfo(down, "S").what, debug.getlocal(down, 1), debug.getupvalue(counters[2], 1))

local file = io.tmpfile()
file:write("first line\n12 0x1f 3.5\n", 42, "rest"):seek("set")
print(file:read("l", "n", "n", "n", "L", 2, "a"))
print(file:seek("end"), io.type(file), file:close(), io.type(file), io.open("/no/such/file"))
print(os.date("!%Y-%m-%d %H:%M:%S %j %a", 86400 * 365), os.setlocale("no_SUCH"), os.getenv("NOT_SET"), _VERSION)
show(os.time, { year = 2000 })
os.exit(3)
