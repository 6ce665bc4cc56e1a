-- Assertions for the programs that the specs run on each rank.

local mpi = require 'cltorch.mpi'

local checks = {}

function checks.near(expected, actual, tolerance, what)
   local difference = (expected:double():contiguous():view(-1) - actual:double():contiguous():view(-1)):abs():max()
   assert(difference <= tolerance, ('%s differs by %g'):format(what, difference))
   return difference
end

function checks.raises(pattern, action, ...)
   local done, problem = pcall(action, ...)
   assert(not done and problem:find(pattern), ('expected an error with "%s", got %s'):format(pattern, problem))
end

--- Every rank's values, as the rows of a matrix.
function checks.gathered(tensor)
   local rows = torch.DoubleTensor(mpi.size(), tensor:nElement()):zero()
   rows[mpi.rank() + 1]:copy(tensor)
   return mpi.allreduce(rows)
end

function checks.alikeOnAllRanks(tensor, what)
   local rows = checks.gathered(tensor)
   for row = 2, mpi.size() do checks.near(rows[1], rows[row], 0, what .. ' between ranks') end
end

function checks.unlikeOnAllRanks(tensor, what)
   local rows = checks.gathered(tensor)
   for row = 2, mpi.size() do
      for other = 1, row - 1 do assert(rows[row]:dist(rows[other]) > 0, what .. ' is the same on two ranks') end
   end
end

function checks.passed()
   io.write(('rank %d of %d passed\n'):format(mpi.rank(), mpi.size()))
end

return checks
