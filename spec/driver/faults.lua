-- Run by faults_spec.lua under faulty_loader.c. The first argument names a trial, which raises if cltorch misbehaves.

require 'cltorch'
local ffi = require 'ffi'

ffi.cdef [[struct {
   int calls, countdown, repeats, code, injected, compiled, event_state, launches, dropped, stalled;
   char only[40];
} faulty;]]
local loader = ffi.load(os.getenv 'CLTORCH_OPENCL_LIBRARY')
local faulty = loader.faulty

local ALLOCATION_FAILURE, OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY, INVALID_OPERATION = -4, -5, -6, -59

-- Long enough that reading it back goes to the device.
local LONG = 20000

local function isClear(message)
   return type(message) == 'string' and (message:find 'CL_%u' or message:find 'operation that computed it failed')
end

-- Whether a step ran. One that does not must say why.
local function ran(step)
   local done, message = pcall(step)
   assert(done or isClear(message), message)
   return done
end

-- Uploads, maps, a product and a reduction. Each result is read twice, and must be right or raise, each time.
local function work(seed)
   local x, product, sums
   if not ran(function()
      x = torch.ClTensor(LONG):copy(torch.FloatTensor(LONG):fill(seed)):mul(2)
      local a = torch.ClTensor{{1, 2}, {3, seed}}
      product = torch.mm(a, a):add(1)
      sums = product:sum(2)
   end) then return false end

   local complete = true
   for _ = 1, 2 do
      for _, case in ipairs{{x, LONG, 2 * seed}, {sums, 1, 11 + 2 * seed}, {product, 4, 7 + seed * seed}} do
         local value
         local done = ran(function() value = case[1]:float():view(-1)[case[2]] end)
         assert(not done or value == case[3], ('wrong value: %s for %s'):format(value, case[3]))
         complete = complete and done
      end
   end
   return complete
end

local function recover(seed)
   faulty.repeats = 0
   ran(cltorch.synchronize)
   assert(work(seed), 'the device did not recover')
end

local trials = {}

-- FAULTY_CALL breaks one call of a fresh process. A fault in the search may cost the device, with a reason.
function trials.startup()
   if cltorch.getDeviceCount() == 0 then
      assert(isClear(select(2, pcall(torch.ClTensor, 1))))
   else
      work(3)
      recover(4)
   end
   io.write(faulty.injected)
end

-- Fails each call of the work in turn: once, and then along with every later call.
function trials.steady()
   assert(work(1))
   local seed, kept = 1, {}
   for round, code in ipairs{OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY, INVALID_OPERATION, OUT_OF_RESOURCES} do
      cltorch.setProfiling(round == 4)
      for _, repeats in ipairs{1, 1e6} do
         for call = 1, math.huge do
            local before = faulty.injected
            seed = seed % 1000 + 1
            -- Taking the pooled buffer makes the work create one.
            collectgarbage()
            kept[#kept + 1] = torch.ClTensor(LONG)
            faulty.code, faulty.countdown, faulty.repeats = code, call, repeats
            work(seed)
            recover(seed + 1)
            if faulty.injected == before then break end
            faulty.injected = before + 1
         end
      end
   end
   io.write(faulty.injected)
end

-- The driver has no memory for a command at first, as happens where buffers are allocated at first use.
function trials.lateAtEnqueue()
   assert(work(1))
   for seed, name in ipairs{'clEnqueueNDRangeKernel', 'clEnqueueWriteBuffer', 'clEnqueueReadBuffer'} do
      faulty.only, faulty.code, faulty.countdown, faulty.repeats = name, ALLOCATION_FAILURE, 1, 1
      assert(work(seed + 1), name)
      assert(faulty.injected == seed)
   end
end

-- The device has 10 MB, whatever it claims.
function trials.smallMemory()
   local kept = torch.ClTensor(2 ^ 18):fill(7)
   for size = 1, 60 do assert(torch.ClTensor(2 ^ 18 + size * 2 ^ 13):fill(size)[2 ^ 18] == size) end
   local done, message = pcall(function() return torch.ClTensor(2 ^ 22):zero() end)
   assert(not done and kept[2 ^ 18] == 7 and work(5))
   io.write(message)
end

local function expectLoss()
   for _ = 1, 3 do assert(not work(2)) end
   io.write(select(2, pcall(cltorch.synchronize)))
end

function trials.failedUpload()
   assert(work(1))
   faulty.event_state = OUT_OF_RESOURCES
   torch.ClTensor{1}:add(1)
   ran(cltorch.synchronize)
   faulty.event_state = 0
   expectLoss()
end

function trials.failedWait()
   assert(work(1))
   faulty.only, faulty.code, faulty.countdown, faulty.repeats = 'clFinish', ALLOCATION_FAILURE, 1, 1
   assert(not ran(cltorch.synchronize))
   expectLoss()
end

-- A launch is dropped in silence, and as many others follow as the second argument says.
function trials.droppedLaunch()
   local x, others = torch.ClTensor(LONG):zero(), torch.ClTensor(8):zero()
   assert(x[1] == 0)
   faulty.dropped = faulty.launches + 1
   x:add(1)
   for _ = 1, tonumber(arg[2]) do others:cumsum(others) end
   assert(not ran(function() return x[1] end), 'a stale value was read')
   expectLoss()
end

-- Small whole numbers, whose sums are exact in any order.
local function integers(...) return torch.FloatTensor(...):random(5):add(-3) end

-- A product that adds to its result, so that running any part of it twice would show.
local function addProduct()
   -- The maps that follow a single product join it in a sequence of rows. Those after a batch are an epilogue.
   local count = os.getenv 'FAULTY_REFUSED' == 'void map_range' and 2 or 1
   local c, a, b = integers(count, 256, 256), integers(count, 256, 256), integers(count, 256, 256)
   local found = c:cl():baddbmm(a:cl(), b:cl())
   return found:mul(2):add(1):transpose(2, 3):float():equal(c:baddbmm(a, b):mul(2):add(1):transpose(2, 3))
end

-- Likewise a convolution that suits the algorithm that has been asked for.
local function addGradient()
   require 'clnn'
   local outputs = os.getenv 'CLTORCH_CONVOLUTION' == 'direct' and 1 or 8
   local input, gradOutput = integers(1, outputs, 12, 12), integers(1, outputs, 10, 10)
   local host = nn.SpatialConvolution(outputs, outputs, 3, 3):float()
   host.gradWeight:fill(1)
   local layer = host:clone():cl()
   host:forward(input)
   host:accGradParameters(input, gradOutput)
   layer:forward(input:cl())
   layer:accGradParameters(input:cl(), gradOutput:cl())
   return layer.gradWeight:float():equal(host.gradWeight) and layer.output:float():dist(host.output) < 1e-3
end

function trials.refusedKernel()
   local isRight = os.getenv 'CLTORCH_CONVOLUTION' and addGradient or addProduct
   assert(isRight())
   local refusals = faulty.injected
   assert(refusals > 0, 'nothing was refused')
   assert(isRight() and faulty.injected == refusals, 'the refusal was forgotten')
end

function trials.refusedPiece()
   assert(addProduct())
   local a, c = integers(256, 256):cl(), torch.ClTensor(256, 256):zero()
   cltorch.synchronize()
   faulty.only, faulty.code, faulty.countdown, faulty.repeats = 'clEnqueueNDRangeKernel', INVALID_OPERATION, 2, 1
   c:addmm(a, a)
   for _ = 1, 2 do assert(not ran(function() return c:sum() end), 'a part of the product ran twice') end
   assert(faulty.injected == 1 and addProduct())
end

function trials.slowBuild()
   local x = torch.ClTensor(2 ^ 21):copy(torch.FloatTensor(2 ^ 21):zero())
   assert(torch.ClTensor{1}:mul(2)[1] == 2)
   for _ = 1, 2000 do x:add(1) end
   assert(x[2 ^ 21] == 2000)
   io.write(faulty.stalled)
end

-- Writes the number of launches, and then the bits of a product and of a convolution's three passes.
function trials.heavyWork()
   require 'clnn'
   torch.manualSeed(1)
   local layer, input = nn.SpatialConvolution(5, 40, 3, 3, 1, 1, 1, 1):cl(), torch.randn(3, 5, 20, 21):cl()
   local a, b, c = torch.randn(250, 90):cl(), torch.randn(90, 1100):cl(), torch.randn(250, 1100):cl()
   layer:zeroGradParameters()
   local results = {c:addmm(a, b), layer:forward(input), layer:backward(input, layer.output), layer.gradWeight}
   cltorch.synchronize()
   io.write(faulty.launches, '\n')
   for _, result in ipairs(results) do
      result:float():apply(function(value) io.write(('%a '):format(value)) end)
   end
end

trials[arg[1]]()
