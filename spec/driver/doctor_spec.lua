local support = require 'spec.driver.support'
local contains = support.contains

-- The standalone th would load the native library before the doctor could report on it.
local DOCTOR = {'bin/cltorch-doctor', interpreter = torch._standalone and 'luajit'}

support.describe(require 'busted', 'cltorch-doctor', function()
   it('passes a machine that works', function()
      local status, report = support.run(DOCTOR)
      contains(report, 'LuaJIT', 'cltorch_native', '-gpuid 0', 'computes correctly', 'Ready', '\nWhat to do\n')
      assert.equal(0, status)
   end)

   it("speaks of Lua 5.2 compatibility only where Torch7's LuaJIT lacks it", function()
      local _, report = support.run(DOCTOR, support.NO_DRIVERS)
      assert.equal(not (torch._standalone or rawget(table, 'pack')), report:find 'Lua 5.2' ~= nil)
   end)

   it('lists the places where it found no driver only if it found none at all', function()
      local probing = {CLTORCH_PROBE_DRIVERS = false, OCL_ICD_VENDORS = support.vendors(support.fakeDriver{{'Card'}})}
      assert.is_nil(select(2, support.run(DOCTOR, support.NO_DRIVERS, probing)):find 'cannot open shared object')
      local _, report = support.run(DOCTOR, support.NO_DRIVERS, {CLTORCH_PROBE_DRIVERS = false})
      assert.equal(report:find 'There is no OpenCL device' ~= nil, report:find 'cannot open shared object' ~= nil)
   end)

   it('fails without a driver, and shows what each .icd file led to', function()
      local status, report = support.run(DOCTOR, support.NO_DRIVERS, {OCL_ICD_VENDORS = support.vendors 'libgone.so'})
      contains(report, '1.icd (names "libgone.so"): cannot open', 'no OpenCL platform', 'What to do\n- Install')
      assert.equal(1, status)
   end)

   it('fails when the devices do not compute, and tries the hidden ones too', function()
      local vendors = support.vendors(support.fakeDriver{{'Card'}, {'Core', type = 'CPU'}})
      local status, report = support.run(DOCTOR, support.NO_DRIVERS, {OCL_ICD_VENDORS = vendors})
      contains(report, 'FAILED at a map', 'cannot open Card', 'cannot open Core', 'CLTORCH_DEVICE=2')
      assert.equal(1, status)
   end)

   local function faulty(variables)
      return {CLTORCH_OPENCL_LIBRARY = support.library 'faulty_loader', CLTORCH_PROBE_DRIVERS = 0,
         OCL_ICD_FILENAMES = false, FAULTY_NO_BINARIES = 1}, variables
   end

   it('outlives a driver that crashes, and says at which step', function()
      local status, report = support.run(DOCTOR, faulty{FAULTY_REFUSED = '#define WINDOWED 1', FAULTY_STAGE = 'crash'})
      contains(report, 'FAILED at a convolution: the process ended with signal: 9', 'Tensors do not work')
      assert.equal(1, status)
      status, report = support.run(DOCTOR, faulty{FAULTY_CRASH = 1})
      contains(report, 'The search for drivers FAILED', 'signal: 9', 'CLTORCH_OPENCL_LIBRARY')
      assert.equal(1, status)
   end)

   it('suggests tuning for a family that has not been measured', function()
      local variables = {CLTORCH_PROFILE = 'gpu', CLTORCH_FAMILY = 'apple', CLTORCH_WORK_GROUP_LIMIT = 1}
      contains(select(2, support.run(DOCTOR, variables)), 'family (apple)', 'cltorch.tune()')
      assert.is_nil(select(2, support.run(DOCTOR, {CLTORCH_PROFILE = 'cpu'})):find 'tune')
   end)

   describe('--report', function()
      local function report(path, ...)
         return support.run({DOCTOR[1], '--report', path, interpreter = DOCTOR.interpreter}, ...)
      end

      it('goes on past steps that crash, and keeps what they printed', function()
         local path = support.newFolder() .. '/a report.txt'
         local status, output = report(path, faulty{FAULTY_REFUSED = 'kernel', FAULTY_STAGE = 'crash'})
         contains(output, 'The report is in ' .. path)
         contains(support.read(path), '== System\nLinux', 'CLTORCH_OPENCL_LIBRARY=', 'FAILED at a map',
            'driverVersion: ', 'Testing cltorch on device', 'Testing clnn on device', '== Benchmark', 'signal: 9')
         assert.equal(1, status)
      end)

      it('is written without a driver too, and says so if it cannot be', function()
         local path = support.newFolder() .. '/report.txt'
         assert.equal(1, (report(path, support.NO_DRIVERS)))
         contains(support.read(path), 'There is no OpenCL device')
         contains(select(2, report(path .. '/below', support.NO_DRIVERS)), 'cannot write the report: ' .. path)
      end)
   end)

   it('says why the native library does not load', function()
      local folder = support.newFolder()
      support.write(folder .. '/cltorch_native.so', 'damaged')
      local status, report = support.run(DOCTOR, {LUA_CPATH = folder .. '/?.so;' .. package.cpath, LUA_INIT = false})
      contains(report, 'cltorch does not load', folder)
      assert.equal(1, status)
   end)

   it('points out a cache that cannot be written', function()
      contains(select(2, support.run(DOCTOR, support.NO_DRIVERS, {CLTORCH_CACHE_DIR = '/dev/null/cache'})),
         '/dev/null/cache cannot be written')
   end)

   support.itIf(support.hasCommand 'lua5.1', 'lua5.1')('says that PUC Lua will not do', function()
      for _, words in ipairs{{'-l', 'cltorch', '-e', ''}, {'-l', 'clnn', '-e', ''}, {DOCTOR[1]}} do
         words.interpreter = 'lua5.1'
         local status, report = support.run(words, {LUA_INIT = false})
         contains(report, 'needs LuaJIT')
         assert.equal(1, status)
      end
   end)
end)
