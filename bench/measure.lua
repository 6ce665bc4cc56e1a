-- Timing and checking, shared by the suites and the peers.

local measure = {}

local ROUNDS, QUIET_SECONDS = 9, 0.6

function measure.median(values)
   table.sort(values)
   return values[math.ceil(#values / 2)]
end

--- The median seconds a call, over rounds of `calls` calls that end in `wait`, and the launches a call. It first
--- warms up until no kernel has been in the making for `quietSeconds`. The third result is when the last one was done.
function measure.seconds(work, calls, wait, quietSeconds)
   wait, quietSeconds = wait or cltorch.synchronize, quietSeconds or QUIET_SECONDS
   local function round()
      local timer = torch.Timer()
      for _ = 1, calls do work() end
      wait()
      return timer:time().real
   end
   local compiled, quiet, rounds, clock, building = nil, 0, 0, torch.Timer(), 0
   while quiet < quietSeconds or rounds < 3 do
      quiet, rounds = quiet + round(), rounds + 1
      local stats = cltorch.stats()
      if stats.compiled ~= compiled or stats.built < compiled then
         compiled, quiet, rounds, building = stats.compiled, 0, 0, clock:time().real
      end
   end
   local times, launches = {}, cltorch.stats().launches
   for i = 1, ROUNDS do times[i] = round() / calls end
   return measure.median(times), (cltorch.stats().launches - launches) / (ROUNDS * calls), building
end

--- Prints the device's time in each kernel over one call.
function measure.profile(work)
   cltorch.setProfiling(1)
   work()
   cltorch.dumpProfiling()
   cltorch.setProfiling(0)
end

--- Starts the count of peak device memory from what is still reachable.
function measure.resetPeak()
   jit.flush() -- compiled code keeps the closures of earlier rows alive
   for _ = 1, 2 do collectgarbage() end -- a layer's workspace goes one cycle after the layer
   cltorch.synchronize()
   cltorch.resetPeakMemory()
end

function measure.peak()
   return cltorch.memoryStats().peak
end

--- Uniform in [-1, 1], made on the device from a pattern of prime length, as the host's generator is slow.
function measure.random(...)
   local tensor = torch.ClTensor(...)
   local flat, pattern = tensor:view(-1), torch.ClTensor(math.min(tensor:nElement(), 1000003)):uniform(-1, 1)
   for first = 1, flat:size(1), pattern:size(1) do
      local length = math.min(pattern:size(1), flat:size(1) - first + 1)
      flat:narrow(1, first, length):copy(pattern:narrow(1, 1, length))
   end
   return tensor
end

--- Raises unless the numbers or tensors agree to within `tolerance` of `scale`, by default the expected size.
function measure.check(name, got, expected, tolerance, scale)
   if type(got) == 'number' then got, expected = torch.DoubleTensor{got}, torch.DoubleTensor{expected} end
   local difference = got:double():clone():add(-1, expected:double()):norm() / (scale or expected:double():norm())
   assert(difference <= tolerance, ('%s is wrong: the relative error is %g'):format(name, difference))
end

function measure.quote(word)
   return "'" .. word:gsub("'", [['\'']]) .. "'"
end

--- What a shell command prints.
function measure.output(command)
   local pipe = assert(io.popen(command))
   local text = pipe:read '*a'
   pipe:close()
   return text
end

return measure
