require 'cltorch.torch'
require 'xlua'
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone

describe('xlua', function()
   local function unpacked(...)
      local values, a, b, c = xlua.unpack({...}, 'f', 'does things',
         {arg = 'a', type = 'number', help = 'first', req = true},
         {arg = 'b', type = 'boolean', help = 'second', default = true},
         {arg = 'c', type = 'number', help = 'third', defaulta = 'a'})
      assert.same({a, b, c}, {values.a, values.b, values.c})
      return {a, b, c}
   end

   it('unpacks arguments that are given in order or by name', function()
      assert.same({1, true, 1}, unpacked(1))
      assert.same({2, false, 3}, unpacked{a = 2, b = false, c = 3})
      assert.same({{4, 5}, true, {4, 5}}, unpacked{4, 5})
      local object = {}
      xlua.unpack_class(object, {7}, 'f', 'does things', {arg = 'size', type = 'number', help = 'a size'})
      assert.equal(7, object.size)
   end)

   itStandalone('names a missing argument, with the usage', function()
      assert.matches('<f> missing argument: a\nf: does things.*%[b = boolean%]', support.raised(unpacked))
   end)

   it('extends table and string', function()
      -- luacheck: read globals table.splice table.prune string.tosymbol
      assert.same({{1, 4}, {2, 3}}, {table.splice({1, 2, 3, 4}, 2, 2)})
      assert.same({1, 2}, table.prune{1, 2, 1})
      assert.equal(math.pi, string.tosymbol 'math.pi')
      assert.equal('{1,a={"x"}}', xlua.table2string{1, a = {'x'}})
   end)

   it('parses options', function()
      local parser, plain = xlua.OptionParser '%prog [options]', arg
      parser:option{'-f', '--file', action = 'store', dest = 'file', default = 'x'}
      parser:option{'-n', '--number', action = 'store', dest = 'number'}
      parser:option{'-v', action = 'store_true', dest = 'verbose'}
      _G.arg = {'--number=4', 'word', '-v'}
      local options, words = parser:parse()
      _G.arg = plain
      assert.same({'x', '4', true, {'word'}}, {options.file, options.number, options.verbose, words})
   end)

   it('times named intervals', function()
      local profiler = xlua.Profiler()
      profiler:start 'nap'
      sys.sleep(0.01)
      assert.is_true(profiler:lap 'nap' >= 0.01)
      assert.matches('nap', profiler:formatAll())
   end)
end)

describe('sys and paths', function()
   it('run commands, and describe the machine', function()
      assert.equal('a', sys.fexecute(paths.is_win() and 'echo  a ' or 'echo " a "'))
      assert.matches('xlua_spec.lua', sys.ls 'spec/standalone')
      assert.same({'a', '', 'b'}, sys.split('a  b', ' '))
      assert.equal(sys.execute(paths.is_win() and 'echo %PROCESSOR_ARCHITECTURE%' or 'uname -m'),
         select(3, paths.uname()))
   end)
end)

describe('trepl', function()
   itStandalone('colours only a terminal, imports packages, and lists and monitors globals', function()
      assert.same({0, 'plain\tfalse\t1\n'}, {support.shell(support.th('-e',
         'import "math" print(require "trepl.colorize".red "plain", torch.isatty(io.stdout), floor(1.5))'))})
      local _, listed = support.shell(support.th('-e', 'x = torch.ones(2) who()'))
      assert.matches('^x +DoubleTensor %- size: 2\n$', listed)
      assert.same({0, 'Warning: (command line):1: made the global x\n'},
         {support.shell(support.th('-g', '-e', 'require "nn" x = path.sep'))})
      assert.equal(1, (support.shell(support.th('-gg', '-e', 'print(misspelt)'))))
   end)
end)
