local support = require 'spec.driver.support'
local contains, fakeDriver, vendors = support.contains, support.fakeDriver, support.vendors

local function output(code, variables) return support.output(code, support.NO_DRIVERS, variables) end

local LIST = [[for i = 1, cltorch.getDeviceCount() do io.write(cltorch.getDeviceProperties(i).deviceName, ';') end]]
local function listed(variables) return output(LIST, variables) end

-- What the first use says, in a process that must load in silence and find no device.
local function complaint(variables)
   local message = output([[
      assert(cltorch.getDeviceCount() == 0)
      local _, setting = pcall(cltorch.setDevice, 1)
      local _, making = pcall(torch.ClTensor, 3)
      assert(setting:match 'no OpenCL.*' == making:match 'no OpenCL.*')
      io.write(making)]], variables)
   contains(message, 'cltorch.doctor()')
   return message
end

local function withLibraryPath(folder)
   return folder .. ':' .. (os.getenv 'LD_LIBRARY_PATH' or '')
end

-- A library path on which these names cannot be loaded.
local function hiding(...)
   local folder = support.newFolder()
   for _, name in ipairs{...} do support.write(folder .. '/' .. name, 'damaged') end
   return withLibraryPath(folder)
end

support.describe(require 'busted', 'the search for drivers', function()
   local cpu, gpu, mixed
   setup(function()
      cpu = fakeDriver{name = 'Soft', {'Core', type = 'CPU'}}
      gpu = fakeDriver{name = 'Green', {'Card 4090'}}
      mixed = vendors(cpu, fakeDriver{name = 'Blue', {'Iris', integrated = true}, {'Phi', type = 'Accelerator'}}, gpu)
   end)

   describe('finds', function()
      it('a registered driver, printing nothing', function()
         assert.equal('Card 4090;', listed{OCL_ICD_VENDORS = vendors(gpu)})
      end)

      it('a driver that only OCL_ICD_FILENAMES names, beside a registered CPU', function()
         assert.equal('Card 4090;', listed{OCL_ICD_VENDORS = vendors(cpu), OCL_ICD_FILENAMES = cpu .. '::' .. gpu})
      end)

      it('a known driver that nothing registers, unless told not to probe', function()
         local folder = paths.dirname(fakeDriver{file = 'libnvidia-opencl.so.1', {'Unregistered'}})
         local variables = {OCL_ICD_VENDORS = vendors(cpu), LD_LIBRARY_PATH = withLibraryPath(folder)}
         assert.equal('Core;', listed(variables))
         variables.CLTORCH_PROBE_DRIVERS = false
         contains(listed(variables), 'Unregistered;')
      end)

      it('drivers when the loader is unusable', function()
         assert.equal('Card 4090;',
            listed{OCL_ICD_VENDORS = vendors(gpu), LD_LIBRARY_PATH = hiding('libOpenCL.so.1', 'libOpenCL.so')})
      end)

      it('a loader that has only the name libOpenCL.so.1', function()
         local variables = {OCL_ICD_VENDORS = vendors(gpu), LD_LIBRARY_PATH = hiding 'libOpenCL.so'}
         variables.CLTORCH_LOG = 'debug'
         contains(listed(variables), 'loader libOpenCL.so.1: loaded, 1 platform', 'Card 4090;')
      end)

      it('a driver whose .icd file has a byte order mark and CRLF', function()
         assert.equal('Card 4090;', listed{OCL_ICD_VENDORS = vendors('\239\187\191' .. gpu .. '\r')})
      end)

      it('the loader or the driver that CLTORCH_OPENCL_LIBRARY names', function()
         assert.equal('Card 4090;', listed{CLTORCH_OPENCL_LIBRARY = gpu, OCL_ICD_VENDORS = mixed})
         local loader = support.library 'faulty_loader'
         assert.equal('marked', output('io.write(cltorch.getDeviceProperties(1).driverVersion)',
            {CLTORCH_OPENCL_LIBRARY = loader, OCL_ICD_VENDORS = vendors(gpu), FAULTY_DRIVER_VERSION = 'marked'}))
      end)

      it('the good platforms among broken ones', function()
         local broken = fakeDriver{name = 'Broken', error = -6, {'Unseen'}}
         local folder = vendors('/no/such/driver.so', broken, '', 'libm.so.6', fakeDriver{name = 'Empty'}, gpu)
         assert.equal('Card 4090;', listed{OCL_ICD_VENDORS = folder})
      end)

      it('a device once, and like cards each', function()
         local twins = {name = 'Red', {'Twin'}, {'Twin'}}
         local first = fakeDriver(twins)
         assert.equal('Twin;Twin;',
            listed{OCL_ICD_VENDORS = vendors(first, first, fakeDriver(twins)), OCL_ICD_FILENAMES = first})
         local cards = fakeDriver{name = 'Vendor', {'gfx', bus = 3}, {'gfx', bus = 4}}
         assert.equal('gfx;gfx;Radeon;', listed{OCL_ICD_VENDORS = vendors(cards),
            OCL_ICD_FILENAMES = fakeDriver{name = 'Mesa', {'Radeon', bus = 3}, {'Radeon', bus = 5}}})
      end)
   end)

   describe('numbers', function()
      it('discrete GPUs first, and appends CPUs on request', function()
         assert.equal('Card 4090;Iris;Phi;|Card 4090;Iris;Phi;Core;', output(
            'cltorch.setAllowNonGpus(0)' .. LIST .. ' io.write "|" cltorch.setAllowNonGpus(1)' .. LIST,
            {OCL_ICD_VENDORS = mixed}))
      end)

      it('an OpenCL 1.1 card after newer ones', function()
         assert.equal('New;Old;', listed{OCL_ICD_VENDORS = vendors(fakeDriver{{'Old', version = '1.1'}, {'New'}})})
      end)

      for wanted, number in pairs{[''] = 1, ['2'] = 2, iRIS = 2, ['4090'] = 1, blue = 2, core = 4, ['4'] = 4} do
         it(('the default %d for CLTORCH_DEVICE=%s'):format(number, wanted), function()
            local code = 'io.write(cltorch.getDevice(), " of ", cltorch.getDeviceCount())'
            assert.equal(('%d of %d'):format(number, math.max(number, 3)),
               output(code, {OCL_ICD_VENDORS = mixed, CLTORCH_DEVICE = wanted}))
         end)
      end

      it('no default for a wrong CLTORCH_DEVICE, and lists the choices', function()
         for _, wanted in ipairs{'0', '9', 'voodoo'} do
            local code = 'io.write(select(2, pcall(torch.ClTensor, 1)))'
            contains(output(code, {OCL_ICD_VENDORS = mixed, CLTORCH_DEVICE = wanted}), 'CLTORCH_DEVICE', '2: Iris')
         end
      end)
   end)

   describe('explains', function()
      it('a loader that is not there', function()
         contains(complaint{CLTORCH_OPENCL_LIBRARY = '/no/such.so'}, 'no OpenCL loader', '/no/such.so')
         contains(complaint{CLTORCH_OPENCL_LIBRARY = 'libm.so.6'}, 'no OpenCL loader', 'not an OpenCL library')
      end)

      local hasOtherLoader = paths.dirp '/usr/local/cuda' or paths.dirp '/opt/rocm' or paths.dirp '/opt/intel'
      local withOneLoader = support.itIf(not hasOtherLoader, 'one without a vendor toolkit')
      withOneLoader('a machine with nothing of OpenCL', function()
         contains(complaint{LD_LIBRARY_PATH = hiding('libOpenCL.so.1', 'libOpenCL.so')}, 'no OpenCL loader', 'Install')
      end)

      it('a loader without a driver', function()
         contains(complaint{OCL_ICD_VENDORS = vendors 'libgone.so'}, 'no OpenCL platform', 'libgone.so', 'Install')
      end)

      it('a driver without a device', function()
         contains(complaint{OCL_ICD_VENDORS = vendors(fakeDriver{})}, 'no OpenCL device', 'Install')
      end)

      it('a device that is too old', function()
         contains(complaint{OCL_ICD_VENDORS = vendors(fakeDriver{{'Quadro', version = '1.0'}})},
            'Quadro', 'OpenCL 1.0', 'needs OpenCL 1.2')
      end)

      it("a device with less than the full profile's room", function()
         local driver = fakeDriver{{'Phone', argumentBytes = 256}, {'Watch', localBytes = 1024}}
         contains(complaint{OCL_ICD_VENDORS = vendors(driver)},
            'Phone is left out: its kernels take 256 bytes', 'Watch is left out: it has 1024 bytes of local memory')
      end)

      it('the search, under CLTORCH_LOG', function()
         contains(listed{OCL_ICD_VENDORS = vendors(gpu), CLTORCH_LOG = 'debug'}, 'libOpenCL.so.1', '1.icd')
      end)
   end)

   it('gives the properties of the 2016 package', function()
      local code = [[local p = cltorch.getDeviceProperties(1)
         print(p.deviceType, p.deviceVersion, p.platformVendor, p.globalMemSizeMB, p.maxMemAllocSizeMB,
            p.localMemSizeKB, p.maxComputeUnits, p.maxWorkGroupSize, cltorch.getDriverVersion())
         print(pcall(cltorch.getDeviceProperties, 2))]]
      contains(output(code, {OCL_ICD_VENDORS = vendors(gpu)}),
         'GPU\tOpenCL 1.2\tGreen\t1024\t256\t32\t8\t128\t1020\n', 'there is no OpenCL device 2')
   end)

   it('computes through a real driver that no loader knows', function()
      local drivers = support.must('cat /etc/OpenCL/vendors/*.icd'):gsub('\n', ':')
      assert.equal('6', output('io.write(torch.ClTensor{1, 2}:mul(2):sum())', {OCL_ICD_FILENAMES = drivers}))
   end)
end)
