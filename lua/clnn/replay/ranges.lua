-- Ranges of consecutive steps of a pass. A range belongs to no network, and has:
--
--   pass, first, last
--   imports    the keys of the values that its steps read and do not give themselves
--   exports    the keys of the values that they give, and that later steps or the caller read
--   families   those of its segments, by the descriptions of their modules

-- As in Walk.lua.
jit.off(true, true)

local ranges = {}

local function newRange(pass, first, last)
   local range = {pass = pass, first = first, last = last, imports = {}, exports = {}}
   range.families = setmetatable({}, {__mode = 'v'})
   local isListed = {}
   local function add(list, key)
      if not isListed[key] then list[#list + 1], isListed[key] = key, true end
   end
   local function isInside(key) return type(key) == 'number' and key >= first and key <= last end
   for i = first, pass.count do
      for _, key in ipairs(pass.sources[i]) do
         if isInside(i) and not isInside(key) then add(range.imports, key) end
         if isInside(key) and not isInside(i) then add(range.exports, key) end
      end
   end
   if isInside(pass.last) then add(range.exports, pass.last) end
   return range
end

local byPass

function ranges.forgetAll()
   byPass = setmetatable({}, {__mode = 'k'})
end

function ranges.of(pass, first, last)
   byPass[pass] = byPass[pass] or setmetatable({}, {__mode = 'v'})
   local key = first * (pass.count + 1) + last
   local range = byPass[pass][key] or newRange(pass, first, last)
   byPass[pass][key] = range
   return range
end

--- Cuts a range where `answers[step]` changes, and gives a list of `make(range, answer)` for the pieces.
function ranges.divide(range, answers, make)
   local pieces, first, answer = {}, range.first, answers[range.first] or false
   for step = range.first, range.last do
      local nextAnswer = answers[step + 1] or false
      if step == range.last or nextAnswer ~= answer then
         table.insert(pieces, make(ranges.of(range.pass, first, step), answer))
         first, answer = step + 1, nextAnswer
      end
   end
   return pieces
end

return ranges
