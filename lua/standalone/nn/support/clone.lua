-- Deep copies of modules, through a file in memory. The tensors that a copy is to share are not put in that file: an
-- unrolled network makes a clone for each time step, and its weights may take hundreds of megabytes.

local clone = {}

-- For each file of a clone that is being made: the `names` of the fields to share; the `modules` that have left some
-- out, as tables of those tensors; and by tensor, the `views` that stand for them in the copy.
local sharing = setmetatable({}, {__mode = 'k'})

local NUMBER_FIELD = '_numberInClone'

--- Takes the tensors that are to be shared out of the fields that a module is about to write.
function clone.leaveOutShared(file, fields)
   local state, leftOut = sharing[file], {}
   if not state then return end
   for _, name in ipairs(state.names) do
      if torch.isTensor(fields[name]) and fields[name]:nElement() > 0 then
         leftOut[name], fields[name] = fields[name], nil
      end
   end
   table.insert(state.modules, leftOut)
   fields[NUMBER_FIELD] = #state.modules
end

--- Gives the fields that a module has read a view of each tensor that was left out.
function clone.putBackShared(file, fields)
   local state = sharing[file]
   if not (state and fields[NUMBER_FIELD]) then return end
   for name, tensor in pairs(state.modules[fields[NUMBER_FIELD]]) do
      state.views[tensor] = state.views[tensor] or tensor.new():set(tensor)
      fields[name] = state.views[tensor]
   end
   fields[NUMBER_FIELD] = nil
end

local function throughFile(object, state)
   local file = torch.MemoryFile('rw'):binary()
   sharing[file] = state
   file:writeObject(object)
   file:seek(1)
   local copy = file:readObject()
   file:close()
   sharing[file] = nil
   return copy
end

--- A deep copy, which shares the named fields with the original.
function clone.of(object, ...)
   if not ... then return throughFile(object) end
   local state = {names = {...}, modules = {}, views = {}}
   local copy = throughFile(object, state)
   for _, view in pairs(state.views) do view:set() end
   copy:share(object, ...)
   for _, view in pairs(state.views) do
      -- `share` has not reached this one, as when a module keeps another in a field. So it must be copied after all.
      if view:nElement() == 0 then
         copy = throughFile(object)
         copy:share(object, ...)
         break
      end
   end
   return copy
end

return clone
