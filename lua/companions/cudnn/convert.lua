-- cudnn.convert(net, cudnn or nn [, isExcluded]): changes, in place, the class of each module that both packages have.
-- The network goes on computing what it did. A module for which the other package has no equal stays as it is.
-- `net` is anything with the method `replace`, which decides where the conversion goes.

local classes = require 'companions.cudnn.classes'
local descriptions = require 'clcore.nn.descriptions'
local windows = require 'companions.cudnn.windows'

-- What nn's classes lack.
local STAYS = {TemporalConvolution = function(module) return module.padH ~= 0 end}
setmetatable(STAYS, {__index = windows.differsFromNn})

-- A converted module keeps cudnn's meaning in a flag, which stock Torch7 would ignore. Where that would change its
-- results, the flag's value is an instance of this class, so that stock Torch7 refuses the file.
torch.class('cudnn.NotForStockTorch7')

-- By flag: whether the module counts on it. `inputs()` gives what the network shows of each module's input.
local COUNTS_ON = {
   overSample = function(softmax, inputs)
      local output = softmax.output
      local rank = output:dim()
      if rank > 2 then return output:size(rank) * output:size(rank - 1) > 1 end
      if rank > 0 then return false end
      -- It has not run, so only the modules before it can show that it gets vectors.
      local input = inputs()[softmax]
      return not (input and input.rank <= 2)
   end,
   measuresAlone = function(normalization)
      return normalization.train and normalization.output:dim() > 0 and normalization.output:size(1) == 1
   end,
}

local function fitsNn(module, name)
   if (module.groups or 1) ~= 1 or classes.refusal(module) then return false end
   return not (STAYS[name] and STAYS[name](module))
end

local function convert(module, name, target, inputs)
   -- cudnn has second names for some settings.
   if module.resolveFields then module:resolveFields() end
   for field, value in pairs(classes.defaults[name]) do
      if rawget(module, field) == nil then module[field] = value end
   end
   local flag = descriptions[name].cudnnFlag
   if flag then
      local isSet = module[flag] and true or false
      local isNeeded = isSet and target == nn and COUNTS_ON[flag](module, inputs)
      module[flag] = isNeeded and cudnn.NotForStockTorch7() or isSet
   end
   module.mode, module.algorithm, module.iSize, module._workspace = nil, nil, nil, nil
   torch.setmetatable(module, (target == nn and 'nn.' or 'cudnn.') .. name)
end

return function(net, target, isExcluded)
   -- The real binding takes anything but nn to mean cudnn, and programs pass it the name of their back end.
   if target == 'cudnn' then target = cudnn end
   if target ~= nn and target ~= cudnn then error('cudnn.convert: the second argument must be cudnn or nn', 2) end
   -- The nn of 2016 has only `apply`.
   local walk = type(net) == 'table' and (net.replace or net.apply)
   if not walk then error('cudnn.convert: expected a module, not ' .. torch.type(net), 2) end
   local from, known = target == nn and 'cudnn' or 'nn', nil
   local function inputs()
      known = known or torch.isTypeOf(net, 'nn.Module') and require 'cltorch.model.inputs'(net) or {}
      return known
   end
   return walk(net, function(module)
      if isExcluded and isExcluded(module) then return module end
      local name = torch.type(module):match('^' .. from .. '%.(.*)')
      if name == 'SpatialConvolutionMM' then name = 'SpatialConvolution' end
      if classes.defaults[name] and (target == cudnn or fitsNn(module, name)) then
         convert(module, name, target, inputs)
      end
      return module
   end) or net
end
