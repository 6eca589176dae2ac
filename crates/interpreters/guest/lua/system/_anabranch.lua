-- What the engine's module `_anabranch` does, for one recorded test on the system interpreter.
local MISFIT = 125

-- `inputs` are those of the test that are still to be made. Replay and exported tests fill it.
local engine = { inputs = {} }

function engine.refuse(message)
  io.stderr:write("\nanabranch: ", message:match("[^\n]*$"), "\n")
  os.exit(MISFIT)
end

function engine.make(kind, _, most)
  if #engine.inputs == 0 then
    engine.refuse("the script makes more inputs than the test has")
  end
  local value = table.remove(engine.inputs, 1)
  return kind == "choice" and value % most or value
end

function engine.assume(condition)
  return condition or engine.refuse("an assumption is false")
end

function engine.is_symbolic()
  return false
end

-- The system interpreter does not know it.
function engine.line_of_division()
  return 0
end

function engine.result(outcome)
  io.stderr:write("\nanabranch-outcome: ", outcome, "\n")
end

local function same(value)
  return value
end
engine.concretize, engine.upper_bound, engine.mark = same, same, same
engine.trace, engine.conclude, engine.announce, engine.leave_out = same, same, same, same

return engine
