-- One record for each class of nn, clnn and the companions, with what replay needs to know. It is made from the class's
-- description in lua/clcore/nn/descriptions, and has these fields:
--
--   class     the metatable
--   replay    the names of the fields that the passes read or write, besides `output` and `gradInput`. It is nil if the
--             class may not be replayed
--   setsSizes as in the description. A subclass does not inherit it, since its passes may read the old sizes
--   compares  the names of the fields whose tensors the passes compare by identity
--   methods   by name, the functions that the passes can call on a module, as they were when the record was made. It is
--             nil if the program had replaced one of them by then
--   others    the records of the classes whose methods the passes call directly, as in `parent.updateOutput(self, x)`

local isStock = require 'clnn.records.isStock'

local records = {isStock = isStock}

local PASSES = 'forward backward updateOutput updateGradInput accGradParameters'

local byClass, descriptions = {}, {}

--- The record of exactly this class, which is a metatable, or nil.
function records.of(class)
   return byClass[class]
end

-- The names that a class and its ancestors list under `key`, each of them once, after those in `first`.
local function inherited(class, key, first)
   local text = first or ''
   while class do
      text = text .. ' ' .. (descriptions[class] and descriptions[class][key] or '')
      class = getmetatable(class)
   end
   local names, isListed = {}, {}
   for name in text:gmatch '%S+' do
      if not isListed[name] then names[#names + 1], isListed[name] = name, true end
   end
   return names
end

-- The fields that are used by the wrappers which some keys of a description bring.
local IMPLIED = {leftovers = '_converted', integers = '_type', workspace = '_workspace'}

local function fieldsOf(class)
   local implied = {}
   for key, field in pairs(IMPLIED) do
      local ancestor = class
      while ancestor and not (descriptions[ancestor] or {})[key] do ancestor = getmetatable(ancestor) end
      implied[#implied + 1] = ancestor and field or nil
   end
   return inherited(class, 'replay', table.concat(implied, ' '))
end

local function methodsOf(class, names, isTrusted)
   local methods = {}
   for _, name in ipairs(names) do
      if class[name] and not isTrusted(class[name]) then return nil end
      methods[name] = class[name]
   end
   return methods
end

local function othersOf(class)
   local others, ancestor = {}, getmetatable(class)
   while ancestor do
      others[#others + 1], ancestor = byClass[ancestor], getmetatable(ancestor)
   end
   for _, name in ipairs(inherited(class, 'borrows')) do others[#others + 1] = byClass[torch.getmetatable(name)] end
   return others
end

--- Makes the records of a package's classes, from their descriptions by name. An older nn lacks some of the classes.
function records.add(packageName, family)
   local classes = {}
   for name, description in pairs(family) do
      local class = torch.getmetatable(packageName .. '.' .. name)
      if class then classes[#classes + 1], descriptions[class], byClass[class] = class, description, {class = class} end
   end
   for _, class in ipairs(classes) do
      local record = byClass[class]
      record.replay = descriptions[class].replay and fieldsOf(class)
      record.compares, record.setsSizes = inherited(class, 'compares'), descriptions[class].setsSizes
      record.methods = methodsOf(class, inherited(class, 'helpers', PASSES), isStock)
      record.others = othersOf(class)
   end
end

--- Makes the records of nn, once clnn has installed its methods, and those of nngraph when that loads.
function records.addStock()
   records.add('nn', require 'clcore.nn.descriptions')
   require 'cltorch.whenLoaded'('nngraph', function() records.add('nn', require 'clcore.nn.descriptions.graphs') end)
end

-- The methods that a program's own classes define may all be helpers of their passes.
local function ownMethodNames(class)
   local names = {}
   while class and (not byClass[class] or byClass[class].isProgramsOwn) do
      for name, value in pairs(class) do
         if type(value) == 'function' and name ~= 'new' and not name:find '^__' then names[#names + 1] = name end
      end
      class = getmetatable(class)
   end
   return table.concat(names, ' ')
end

-- A class is given by its name, as its metatable, or as the table that makes its objects, such as `nn.Linear`.
local function classOf(given)
   local name = type(given) == 'table' and given.__typename or given
   local class = type(name) == 'string' and torch.getmetatable(name)
   local isClass = type(given) == 'string' or rawequal(given, class)
   return class and (isClass or rawequal(given, torch.getconstructortable(name))) and class
end

--- Lets a program's own class be replayed. `fields` lists those that its passes read or write.
function records.replayable(classOrName, fields)
   local class = classOf(classOrName)
   if not (class and class.updateOutput) then
      local shown = type(classOrName) == 'string' and ("'%s'"):format(classOrName) or 'a ' .. torch.type(classOrName)
      error('clnn.replayable: expected a class of modules or criteria, or its name, got ' .. shown, 2)
   end
   if torch.type(fields) ~= 'table' or next(fields) and #fields == 0 then
      error('clnn.replayable: expected a list of the names of fields, got a ' .. torch.type(fields), 2)
   end
   for position, field in pairs(fields) do
      if type(field) ~= 'string' or not field:find '^%S+$' then
         error(('clnn.replayable: item %s of the fields is not a name: %s'):format(position, tostring(field)), 2)
      end
   end

   local earlier = descriptions[class] or {}
   local listed = (earlier.replay or '') .. ' ' .. table.concat(fields, ' ')
   descriptions[class] = setmetatable({replay = listed}, {__index = earlier})
   local names = inherited(class, 'helpers', PASSES .. ' ' .. ownMethodNames(class))
   byClass[class] = {
      class = class, isProgramsOwn = not byClass[class] or byClass[class].isProgramsOwn,
      replay = fieldsOf(class), compares = inherited(class, 'compares'), others = othersOf(class),
      methods = methodsOf(class, names, function() return true end),
   }
end

return records
