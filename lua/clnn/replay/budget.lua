-- The time that a Lua state may spend on preparing for replays. A program may end, or drop its network, before a
-- capture has paid for itself. So captures get only a small share of the time that has passed, and what replays save.
--
-- The clock decides only when a network is first replayed. That changes no result.

local now = require('cltorch_native').internal.seconds

local budget = {isUnlimited = false}

-- The garbage and the planning that a capture causes cost about twice as much again, and are not timed.
local SHARE_OF_TIME, FIRST_SECONDS = 0.01, 0.005
-- On a fast processor, a replay or a miss takes this long, and a replay saves at least this much for each native call.
local SECONDS_OF_ATTEMPT, SECONDS_OF_CALL = 3e-6, 0.75e-6

local loadedAt, spent, saved = now(), 0, 0

function budget.isLeft()
   return budget.isUnlimited or spent < FIRST_SECONDS + SHARE_OF_TIME * (now() - loadedAt) + saved
end

local function chargeSince(started, ...)
   if not budget.isUnlimited then spent = spent + (now() - started) end
   return ...
end

--- Calls `work`, and takes the time that it needs from the budget, even if that is more than is left.
function budget.spendOn(work, ...)
   return chargeSince(now(), work(...))
end

--- Notes an attempt that has spared so many native calls: none, if it was a miss.
function budget.noteAttempt(callCount)
   saved = saved + callCount * SECONDS_OF_CALL - SECONDS_OF_ATTEMPT
end

--- An estimate of the seconds that all attempts have saved, which may be negative.
function budget.saved()
   return saved
end

return budget
