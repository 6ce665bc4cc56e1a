-- Gives the modules of a class a table for their buffers and helper modules, in the field `_workspace`. It is left out
-- of files and clones, and `clearState` and a change of type drop it.

local wrap = require 'clcore.nn.wrap'

local wrappers = {}

function wrappers.clearState(clearState, self)
   self._workspace = nil
   return clearState(self)
end

function wrappers.type(convert, self, typeName, ...)
   -- The modules of the 2016 nn do not record their type.
   local presentClass = self._type and torch.getmetatable(self._type)
   if typeName and torch.getmetatable(typeName) ~= presentClass then self._workspace = nil end
   return convert(self, typeName, ...)
end

-- The tables inside a table, with nothing else in them.
local function outlineOf(original, outlines)
   if outlines[original] then return outlines[original] end
   local outline = {isOutline = true}
   outlines[original] = outline
   for key, value in pairs(original) do
      if type(value) == 'table' then outline[key] = outlineOf(value, outlines) end
   end
   return outline
end

function wrappers.write(write, self, file)
   local workspace = self._workspace
   -- The `sharedClone` of dpnn and the rnn rock expects to find each table of a module in its clone too.
   self._workspace = workspace and self.sharedClone and outlineOf(workspace, {})
   local written, problem = pcall(write, self, file)
   self._workspace = workspace
   if not written then error(problem, 0) end
end

--- Returns the function from a module to its table. With `isConverted` a change of type converts the table instead.
return function(class, isConverted)
   wrap.methods(class, {clearState = wrappers.clearState, write = wrappers.write})
   if not isConverted then wrap.methods(class, {type = wrappers.type}) end
   return function(module)
      if not module._workspace or module._workspace.isOutline then module._workspace = {} end
      return module._workspace
   end
end
