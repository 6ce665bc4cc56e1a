-- Factorisations and solvers. They run on the host in double precision, whatever the tensors' class: in Torch7 on its
-- LAPACK, and on the standalone host on the linalg companion.

local elements = require 'clcore.elements'

local SERVED = {Float = true, Double = true, Cl = true, ClDouble = true, ClHalf = true}

-- How many results may be given in front; the inputs: a (m)atrix, a (s)quare one, a (v)ector, or (r)ight-hand sides of
-- either rank; and the letters that each option takes, the default first.
local FORMS = {
   eig = {2, 's', {'NV'}},
   gels = {2, 'rm', {}},
   geqrf = {2, 'm', {}},
   gesv = {2, 'rs', {}},
   inverse = {1, 's', {}},
   orgqr = {1, 'mv', {}},
   ormqr = {1, 'mvm', {'LR', 'NT'}},
   potrf = {1, 's', {'UL'}},
   potri = {1, 's', {'UL'}},
   potrs = {1, 'rs', {'UL'}},
   pstrf = {2, 's', {'UL'}},
   qr = {2, 'm', {}},
   svd = {3, 'm', {'SA'}},
   symeig = {2, 's', {'NV', 'UL'}},
   trtrs = {2, 'rs', {'UL', 'NT', 'NU'}},
}

local fits = {
   m = function(x) return x:dim() == 2 end,
   s = function(x) return x:dim() == 2 and x:size(1) == x:size(2) end,
   v = function(x, before) return x:dim() == 1 and x:size(1) <= math.min(before:size(1), before:size(2)) end,
   r = function(x) return x:dim() == 1 or x:dim() == 2 end,
}

-- Torch7 hands some ill-shaped tensors on to LAPACK, and crashes.
local function haveSuitableSizes(name, inputs, options)
   local kinds = FORMS[name][2]
   for i, input in ipairs(inputs) do
      if not fits[kinds:sub(i, i)](input, inputs[i - 1]) then return false end
   end
   if kinds:find '^r' then return inputs[1]:size(1) == inputs[2]:size(1) end
   return name ~= 'ormqr' or inputs[1]:size(1) == inputs[3]:size(options[1] == 'R' and 2 or 1)
end

local function describe(tensors)
   local shapes = {}
   for i, tensor in ipairs(tensors) do
      shapes[i] = tensor:dim() > 0 and table.concat(tensor:size():totable(), 'x') or 'empty'
   end
   return table.concat(shapes, ', ')
end

-- Any option may be left out, and then has its default.
local function readOptions(choices, words)
   local options, used = {}, 0
   for i, letters in ipairs(choices) do
      local word = words[used + 1]
      local isChoice = type(word) == 'string' and #word == 1 and letters:find(word, 1, true)
      if isChoice then
         options[i], used = word, used + 1
      else
         options[i] = letters:sub(1, 1)
      end
   end
   if words[used + 1] ~= nil then error(('%s is not an option here'):format(tostring(words[used + 1])), 0) end
   return options
end

-- Gives the results that were passed, the inputs and the options.
local function readArguments(name, className, ...)
   local resultCount, kinds, choices = unpack(FORMS[name])
   local arguments, tensors = {...}, {}
   while torch.isTensor(arguments[1]) do table.insert(tensors, table.remove(arguments, 1)) end
   local options, given = readOptions(choices, arguments), #tensors - #kinds
   for i, tensor in ipairs(tensors) do
      local isPivots = name == 'pstrf' and i == 2 and given > 0
      if torch.type(tensor) ~= className and not isPivots then
         error(('tensor %d is a %s, not a %s'):format(i, torch.type(tensor), className), 0)
      end
   end
   local inputs = {unpack(tensors, math.max(given, 0) + 1)}
   if given ~= 0 and given ~= resultCount or not haveSuitableSizes(name, inputs, options) then
      error(('unsuitable tensor sizes (%s)'):format(describe(tensors)), 0)
   end
   return {unpack(tensors, 1, given)}, inputs, options
end

local function implementation(name)
   if not torch._standalone then return torch.DoubleTensor.torch[name] end
   local found, linalg = pcall(require, 'companions.linalg')
   if not found then error('the standalone host needs the companions for this: ' .. linalg, 0) end
   return linalg[name]
end

-- Torch7's ormqr takes this order for granted, as that of its own geqrf.
local function columnMajor(tensor)
   return tensor:dim() == 2 and tensor:t():double():t() or tensor:double()
end

-- As in Torch7, a host matrix gets the order in which it was computed. A strided view of the right size stays a view.
local function store(result, value, isOnDevice)
   if value:dim() == 0 then return result end
   if result:isContiguous() or not result:isSameSizeAs(value) then
      if isOnDevice or value:isContiguous() then
         result:resize(value:size())
      else
         result:set(result:resize(value:size(2), value:size(1)):t())
      end
   end
   return result:copy(value)
end

local function run(name, Tensor, ...)
   local results, inputs, options = readArguments(name, Tensor.__typename, ...)
   local device = elements.ofDeviceTensor[Tensor] and inputs[1]:getDevice()
   local arguments = {}
   for _, input in ipairs(inputs) do table.insert(arguments, columnMajor(input)) end
   for _, option in ipairs(options) do table.insert(arguments, option) end
   local values = {implementation(name)(unpack(arguments))}

   local function storeAll()
      for i, value in ipairs(values) do
         local isPivots = torch.type(value) == 'torch.IntTensor'
         results[i] = store(results[i] or (isPivots and value or Tensor).new(), value, device)
      end
   end
   if device then cltorch.withDevice(device, storeAll) else storeAll() end
   return results
end

return function(Tensor, _, prefix)
   for name in pairs(SERVED[prefix] and FORMS or {}) do
      Tensor[name] = function(...)
         local done, results = pcall(run, name, Tensor, ...)
         if not done then error(('torch.%s: %s'):format(name, results), 2) end
         return unpack(results)
      end
      Tensor.torch[name] = Tensor[name]
   end
end
