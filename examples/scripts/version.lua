-- Tells whether a version such as "1.2" is at least 1.4.
-- flags: --function is_recent --param str:4
function is_recent(version)
  local major, minor = version:match("^(%d+)%.(%d*)$")
  if not major then
    return false
  end
  return tonumber(major) > 1 or tonumber(major) == 1 and tonumber(minor) >= 4 -- BUG: exception
end
