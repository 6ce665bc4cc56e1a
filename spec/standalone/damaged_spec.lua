local torch = require 'cltorch.torch'
local support = require 'spec.standalone.support'
local it = support.itStandalone

-- One gigabyte of address space: a reader that believes the sizes below fails with some other message.
local CAPPED = jit.os == 'Linux' and 'ulimit -v 1000000; ' or ''

local function instance(index, name) return ('4|%d|3|V 1|%d|%s|'):format(index, #name, name) end
local TENSOR, STORAGE = instance(1, 'torch.FloatTensor'), instance(2, 'torch.FloatStorage')

local function nested(depth)
   local levels = {}
   for i = 1, depth do levels[i] = ('3|%d|1|5|1|'):format(i) end
   return table.concat(levels) .. '5|1|'
end

-- Ascii files, with | for the line ends, and what their errors must say.
local CASES = {
   {STORAGE .. '1000000000000|1 2|', 'claims 1000000000000 elements'},
   {STORAGE .. '-1|', 'claims %-1 elements'},
   {'2|2000000000|abc|', 'ends too soon'},
   {'2|-5|abc|', 'corrupt'},
   {'3|1|2000000000|5|1|5|1|', 'ends too soon'},
   {'3|1|-1|', 'corrupt'},
   {'3|1|1|0|5|1|', 'key nil'},
   {'3|1|1|1|nan|5|1|', 'key %-?nan'},
   {'9|', 'not the tag'},
   {TENSOR .. '2000000000|1|', 'corrupt'},
   {TENSOR .. '1|4000000000|1|1|' .. STORAGE .. '2|1 2|', 'corrupt'},
   {TENSOR .. '1|2|-1|1|' .. STORAGE .. '2|1 2|', 'corrupt'},
   {TENSOR .. '2|4294967296 4294967296|4294967296 1|1|' .. STORAGE .. '2|1 2|', 'corrupt'},
   {TENSOR .. '1|2|1|1|0|', 'corrupt'},
   {TENSOR .. '1|2|1|1|1|5|', 'corrupt'},
   {TENSOR .. '1|2|1|1|4|1|', 'corrupt'},
   {instance(1, 'torch.DiskFile') .. '3|2|0|', 'unknown Torch class'},
   {instance(1, 'nn.Unheard') .. '3|2|0|', 'require the package that defines it'},
   {instance(1, 'torch.CmdLine') .. '1|5|', 'fields of an object'},
   {instance(1, 'torch.Generator') .. ('x'):rep(5048) .. '|', 'state is corrupt'},
   {'8|1|9|os.exit()|3|2|0|', 'function is garbled'},
   {nested(100000), 'nested more than'},
}

describe('a damaged .t7 file', function()
   it('is refused with its cause, under a memory cap', function()
      local folder = support.newFolder()
      finally(function() paths.rmall(folder, 'yes') end)
      for i, case in ipairs(CASES) do support.write(folder .. '/' .. i, (case[1]:gsub('|', '\n'))) end
      local status, output = support.shell(CAPPED .. support.th('-e',
         ('for i = 1, %d do print(pcall(torch.load, %q .. i, "ascii")) end'):format(#CASES, folder .. '/')))
      assert.equal(0, status, output)
      local lines = output:gmatch '[^\n]+'
      for i, case in ipairs(CASES) do
         assert.matches(('^false\tcannot load <.*/%d>: .*%s'):format(i, case[2]), lines())
      end
   end)

   it('is refused wherever it was cut off', function()
      local matrix = torch.FloatTensor{{1, 2}, {3, 4}}
      local whole = torch.serialize{matrix, matrix[1], name = 'text', action = function() return matrix end}
      for length = 0, #whole - 1 do
         local problem = support.raised(torch.deserialize, whole:sub(1, length))
         assert.truthy(problem:find 'ends too soon' or problem:find 'truncated' or problem:find 'empty', problem)
      end
   end)

   it('loads with a function whose bytecode would crash LuaJIT, as that is not looked at until it is called', function()
      local text = '8|1|20|\27LJ\2\10\13\0\0\1\0\255\255\255\127\0\1K\0\1\0|3|2|0|'
      text = text:gsub('|', '\n')
      assert.equal(text, torch.serialize(torch.deserialize(text), 'ascii'))
   end)

   it('cannot pass off a NaN as another kind of Lua value', function()
      for _, bits in ipairs{'\255\255\255\255\255\255\255\255', '\16\0\0\0\0\0\250\255'} do
         local number = torch.deserialize('\1\0\0\0' .. bits)
         assert.is_true(type(number) == 'number' and number ~= number)
         local storage = torch.deserialize(torch.serialize(torch.FloatStorage(2)):sub(1, -9) .. bits)
         assert.matches('nan\n%[torch.FloatStorage', tostring(storage))
         assert.matches('nan\n$', torch.serialize(storage, 'ascii'))
      end
   end)

   it('never crashes the reader, however it was damaged', function()
      local status, output = support.shell(CAPPED .. support.th('spec/standalone/fuzz.lua', '1', '5000'))
      assert.equal(0, status, output)
      assert.matches('5000 files: [1-9]%d* loaded, [1-9]%d* refused', output)
   end)
end)

describe('deep nesting', function()
   it('is written and read as far as Torch7 goes, and refused beyond', function()
      local deep = torch.deserialize(nested(3000):gsub('|', '\n'), 'ascii')
      assert.equal(nested(3000), (torch.serialize(deep, 'ascii'):gsub('\n', '|')))
      assert.matches('nested more than', support.raised(torch.serialize, {deep}))
   end)
end)
