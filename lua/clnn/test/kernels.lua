-- Checks kernels against their host paths. While a case runs on the device, each of its THNN calls is also made on host
-- copies of the arguments, in doubles, and all the tensors are compared afterwards.

local hostPath = require 'clnn.hostPath'
local values = require 'clnn.test.values'
local THNN = require 'clnn.thnn'

local kernels = {}

-- This one draws its key from the device's generator, at each call.
local function isRandom(name, arguments)
   return name == 'RReLU_updateOutput' and arguments[6]
end

-- The same arguments with native host tensors, which have the same strides and share storages in the same way.
local function mirrored(arguments)
   local copies, storages, tensors = {}, {}, {}
   local function mirror(tensor)
      if tensor:dim() == 0 then return hostPath.Tensor() end
      local storage = tensor:storage()
      local key = torch.pointer(storage)
      storages[key] = storages[key] or hostPath.copyOf(tensor.new(storage)):storage()
      return hostPath.Tensor(storages[key], tensor:storageOffset(), tensor:size(), tensor:stride())
   end
   for i = 1, arguments.n do
      local argument = arguments[i]
      if torch.isTensor(argument) then
         tensors[argument] = tensors[argument] or mirror(argument)
         argument = tensors[argument]
      end
      copies[i] = argument
   end
   return copies
end

-- A buffer that the call has left alone may hold anything, such as NaNs. Those that both sides have become zeros.
local function dropShared(got, wanted)
   if got:dim() == 0 or got:nElement() ~= wanted:nElement() then return end
   -- Not through `data`: the FFI takes a NaN with stray bits for another of Lua's types.
   local areNans = got:ne(got):cmul(wanted:ne(wanted))
   local areInfinite = got:eq(wanted):cmul(torch.abs(got):eq(math.huge))
   local areShared = areNans:add(areInfinite)
   got:maskedFill(areShared, 0)
   wanted:maskedFill(areShared, 0)
end

local function compare(name, operation, tolerance, ...)
   local arguments = {n = select('#', ...), ...}
   if isRandom(name, arguments) then return operation(...) end
   local copies = mirrored(arguments)
   operation(...)
   operation(unpack(copies, 1, arguments.n))
   for i = 1, arguments.n do
      if torch.isTensor(arguments[i]) then
         local got, wanted = values.snapshot(arguments[i]), hostPath.copyBack(torch.DoubleTensor(), copies[i])
         dropShared(got, wanted)
         local difference = values.tensorsDiffer(got, wanted, tolerance)
         if difference then error(('against the host path of %s: argument %d %s'):format(name, i, difference), 0) end
      end
   end
end

--- Calls `action`, and raises if an operation's results on the device are not those of its host path. `tolerance` is
-- relative to a tensor's largest value. Gives what `action` returns.
function kernels.againstHostPaths(tolerance, action)
   local operations = {}
   for name, operation in pairs(THNN) do operations[name] = operation end
   for name, operation in pairs(operations) do
      THNN[name] = function(...) return compare(name, operation, tolerance, ...) end
   end
   local ran, outcome = pcall(action)
   for name, operation in pairs(operations) do THNN[name] = operation end
   if not ran then error(outcome, 0) end
   return outcome
end

return kernels
