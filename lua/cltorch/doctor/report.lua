-- `cltorch-doctor --report`: one file that says all that a bug report needs.

local report = {}

local SETTINGS = {
   'CLTORCH_DEVICE', 'CLTORCH_MEMORY_LIMIT', 'CLTORCH_LAUNCH_SECONDS', 'CLTORCH_OPENCL_LIBRARY', 'CLTORCH_FUSE',
   'CLTORCH_SPECIALISE', 'CLTORCH_PROFILE', 'CLTORCH_FAMILY', 'CLTORCH_WORK_GROUP_LIMIT', 'CLTORCH_DOUBLES',
   'OCL_ICD_VENDORS', 'OCL_ICD_FILENAMES', 'RUSTICL_ENABLE', 'CLTORCH_OFFLOAD',
}
local STEP_SECONDS = 1800

local function describeSystem()
   local lines = {require('cltorch.doctor.system').details(), '\n'}
   for _, name in ipairs(SETTINGS) do
      if os.getenv(name) then table.insert(lines, ('%s=%s\n'):format(name, os.getenv(name))) end
   end
   return table.concat(lines)
end

function report.properties()
   local lines = {}
   for name, value in pairs(cltorch.getDeviceProperties()) do table.insert(lines, ('%s: %s'):format(name, value)) end
   table.sort(lines)
   print(table.concat(lines, '\n'))
end

function report.testTensors() cltorch.test() end

function report.testLayers()
   require 'clnn'
   clnn.test()
end

-- The least time of a call, over rounds of a fifth of a second or more. The first calls build the kernels.
local function secondsEach(work)
   local function round(calls)
      local timer = torch.Timer()
      for _ = 1, calls do work() end
      cltorch.synchronize()
      return timer:time().real
   end
   round(2)
   local calls = 1
   while round(calls) < 0.2 do calls = 2 * calls end
   return math.min(round(calls), round(calls), round(calls)) / calls
end

function report.benchmark()
   local function ones(...) return torch.ClTensor(...):fill(1) end
   local x, y, few = ones(2 ^ 23), ones(2 ^ 23), ones(8)
   local a, c = ones(1024, 1024), ones(1024, 1024)
   local picture, filters, planes = ones(64, 114, 114), ones(64, 64, 3, 3), ones(64, 112, 112)
   for _, row in ipairs{
      {'add and read back, 8 floats', 'a millisecond', 1e-3, function() return few:add(1):sum() end},
      {'add, 2^23 floats', 'GB/s', 12 * 2 ^ 23 / 1e9, function() x:add(y) cltorch.synchronize() end},
      {'product, 1024 x 1024 x 1024', 'GFLOP/s', 2 * 2 ^ 30 / 1e9, function() c:mm(a, a) end},
      {'3 x 3 convolution, 64 planes of 112 x 112', 'GFLOP/s', 2 * 64 * 64 * 9 * 112 ^ 2 / 1e9,
         function() torch.xcorr2(planes, picture, filters) end},
   } do
      print(('%-44s %10.1f %s'):format(row[1], row[3] / secondsEach(row[4]), row[2]))
   end
end

local STEPS = {
   {'Device', 'properties'}, {'cltorch.test()', 'testTensors'}, {'clnn.test()', 'testLayers'},
   {'Benchmark', 'benchmark'},
}

--- Writes the file a section at a time, and tells whether everything worked.
function report.write(path)
   local file, problem = io.open(path, 'w')
   if not file then return false, 'cannot write the report: ' .. problem end
   local function add(...)
      local written, cause = file:write(...)
      if written then written, cause = file:flush() end
      problem = problem or not written and ('cannot write the report: %s: %s'):format(path, cause) or nil
   end

   add('== System\n', describeSystem(), '\n== Doctor\n')
   local works, hasDevice = require('cltorch.doctor').examine(function(line)
      print(line)
      add(line, '\n')
   end)
   for _, step in ipairs(hasDevice and STEPS or {}) do
      if problem then break end
      io.write(step[1], ' ... ')
      io.flush()
      local output, failure = require('cltorch.doctor.child').run('cltorch.doctor.report', step[2], nil, STEP_SECONDS)
      add('\n== ', step[1], '\n', output, failure and ('\n! FAILED: %s\n'):format(failure) or '')
      print(failure and 'FAILED' or 'done')
      works = works and not failure
   end
   file:close()
   if problem then return false, problem end
   print(('\nThe report is in %s. It names folders of this machine; nothing has been sent anywhere.'):format(path))
   return works
end

return report
