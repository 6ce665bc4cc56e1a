-- What replay costs where it cannot pay: whole runs of short programs, beside the same with replay off.

local measure = require 'bench.measure'
local programs = require 'bench.replay.programs'

local TURNS, MOST_SLOWDOWN = 5, 1.05

local function run(options, number, mode)
   local worker, timer = package.searchpath('bench.replay.worker', package.path), torch.Timer()
   local command = ('CLTORCH_REPLAY=%d %s %s %d 2>&1'):format(mode, options.th, measure.quote(worker), number)
   local printed = measure.output(command)
   return timer:time().real, assert(tonumber(printed), programs[number].name .. ' did not run:\n' .. printed)
end

return function(options, add)
   for number, program in ipairs(programs) do
      -- The first two runs also fill the kernel cache.
      local _, expected = run(options, number, 0)
      measure.check(program.name, select(2, run(options, number, 1)), expected, 0, 1)
      local on, off = {}, {}
      for turn = 1, TURNS do on[turn], off[turn] = run(options, number, 1), (run(options, number, 0)) end
      add{name = program.name, seconds = measure.median(on), peers = {{'replay off', measure.median(off)}},
         target = 1 / MOST_SLOWDOWN}
   end
end
