-- A family: the segments that cover the same steps of networks with the same classes of modules, such as the clones of
-- a recurrent network. They share captures, what they have learnt, and the credit that pays for both.
--
-- A family only steers what is tried. Whether a capture fits a network is always decided by its guards.

local Recent = require 'clnn.replay.Recent'

local Family = {}
Family.__index = Family

-- Credit is counted in runs. A replay earns one. A family starts with some, and each member brings more.
local FIRST_CREDIT, CREDIT_OF_MEMBER = 64, 16
-- A capture that each member replays only once must save this many native calls in all.
local LEAST_SAVED_CALLS = 500
-- Until there is a capture, a run is taken to make this many.
local GUESSED_CALLS = 50
-- Enough for a capture of each length of sentence that a translation model is given.
local MOST_CAPTURES = 64
local DEEPEST_DESCRIBED = 8

local function describe(module, depth, words)
   local weight, children = rawget(module, 'weight'), rawget(module, 'modules')
   words[#words + 1] = torch.type(module) .. (torch.isTensor(weight) and weight:nElement() or '')
   if type(children) ~= 'table' or depth == DEEPEST_DESCRIBED then return words end
   for _, child in ipairs(children) do describe(child, depth + 1, words) end
   return words
end

-- As in Walk.lua.
jit.off(describe)

--- A text that is the same for modules which are built alike.
function Family.describe(module)
   return table.concat(describe(module, 1, {}), ' ')
end

--- Adds a member to the family of a range, and gives that. `descriptions` has one for each step of the pass.
function Family.join(range, descriptions)
   local key = table.concat(descriptions, ';', range.first, range.last)
   local self = range.families[key] or setmetatable({
      captures = Recent.new(MOST_CAPTURES), misses = Recent.new(), attempts = Recent.new(),
      credit = FIRST_CREDIT, members = 0,
   }, Family)
   range.families[key] = self
   self.credit, self.members = self.credit + CREDIT_OF_MEMBER, self.members + 1
   return self
end

function Family:earn(credit)
   self.credit = math.min(self.credit + credit, FIRST_CREDIT + self.members * CREDIT_OF_MEMBER)
end

--- Gives whether any credit is left.
function Family:spend(credit)
   self.credit = math.max(self.credit - credit, 0)
   return self.credit > 0
end

--- Notes a miss, and gives whether a capture of it is likely to serve other members: one of them has just had the same
-- miss, and none has tried to capture it yet.
function Family:asksForCapture(miss)
   local latest = self.captures[1]
   local pays = self.members * (latest and latest.callCount or GUESSED_CALLS) >= LEAST_SAVED_CALLS
   local isWanted = pays and self.misses:find(miss) and not self.attempts:find(miss)
   self.misses:use(miss)
   if isWanted then self.attempts:use(miss) end
   return isWanted
end

--- Notes which steps a member has found that it can replay. Once two agree, that is the `division` for all.
function Family:noteDivision(range, canReplay)
   local answers = {}
   for step = range.first, range.last do answers[#answers + 1] = canReplay[step] and 'y' or 'n' end
   answers = table.concat(answers)
   if answers == self.lastAnswers then self.division = canReplay end
   self.lastAnswers = answers
end

return Family
