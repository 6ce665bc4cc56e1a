-- The objects on the host that a replayed module may keep: short storages, such as the sizes in nn.Reshape, and empty
-- tensors. They are guarded by their contents.

local hostObjects = {}

local MOST_ELEMENTS = 64

--- The class and the elements of such an object, or nil for any other value.
function hostObjects.describe(value)
   local description = torch.isStorage(value) and value:size() <= MOST_ELEMENTS and value:totable()
      or torch.isTensor(value) and value:nElement() == 0 and {isTensor = true}
   if not description then return nil end
   description.class = getmetatable(value)
   return description
end

--- A description that leaves out so many leading elements of a storage, or with 'all', its length too.
function hostObjects.ignoring(description, count)
   return {class = description.class, ignored = count, unpack(description)}
end

local function hasElements(storage, elements)
   if elements.ignored == 'all' then return true end
   -- The standalone host gives all the elements in one call, and Torch7 is quicker with one call for each.
   local count = #elements
   local own = torch._standalone and elements.class.totable(storage) or storage
   for i = 1 + (elements.ignored or 0), #own == count and count or 0 do
      if own[i] ~= elements[i] then return false end
   end
   return #own == count
end

function hostObjects.matches(value, description)
   if type(value) ~= 'userdata' or getmetatable(value) ~= description.class then return false end
   if description.isTensor then return description.class.nElement(value) == 0 end
   return hasElements(value, description)
end

--- Whether each `{holder, key, description}` in a list matches. A holder is an index into `tables`.
function hostObjects.allMatch(list, tables)
   for i = 1, #list do
      local entry = list[i]
      if not hostObjects.matches(rawget(tables[entry[1]], entry[2]), entry[3]) then return false end
   end
   return true
end

--- Gives the storage of each `{holder, key, description}` in a list the elements that are described.
function hostObjects.fillAll(list, tables)
   for i = 1, #list do
      local storage, elements = rawget(tables[list[i][1]], list[i][2]), list[i][3]
      if #storage ~= #elements then storage:resize(#elements) end
      for at = 1, #elements do storage[at] = elements[at] end
   end
end

return hostObjects
