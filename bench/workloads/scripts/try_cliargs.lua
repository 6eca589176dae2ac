local cli = require("cliargs")
cli:set_name("tool")
cli:argument("INPUT", "what to read")
cli:option("-o, --out=FILE", "what to write")
cli:flag("-v, --[no-]verbose", "say more")

function run(one, two, three)
  return cli:parse({ one, two, three })
end
