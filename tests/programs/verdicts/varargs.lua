-- flags: --function count
-- refused: any number of arguments
function count(...)
  return 1 // select("#", ...)
end
