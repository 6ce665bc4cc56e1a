-- nn.utils: operations on tensors nested in tables.
local utils = {}

local function convertTensor(tensor, typeName, converted)
   local result = torch.Tensor():type(typeName)
   local storage = tensor:storage()
   if storage and tensor:dim() > 0 then
      local key = torch.pointer(storage)
      if not converted[key] then
         local copy = torch.getconstructortable((torch.type(result):gsub('Tensor$', 'Storage')))(storage:size())
         converted[key] = copy:copy(storage)
      end
      result:set(converted[key], tensor:storageOffset(), tensor:size(), tensor:stride())
   end
   return result
end

-- Converts every tensor under `value`. Through `converted`, what shared a tensor or a storage goes on sharing it.
function utils.recursiveType(value, typeName, converted)
   converted = converted or {}
   if torch.isTensor(value) then
      if torch.type(value) == typeName then return value end
      converted[value] = converted[value] or convertTensor(value, typeName, converted)
      return converted[value]
   elseif torch.type(value) == 'table' then
      utils.convertFields(value, typeName, converted)
   elseif torch.isTypeOf(value, 'nn.Module') or torch.isTypeOf(value, 'nn.Criterion') then
      value:type(typeName, converted)
   end
   return value
end

function utils.convertFields(object, typeName, converted)
   converted = converted or {}
   for key, field in pairs(object) do
      object[key] = utils.recursiveType(field, typeName, converted)
   end
   return object
end

-- Makes a function that gives `target` the nesting of `source` and calls `visit` on each pair of tensors.
local function pairwise(visit)
   local function walk(target, source)
      if torch.isTensor(source) then
         target = torch.isTensor(target) and target or source.new()
         visit(target, source)
      elseif type(source) == 'table' then
         target = torch.type(target) == 'table' and target or {target}
         for key, item in pairs(source) do target[key] = walk(target[key], item) end
         for key in pairs(target) do
            if source[key] == nil then target[key] = nil end
         end
      else
         error('expected a tensor or nested tables of tensors, got ' .. torch.type(source), 0)
      end
      return target, source
   end
   return walk
end

utils.recursiveResizeAs = pairwise(function(target, source) target:resizeAs(source) end)
utils.recursiveCopy = pairwise(function(target, source)
   -- Only resize takes a source of another type, and only resizeAs needs no storage of sizes.
   if getmetatable(target) == getmetatable(source) then target:resizeAs(source) else target:resize(source:size()) end
   target:copy(source)
end)

function utils.recursiveFill(target, value)
   if torch.isTensor(target) then return target:fill(value) end
   for _, item in pairs(target) do utils.recursiveFill(item, value) end
   return target
end

-- target = target + scale * source; `scale` may be left out.
function utils.recursiveAdd(target, scale, source)
   if source == nil then scale, source = 1, scale end
   if torch.isTensor(source) then return target:add(scale, source), source end
   for key, item in pairs(source) do utils.recursiveAdd(target[key], scale, item) end
   return target, source
end

-- ([view,] tensor, dim): a view of `tensor` with a dimension of size 1 inserted at `dim`.
function utils.addSingletonDimension(view, tensor, dim)
   if not torch.isTensor(tensor) then view, tensor, dim = view.new(), view, tensor or 1 end
   if dim < 1 or dim > tensor:dim() + 1 then
      error(('cannot insert dimension %d into a %dD tensor'):format(dim, tensor:dim()), 2)
   end
   return view:__unsqueeze(tensor, dim)
end

function utils.contiguousView(view, tensor, ...)
   return (view or tensor.new()):view(tensor:contiguous(), ...)
end

-- Empties the named fields. A tensor is replaced rather than emptied, since it may be the caller's own.
function utils.clear(object, ...)
   for _, name in ipairs(type(...) == 'table' and ... or {...}) do
      local field = object[name]
      object[name] = torch.isTensor(field) and field.new() or type(field) == 'table' and {} or nil
   end
   return object
end

return utils
