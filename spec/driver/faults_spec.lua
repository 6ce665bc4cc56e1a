local support = require 'spec.driver.support'
local contains = support.contains

support.describe(require 'busted', 'a faulty driver', function()
   local function faulty(variables)
      return {CLTORCH_OPENCL_LIBRARY = support.library 'faulty_loader', CLTORCH_PROBE_DRIVERS = 0,
         OCL_ICD_FILENAMES = false, CLTORCH_SPECIALISE = 'never'}, variables or {}
   end

   local function trial(name, variables, argument)
      local status, output = support.run({'spec/driver/faults.lua', name, argument}, faulty(variables))
      assert(status == 0, ('%s, status %d: %s'):format(variables and variables.FAULTY_CALL or name, status, output))
      return output
   end

   it('leaves a clear error and no wrong value, whichever call fails in the course of work', function()
      assert.is_true(tonumber(trial 'steady') > 400)
   end)

   -- Each costs a process. CLTORCH_FAULT_STRIDE=1 tries them all.
   it('does likewise while it is found, opened and given programs', function()
      local stride = tonumber(os.getenv 'CLTORCH_FAULT_STRIDE') or 5
      local call = 1
      while trial('startup', {FAULTY_CALL = call}) == '1' do call = call + stride end
      assert.is_true(call > 100)
   end)

   it('gets a second try at a command that it had no memory for', function()
      assert.equal('', trial 'lateAtEnqueue')
   end)

   it('has garbage freed for it when it allocates late, and real exhaustion is an error with the figures', function()
      contains(trial('smallMemory', {FAULTY_MEMORY = 1e7}),
         'out of memory', 'asked for 16.0 MiB', 'in use', 'available')
   end)

   it('is treated the same under CLTORCH_MEMORY_LIMIT', function()
      contains(trial('smallMemory', {CLTORCH_MEMORY_LIMIT = '10MB'}), 'of 9.5 MiB available', 'CLTORCH_MEMORY_LIMIT')
      contains(support.output('print(pcall(torch.ClTensor, 1))', {CLTORCH_MEMORY_LIMIT = 'lots'}), 'not a size')
   end)

   it('gives no more results once it has dropped work that it accepted', function()
      contains(trial 'failedUpload', 'abandoned queued work', 'CL_OUT_OF_RESOURCES')
      contains(trial 'failedWait', 'abandoned queued work, for lack of memory')
   end)

   it('gives no stale value after a launch whose event alone says that it failed', function()
      for _, later in ipairs{'0', '3', '1500'} do
         contains(trial('droppedLaunch', nil, later), 'abandoned queued work', 'CL_INVALID_OPERATION')
      end
   end)

   for _, case in ipairs{
      {'a tile', '#define TILE_M 120'},
      {'the general map kernel', 'Interprets any fused group'},
      {'specialised map kernels', 'SLOT', 'always'},
      {'a product with an epilogue', 'void map_range', 'always'},
      {'a sequence of rows', 'void multiply_rows', 'always'},
      {"Winograd's transforms", 'transform_filters', algorithm = 'winograd'},
      {'a direct convolution', '#define TAPS_DOWN', algorithm = 'direct'},
   } do
      it('loses nothing by refusing to build, create or launch ' .. case[1], function()
         for _, stage in ipairs{'build', 'create', 'launch', 'event'} do
            assert.equal('', trial('refusedKernel', {
               FAULTY_REFUSED = case[2], FAULTY_STAGE = stage, FAULTY_VENDOR = 'Advanced Micro Devices, Inc.',
               FAULTY_NO_BINARIES = 1, CLTORCH_PROFILE = 'cpu', CLTORCH_SPECIALISE = case[3] or 'never',
               CLTORCH_CONVOLUTION = case.algorithm or false,
            }), stage)
         end
      end)
   end

   local onCpu = support.itIf(cltorch.getDeviceProperties().deviceType == 'CPU', 'a CPU device')
   onCpu('is not left a pile of slow launches while it builds a faster kernel', function()
      local launches = tonumber(trial('slowBuild', {
         FAULTY_REFUSED = 'SLOT', FAULTY_STAGE = 'stall', FAULTY_NO_BINARIES = 1, CLTORCH_FUSE = 0,
         CLTORCH_SPECIALISE = 'hot', POCL_MAX_PTHREAD_COUNT = 1,
      }))
      -- How many are launched depends on the device's speed, but it is never all 2,000.
      assert(launches > 0 and launches < 2000, launches .. ' launches')
   end)

   it('runs no part of a product twice when it refuses a later piece', function()
      assert.equal('', trial('refusedPiece', {CLTORCH_LAUNCH_SECONDS = 1e-9}))
   end)

   for _, profile in ipairs{'cpu', 'gpu'} do
      it(('gives the same bits from %s kernels whose launches are cut short'):format(profile), function()
         local function run(seconds)
            local output = trial('heavyWork', {CLTORCH_LAUNCH_SECONDS = seconds, CLTORCH_PROFILE = profile})
            return output:match '^(%d+)\n(.+)'
         end
         local launches, whole = run(1e9)
         local pieces, cut = run(1e-9)
         assert.is_true(tonumber(pieces) > tonumber(launches))
         assert(cut == whole, 'the results differ')
      end)

      it(('gives exact remainders and bins from %s kernels though its division is rough'):format(profile), function()
         local variables = {FAULTY_ROUGH_DIVISION = 1, CLTORCH_PROFILE = profile}
         variables.CLTORCH_CACHE_DIR = support.newFolder()
         assert.equal('', support.output([[
            local counts = torch.FloatTensor():range(0, 63)
            local triples = (counts * 3):cl()
            assert(triples:clone():apply_on_gpu 'float a = x, b = 3; x = a / b'[3] < 2, 'the stand-in divides well')
            assert((triples / 3):float():equal(counts))
            assert(triples:clone():remainder(3):norm() == 0)
            assert(triples:histc(64, 0, 192):eq(1):all())
            local edges = torch.ClTensor{1, 1, -0.0, 0}:cdiv(torch.ClTensor{0, math.huge, 2, 0})
            assert(edges[1] == math.huge and edges[2] == 0 and 1 / edges[3] < 0 and edges[4] ~= edges[4])]],
            faulty(variables)))
      end)
   end

   it('is named, with its message and its age, when it cannot compile', function()
      local code = 'print(pcall(function() return torch.ClTensor{1}:mul(2)[1] end))'
      local old = {FAULTY_DEVICE_VERSION = 'OpenCL 1.1 Old'}
      contains(support.output(code, faulty(old)), 'true\t2')
      old.FAULTY_NO_COMPILER, old.CLTORCH_CACHE_DIR = 1, support.newFolder()
      local name = support.output('io.write(cltorch.getDeviceProperties().deviceName)', faulty())
      contains(support.output(code, faulty(old)), 'does not build on ' .. name, 'is out of order', 'written for 1.2')
   end)
end)
