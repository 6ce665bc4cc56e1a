-- Random sequences of matrix products whose operands and results are overlapping views of one storage, on the device
-- and on the host's doubles. A call reads the old values of what it overwrites, so the host's operands are cloned.

local function pick(list) return list[torch.random(#list)] end

-- Each step is `function(views, read)`. It passes each operand through `read`, and may return a tensor to compare.
local function randomStep(side, terms, calm)
   local out, left, right = torch.random(3), torch.random(4), torch.random(4)
   local leftRow, rightRow = torch.random(side - terms + 1), torch.random(side - terms + 1)
   local alpha, isTransposed = pick{1, 1, -0.5} / terms, torch.random(3) == 1
   local onlyAdds = torch.random(3) == 1
   -- Most steps add to the same matrix, as a weight's gradient does over a sequence. Those are the ones that merge.
   if torch.uniform() < calm then
      out, left, right, alpha, isTransposed, onlyAdds = 1, 4, 4, 1 / terms, false, true
   end

   local function factors(views, read)
      return read(views[left]:narrow(1, leftRow, terms)):t(), read(views[right]:narrow(1, rightRow, terms))
   end
   if onlyAdds then
      return function(views, read)
         local result = isTransposed and views[out]:t() or views[out]
         result:addmm(alpha, factors(views, read))
         views.bias:add(alpha, read(views[left]:narrow(1, leftRow, terms)):sum(1))
      end
   end
   return pick{
      function(views, read) views[out]:addmm(0.5, views[out], alpha, factors(views, read)) end,
      function(views, read) views[out]:addmm(1, read(views[2]), alpha, factors(views, read)) end,
      function(views, read) views[out]:addr(0.1, read(views[1][leftRow]), read(views.bias[1])) end,
      function(views, read) views.bias[1]:addmv(1 / side, read(views[1]), read(views[2]:select(2, rightRow))) end,
      function(views) views[4]:narrow(1, leftRow, terms):mul(-1.2):sin() end,
      function(views) views[4]:mul(-1.2):sin() end,
      function(views) views[out]:narrow(1, leftRow, terms):zero() end,
      function(views) return views[1][rightRow] end,
   }
end

-- Three square matrices, of which the second overlaps both others; a fourth apart; and a bias in the third's last row.
local function viewsOf(flat, side)
   local views, area = {}, side * side
   for i, offset in ipairs{0, area - 3 * side - 5, area + 7, 3 * area} do
      views[i] = flat:narrow(1, offset + 1, area):view(side, side)
   end
   views.bias = views[3]:narrow(1, side, 1)
   return views
end

local function assertClose(got, wanted, seed)
   local difference = (got:double() - wanted):abs():max()
   assert(difference <= 1e-3 * math.max(1, wanted:clone():abs():max()), ('seed %d: off by %g'):format(seed, difference))
end

--- Runs `length` steps on square matrices of that side. `calm` is the share of the steps that can merge.
return function(seed, side, terms, length, calm)
   torch.manualSeed(seed)
   local host = torch.FloatTensor(4 * side * side):uniform(-1, 1):double()
   local device = host:cl()
   local onHost, onDevice = viewsOf(host, side), viewsOf(device, side)
   local steps, expected = {}, {}
   for i = 1, length do
      steps[i] = randomStep(side, terms, calm)
      local seen = steps[i](onHost, function(view) return view:clone() end)
      expected[i] = seen and seen:clone()
   end
   for i, step in ipairs(steps) do
      local seen = step(onDevice, function(view) return view end)
      if seen then assertClose(seen, expected[i], seed) end
   end
   assertClose(device, host, seed)
end
