-- cltorch.tune(): finds the fastest tiles for products and convolutions on the current device.
-- See docs/speed/tuning.md.

local internal = require('cltorch_native').internal

-- A challenger must win by this much, so that noise does not change the tiles, and with them the rounding.
local MARGIN = 1.03
local BAR_WIDTH = 30
local OPTIONS = {quiet = true, reset = true}

local function showProgress(done, total, label)
   local filled = math.floor(BAR_WIDTH * done / math.max(total, 1))
   local bar = ('='):rep(filled) .. (' '):rep(BAR_WIDTH - filled)
   io.stdout:write(('\r[%s] %d/%d %-32s'):format(bar, done, total, label))
   io.stdout:flush()
end

-- Gives each candidate its `rate`, `gflops` and `convolutionGflops`, or the `problem` that rules it out.
local function measureAll(candidates, progress)
   for index, candidate in ipairs(candidates) do
      progress(index - 1, #candidates, candidate.tile)
      local passed, result, gflops, convolutionGflops = pcall(internal.measureTile, candidate.tile)
      if passed then
         candidate.rate, candidate.gflops, candidate.convolutionGflops = result, gflops, convolutionGflops
      elseif tostring(result):find 'interrupted!' then
         error(result, 0)
      else
         candidate.problem = result
      end
   end
   progress(#candidates, #candidates, '')
end

local function bestOfEachKind(candidates)
   local function score(candidate)
      return (candidate.inUse and MARGIN or 1) / (1 / candidate.gflops + 1 / candidate.convolutionGflops)
   end
   local winners = {}
   for _, candidate in ipairs(candidates) do
      local last = winners[#winners]
      if candidate.gflops and (not last or last.kind ~= candidate.kind) then
         winners[#winners + 1] = candidate
      elseif candidate.gflops and score(candidate) > score(last) then
         winners[#winners] = candidate
      end
   end
   return winners
end

local function show(report)
   io.stdout:write(('\n%-43s %9s %12s\n'):format('GFLOP/s', 'product', 'convolution'))
   for _, winner in ipairs(report.winners) do
      io.stdout:write(('%-14s %-28s %9.1f %12.1f\n')
         :format(winner.kind, winner.tile, winner.gflops, winner.convolutionGflops))
   end
   for _, loser in ipairs(report.rejected) do
      io.stdout:write(('rejected %s: %s\n'):format(loser.tile, loser.problem:match '[^\n]*'))
   end
   io.stdout:write('saved in ', report.path, '\n')
end

local function checked(options)
   if type(options) ~= 'table' then error('cltorch.tune: expected a table of options, got a ' .. type(options), 3) end
   for name in pairs(options) do
      if not OPTIONS[name] then error(("cltorch.tune: no option '%s', only quiet and reset"):format(name), 3) end
   end
   return options
end

function cltorch.tune(options)
   options = checked(options == nil and {} or options)
   local report, tiles, rates = {winners = {}, rejected = {}}, {}, {}
   if not options.reset then
      -- Earlier work must neither be timed nor have its errors blamed on a candidate.
      cltorch.synchronize()
      local candidates = internal.tileCandidates()
      measureAll(candidates, options.quiet and function() end or showProgress)
      for index, winner in ipairs(bestOfEachKind(candidates)) do
         tiles[index], rates[index] = winner.tile, winner.rate
         report.winners[index] = {
            kind = winner.kind, tile = winner.tile,
            gflops = winner.gflops, convolutionGflops = winner.convolutionGflops,
         }
      end
      for _, loser in ipairs(candidates) do
         if loser.problem then
            table.insert(report.rejected, {kind = loser.kind, tile = loser.tile, problem = loser.problem})
         end
      end
      if #tiles == 0 and #candidates > 0 then error('cltorch.tune: no kernel works: ' .. candidates[1].problem, 2) end
   end
   report.path = internal.adoptTiles(tiles, rates)
   if not options.quiet and not options.reset then show(report) end
   return report
end
