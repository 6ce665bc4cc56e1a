local support = require 'spec.driver.support'
local quote = support.quote

-- Checks a computation, and prints how many programs the driver compiled from source.
local WORK = [[
   assert(torch.ClTensor{1, 2, 3}:mul(2)[3] == 6)
   local ffi = require 'ffi'
   ffi.cdef 'struct { int calls, countdown, repeats, code, injected, compiled; } faulty;'
   io.write(ffi.load(os.getenv 'CLTORCH_OPENCL_LIBRARY').faulty.compiled)]]

support.describe(require 'busted', 'the kernel cache', function()
   local seed, cache, programs

   local function variables()
      return {CLTORCH_OPENCL_LIBRARY = support.library 'faulty_loader', CLTORCH_CACHE_DIR = cache}
   end
   local function compiled(more)
      local output = support.output(WORK, variables(), more or {})
      return tonumber(output) or error(output)
   end
   local function eachFile(action)
      for name in paths.iterfiles(cache) do action(cache .. '/' .. name) end
   end

   setup(function()
      cache = support.newFolder() .. '/né w/cache'
      seed, programs = cache, compiled()
      assert(programs > 0)
   end)
   before_each(function()
      cache = support.newFolder() .. '/cache'
      support.must(('cp -R %s %s'):format(quote(seed), quote(cache)))
   end)

   it('spares a second process from compiling', function()
      assert.equal(0, compiled())
   end)

   for name, damage in pairs{
      emptied = function() return '' end,
      truncated = function(bytes) return bytes:sub(1, #bytes / 2) end,
      altered = function(bytes) return bytes:sub(1, 100) .. string.char(255 - bytes:byte(101)) .. bytes:sub(102) end,
   } do
      it('replaces a file that was ' .. name, function()
         eachFile(function(file) support.write(file, damage(support.read(file))) end)
         assert.same({programs, 0}, {compiled(), compiled()})
      end)
   end

   it('keeps the programs of another driver version apart', function()
      assert.same({programs, 0}, {compiled{FAULTY_DRIVER_VERSION = 'newer'}, compiled()})
   end)

   it('compiles when the driver refuses a binary', function()
      assert.equal(programs, compiled{FAULTY_NO_BINARIES = 1})
   end)

   it('does without a folder that cannot be made or written', function()
      assert.equal(programs, compiled{CLTORCH_CACHE_DIR = '/dev/null/cache'})
      assert.equal(programs, compiled{CLTORCH_CACHE_DIR = '/proc/self'})
   end)

   it('leaves no part of a file on a full disk', function()
      eachFile(os.remove)
      assert.equal(programs, compiled{FAULTY_FULL_DISK = 1})
      eachFile(error)
   end)

   it('serves processes that fill it at the same time', function()
      eachFile(os.remove)
      local script = support.newFolder() .. '/work.lua'
      support.write(script, WORK)
      local command = ('for i in 1 2 3; do /proc/$PPID/exe -l cltorch %s & done; wait'):format(quote(script))
      assert.matches('^%d%d%d$', support.output(('os.execute(%q)'):format(command), variables()))
      assert.equal(0, compiled())
   end)
end)
