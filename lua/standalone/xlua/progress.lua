-- xlua's progress bar.

local UNITS = {{'D', 86400000}, {'h', 3600000}, {'m', 60000}, {'s', 1000}, {'ms', 1}}

-- A duration in its two largest units, such as 1h2m.
function xlua.formatTime(seconds)
   local rest, parts = math.floor(seconds * 1000), {}
   for _, unit in ipairs(UNITS) do
      local count = math.floor(rest / unit[2])
      rest = rest - count * unit[2]
      if count > 0 and #parts < 2 then parts[#parts + 1] = count .. unit[1] end
   end
   return #parts > 0 and table.concat(parts) or '0ms'
end

local BAR, LINE, SECONDS_BETWEEN_DRAWS = 30, 79, 0.1
local run -- the bar being shown: when and where it started, and when and where it was last updated

function xlua.progress(current, goal)
   current, goal = tonumber(current), tonumber(goal)
   local now, finished = sys.clock(), current >= goal
   if not run or current < run.last then run = {started = now, first = current, drawn = -math.huge} end
   run.last = current
   if not finished and now - run.drawn < SECONDS_BETWEEN_DRAWS then return end
   run.drawn = now

   local elapsed = now - run.started
   local step = current > run.first and elapsed / (current - run.first) or 0
   local filled = finished and BAR or math.max(math.floor(BAR * current / goal), 0)
   local bar = (('='):rep(filled - 1) .. '>' .. ('.'):rep(BAR)):sub(1, BAR)
   local line = (' [%s] %d/%d  %s: %s | Step: %s'):format(bar, current, goal, finished and 'Tot' or 'ETA',
      xlua.formatTime(finished and elapsed or step * (goal - current)), xlua.formatTime(step))
   io.write('\r', line, (' '):rep(LINE - #line), finished and '\n' or '')
   io.flush()
   if finished then run = nil end
end
