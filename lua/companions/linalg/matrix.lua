-- Column-major DoubleTensors, which is how LAPACK and companions/src/linalg.rs take a matrix.

local matrix = {}

function matrix.new(rows, columns)
   return torch.DoubleTensor(columns, rows):t()
end

-- A vector becomes one column.
function matrix.copy(source)
   return matrix.new(source:size(1), source:dim() == 2 and source:size(2) or 1):copy(source)
end

function matrix.identity(rows, columns)
   return torch.DoubleTensor():eye(columns, rows):t()
end

-- Calls a native function, which takes each matrix as its contiguous transpose.
function matrix.call(name, ...)
   local arguments, count = {...}, select('#', ...)
   for i = 1, count do
      if torch.isTensor(arguments[i]) and arguments[i]:dim() == 2 then arguments[i] = arguments[i]:t() end
   end
   return require('cltorch_companions').linalg[name](unpack(arguments, 1, count))
end

return matrix
