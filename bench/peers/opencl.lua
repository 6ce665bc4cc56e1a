-- Plain OpenCL on the device under test, with nothing of cltorch: the copy limit, and CLBlast's SGEMM.

local ffi = require 'ffi'
local measure = require 'bench.measure'

ffi.cdef [[
int clGetPlatformIDs(unsigned, void **, unsigned *);
int clGetDeviceIDs(void *, uint64_t, unsigned, void **, unsigned *);
int clGetDeviceInfo(void *, unsigned, size_t, void *, size_t *);
void *clCreateContext(void *, unsigned, void **, void *, void *, int *);
void *clCreateCommandQueue(void *, void *, uint64_t, int *);
void *clCreateBuffer(void *, uint64_t, size_t, void *, int *);
int clReleaseMemObject(void *);
void *clCreateProgramWithSource(void *, unsigned, const char **, size_t *, int *);
int clBuildProgram(void *, unsigned, void **, const char *, void *, void *);
void *clCreateKernel(void *, const char *, int *);
int clSetKernelArg(void *, unsigned, size_t, void *);
int clEnqueueNDRangeKernel(void *, void *, unsigned, size_t *, size_t *, size_t *, unsigned, void *, void *);
int clFinish(void *);
int CLBlastSgemm(int, int, int, size_t, size_t, size_t, float, void *, size_t, size_t, void *, size_t, size_t, float,
                 void *, size_t, size_t, void **, void *);
]]

local ALL_DEVICES, DEVICE_NAME, COPY_HOST_POINTER, ROW_MAJOR, NO_TRANSPOSE = 0xFFFFFFFF, 0x102B, 32, 101, 111

local hasOpenCL, cl = pcall(ffi.load, ffi.os == 'Linux' and 'libOpenCL.so.1' or 'OpenCL')
local hasCLBlast, clblast = pcall(ffi.load, ffi.os == 'Linux' and 'libclblast.so.1' or 'clblast')

local function one(value) return ffi.new('void *[1]', value) end
local function check(status) assert(status == 0, 'OpenCL status ' .. status) end

local function findDevice(wanted)
   local platforms, devices = ffi.new 'void *[16]', ffi.new 'void *[16]'
   local count, name = ffi.new 'unsigned[1]', ffi.new 'char[256]'
   if not hasOpenCL or cl.clGetPlatformIDs(16, platforms, count) ~= 0 then return end
   for platform = 0, math.min(count[0], 16) - 1 do
      local found = cl.clGetDeviceIDs(platforms[platform], ALL_DEVICES, 16, devices, count) == 0
      for device = 0, found and math.min(count[0], 16) - 1 or -1 do
         cl.clGetDeviceInfo(devices[device], DEVICE_NAME, 256, name, nil)
         if ffi.string(name):find(wanted, 1, true) then return devices[device] end
      end
   end
end

local device = findDevice(cltorch.getDeviceProperties(cltorch.getDevice()).deviceName)
local context = device and cl.clCreateContext(nil, 1, one(device), nil, nil, nil)
local queue = device and cl.clCreateCommandQueue(context, device, 0, nil)

local function finish() check(cl.clFinish(queue)) end

local function buffer(tensor)
   local values = tensor:float()
   local handle = cl.clCreateBuffer(context, COPY_HOST_POINTER, 4 * values:nElement(), values:data(), nil)
   return values and ffi.gc(handle, cl.clReleaseMemObject)
end

local opencl = {}

--- The seconds that the simplest kernel takes to copy the tensor, or false.
function opencl.copy(tensor, calls)
   if not device then return false end
   local source = [[kernel void copy(global float4 *to, global float4 *from) {
      to[get_global_id(0)] = from[get_global_id(0)];
   }]]
   local program = cl.clCreateProgramWithSource(context, 1, ffi.new('const char *[1]', {source}), nil, nil)
   check(cl.clBuildProgram(program, 0, nil, '', nil, nil))
   local kernel, buffers = cl.clCreateKernel(program, 'copy', nil), {buffer(tensor), buffer(tensor)}
   local items = ffi.new('size_t[1]', tensor:nElement() / 4)
   return measure.seconds(function()
      for i, handle in ipairs(buffers) do check(cl.clSetKernelArg(kernel, i - 1, ffi.sizeof 'void *', one(handle))) end
      check(cl.clEnqueueNDRangeKernel(queue, kernel, 1, nil, items, nil, 0, nil, nil))
   end, calls, finish)
end

--- The seconds that CLBlast takes for c = a * b, or false.
function opencl.sgemm(c, a, b, calls)
   if not (device and hasCLBlast) then return false end
   local m, n, k, queues = c:size(1), c:size(2), a:size(2), one(queue)
   local left, right, result = buffer(a), buffer(b), buffer(c)
   return measure.seconds(function()
      check(clblast.CLBlastSgemm(
         ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, 1, left, 0, k, right, 0, n, 0, result, 0, n, queues, nil))
   end, calls, finish)
end

return opencl
