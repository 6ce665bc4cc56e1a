require 'cltorch.torch'
local support = require 'spec.standalone.support'
local it = support.itStandalone
local shell, th = support.shell, support.th

local folder
before_each(function() folder = support.newFolder() end)
after_each(function() paths.rmall(folder, 'yes') end)

local function file(name, text) return support.writeUnder(folder, name, text) end

describe('th', function()
   it('runs a script with its arguments, after -l and -e', function()
      local script = file('script.lua', '\239\187\191print(first, type(ffi), arg[0] ~= nil, #arg, ...)\r\n')
      assert.same({0, '1\ttable\ttrue\t2\t-e\ttwo words\n'},
         {shell(th('-lffi', '-e', 'first = 1', script, '-e', 'two words'))})
   end)

   it('supplies the globals that scripts count on', function()
      assert.same({0, 'true\ttrue\tb\tx3\tnumber\n'}, {shell(th('-e',
         'print(path.isdir ".", lfs ~= nil, ("a,b"):split(",")[2], paths.basename "x" .. table.unpack{3}, '
         .. 'type(sys.clock()))'))})
   end)

   it('takes the Lua 5.2 that programs count on', function()
      local code = 'require "nn" local net = nn.Sequential():add(nn.Tanh()):add(nn.Tanh())\n'
         .. 'print\n(#net, table.pack(1, nil).n, #setmetatable({}, {__len = function() return 7 end}))'
      assert.same({0, '2\t2\t7\n'}, {shell(th(file('new.lua', code)))})
   end)

   it('gives pairs one order in every run and thread, whatever strings came before', function()
      local script = file('order.lua', [[
         for i = 1, tonumber(arg[1]) do _G['noise' .. i] = i end
         local function order()
            local short, long, keys = {}, {}, {}
            for word in ('the quick brown fox jumps over a lazy dog'):gmatch '%S+' do
               short[word], long['a/long/path/to/' .. word] = true, true
            end
            for _, words in ipairs{short, long} do
               for key in pairs(words) do table.insert(keys, key) end
            end
            return table.concat(keys, ' ')
         end
         local pool = require('threads').Threads(1)
         pool:addjob(order, function(inWorker) print(inWorker == order() and inWorker) end)
         pool:terminate()]])
      local first = select(2, shell(th(script, '0')))
      assert.matches('fox.*a/long/path/to/fox', first)
      assert.equal(first, select(2, shell(th(script, '777'))))
   end)

   for waiting, job in pairs{
      ['a condition'] = 'local lock = threads.Mutex() lock:lock() threads.Condition():wait(lock)',
      ['a mutex'] = 'local lock = threads.Mutex() lock:lock() lock:lock()',
      ['a loop that uses a device'] = "require 'cltorch' while true do torch.ClTensor(9):fill(1):sum() end",
   } do
      it('exits after an error while a worker is in ' .. waiting, function()
         local script = file('stuck.lua', ([[
            local pool = require('threads').Threads(2)
            pool:addjob(function() local threads = require 'threads' %s end)
            pool:addjob(function() return 'finished' end, print)
            io.open(arg[1], 'w'):write 'kept'
            error 'a bug']]):format(job))
         local status, output = shell('timeout 60 env ' .. th(script, folder .. '/log'))
         assert.same({1, 'kept'}, {status, support.read(folder .. '/log')})
         assert.matches('a bug.*unfinished jobs', output)
      end)
   end

   it("exits after one worker's initializer fails while another's waits", function()
      local status, output = shell('timeout 60 env ' .. th('-e', [[require('threads').Threads(2, function(thread)
         assert(thread == 1, 'no data')
         local lock = require('threads').Mutex() lock:lock() lock:lock()
      end)]]))
      assert.equal(1, status)
      assert.matches('no data', output)
   end)

   it('exports Lua to C code, which can make states of its own', function()
      assert.same({0, 'true\n'}, {shell(th('-e', [[
         local ffi = require 'ffi'
         ffi.cdef 'void *luaL_newstate(); void luaL_openlibs(void *); int luaL_loadstring(void *, const char *);'
         local state = ffi.C.luaL_newstate()
         ffi.C.luaL_openlibs(state)
         print(ffi.C.luaL_loadstring(state, 'return 1') == 0)]]))})
   end)

   it('finds its files in the tree that holds it, also through a link', function()
      local native = package.searchpath('cltorch_native', package.cpath)
      for _, name in ipairs{'bin', 'share/lua', 'lib/lua'} do paths.mkdir(folder .. '/tree/' .. name) end
      assert.equal(0, (shell(('cp %s %s/tree/bin'):format(support.quote(support.thFile()), folder))))
      assert(require('lfs').link(folder .. '/tree/bin/th', folder .. '/linked', true))
      local run = ('cd / && env -u LUA_PATH -u LUA_CPATH %s/linked -e "print(torch.ones(3):sum())"'):format(folder)
      assert(require('lfs').link(paths.concat 'lua', folder .. '/tree/share/lua/5.1', true))
      assert(require('lfs').link(paths.dirname(native), folder .. '/tree/lib/lua/5.1', true))
      assert.same({0, '3\n'}, {shell(run)})
   end)

   it('turns Ctrl-C into an error, and ends when its reader has gone', function()
      local status, output = shell(th('-e',
         'local ffi = require "ffi" ffi.cdef "int raise(int);" ffi.C.raise(2) print "went on"'))
      assert.equal(1, status)
      assert.matches('^th: .*interrupted!', output)
      assert.same({0, '1\n'}, {shell(th('-e', 'while true do print(1) end') .. ' | head -1')})
   end)

   it('prints tables, with the sizes of their tensors', function()
      assert.same({0, '{\n  1 : "a"\n  empty : {}\n  inner : \n    {\n      1 : FloatTensor - size: 2x3\n    }\n}\n'},
         {shell(th('-e', 'print{"a", inner = {torch.FloatTensor(2, 3)}, empty = {}}'))})
   end)

   it('fails with the error and where it came from', function()
      local status, output = shell(th(file('bad.lua', 'local function f() error "oops" end\nf()')))
      assert.equal(1, status)
      assert.matches('^th: .*bad.lua:1: oops\nstack traceback.*bad.lua:2: in main chunk\n$', output)
      status, output = shell(th(folder .. '/missing.lua'))
      assert.equal(1, status)
      assert.matches('cannot open .*missing.lua', output)
      assert.equal(2, (shell(th '--nonsense')))
   end)

   it('says when a method was called with a dot', function()
      local function printedBy(statement) return select(2, shell(th('-l', 'nn', '-e', statement))) end
      assert.matches('\nforward is a method: call it with a colon', printedBy 'nn.Tanh().forward(torch.ones(2))')
      assert.matches('\ntraining is a method', printedBy 'nn.Sequential().training()')
      assert.does_not.match('is a method', printedBy 'nn.Module.forward(nn.Tanh(), nil)')
      assert.does_not.match('is a method', printedBy 'util = {f = function(self) return self.x end}; util.f()')
   end)

   it('has a prompt that prints values, waits for the end of a statement and survives errors', function()
      local typed = file('typed', 'x + 1\nx * 5;\n_LAST\nfor i = 1, 2 do\nprint(i)\nend\nerror("no", 0)\n=x\nexit\nx\n')
      local status, output = shell(th('-i', '-e', 'x = 2') .. ' < ' .. typed)
      assert.equal(0, status)
      assert.matches('^3\n10\n1\n2\nno\nstack traceback.*\n2\n$', output)
   end)
end)

describe("require 'cltorch'", function()
   local function inBareLua(statement)
      return shell(support.luajit('-e', ('package.path = %q .. package.path'):format(folder .. '/?/init.lua;'),
         '-e', statement))
   end

   it('brings up the standalone host, silently, where there is no Torch7', function()
      file('paths/init.lua', 'error "a leftover"')
      assert.same({0, 'torch.ClTensor\t3\n'},
         {inBareLua 'require "cltorch" print(torch.ClTensor.__typename, torch.Tensor{1, 2}:sum())'})
   end)

   it('uses an installed torch, and then serves nothing of its own', function()
      file('torch/init.lua', 'return {name = "installed"}')
      local script = 'print(require "cltorch.torch".name, (pcall(require, "xlua")))'
      assert.same({0, 'installed\tfalse\n'}, {inBareLua(script)})
   end)

   it('shows the error of a broken Torch7', function()
      file('torch/init.lua', 'require "libtorch_that_is_missing"')
      local status, output = inBareLua 'require "cltorch"'
      assert.equal(1, status)
      assert.matches("module 'libtorch_that_is_missing' not found", output)
   end)
end)
