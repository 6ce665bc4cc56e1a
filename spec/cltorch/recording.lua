-- Digests of what the host's CPU tensors compute. In Torch7, this rewrites the fixture that holds Torch7's:
--    scripts/th -e 'require("spec.cltorch.recording").write()'

require 'cltorch'
local evaluate = require 'cltorch.test.evaluate'

local recording = {fixture = 'spec/fixtures/torch7-tensors.tsv'}

-- What differs between element types, with I, L, B, C and F for their classes.
local EXPRESSIONS = [[
I{7, -7, 9}:div(2)
I{7, -7, 9}:cdiv(I{2, 2, -4})
I{7, -7}:mul(2.9)
I{7, -7}:add(0.9)
I{7, -7}:add(1.5, I{2, 3})
I{7, -7, 6}:fmod(3)
I{7, -7, 6}:remainder(3)
I{7, -7, 6}:cremainder(I{-3, -3, -3})
I{7, -7, 0}:sign()
L{7, -7}:abs()
I{7, 1}:lshift(3)
I{77, 1}:rshift(2)
I{12, 5}:bitand(6)
L{12, 5}:cbitor(L{3, 8})
B{12, 255}:cbitxor(B{5, 1})
I{1, 5, 9}:clamp(2.5, 7.5)
I{2, 3}:eq(2.5)
F{0.1, 0.2}:eq(0.1)
B{250, 3}:add(10)
B{2, 3}:csub(5)
-B{2, 0}
C{100, -100}:mul(2)
B{200, 200}:sum()
B{{200, 200}}:sum(2)
B{200, 200}:cumsum()
L{2^40, 3}:sum()
L{2^20, 2^20}:prod()
I{{1, 2}, {3, 4}} * I{{5, 6}, {7, 8}}
I{1, 2, 3} * I{4, 5, 6}
I{3, 9, 4}:max(1)
L{3, 9, 4}:sort(true)
B{0, 1, 1, 0}:nonzero()
L():range(1, 10, 3)
I():range(1.5, 4.5)
torch.cat{L{1}, L(), L{2, 3}}
L{5, 6, 7}[B{1, 0, 1}]
L{5, 6, 7}:index(1, L{3, 3})
L{5, 6}:apply(function(x) return x / 2 end)
torch.sqrt(4), torch.pow(2, 3), torch.lerp(1, 2, 0.25), torch.atan2(1, -1), torch.round(-2.5)
(pcall(torch.cat, {}))
F{1, 2}:lt(F{2, 2})
F{1, 2}:lt(F{2, 2}):float():topk(1)
]]

local function digest(value)
   if not torch.isTensor(value) then return type(value) == 'number' and value ~= value and 'nan' or tostring(value) end
   local count, sum, unusual = value:nElement(), 0, 0
   -- Weights that vary with the position show elements that are out of place.
   for i, element in ipairs(count > 0 and torch.DoubleTensor(count):copy(value):totable() or {}) do
      local weight = 1 + i % 11 / 8
      if math.abs(element) < math.huge then
         sum = sum + weight * element
      else
         unusual = unusual + weight * (element > 0 and 1 or element < 0 and 100 or 10000)
      end
   end
   local sizes = count > 0 and table.concat(value:size():totable(), 'x') or 'empty'
   return ('%s:%s %.14g %.14g'):format(torch.type(value):match '%.(%a+)Tensor', sizes, sum, unusual)
end

--- A list of `{name, function that gives the digest}`.
function recording.entries()
   local entries, seen = {}, {}
   local function add(name, results)
      seen[name] = (seen[name] or 0) + 1
      entries[#entries + 1] = {seen[name] > 1 and name .. ' #' .. seen[name] or name, function()
         local digests = {}
         for i, result in ipairs(results()) do digests[i] = digest(result) end
         return table.concat(digests, ' ')
      end}
   end
   for _, call in ipairs(require 'cltorch.test.operations') do
      if not call.needsIntegers then add(evaluate.describe(call), function() return evaluate.onHost(call) end) end
   end
   for expression in EXPRESSIONS:gmatch '[^\n]+' do
      local run = assert(loadstring('local I, L, B, C, F = ...; return {' .. expression .. '}'))
      add(expression, function()
         return run(torch.IntTensor, torch.LongTensor, torch.ByteTensor, torch.CharTensor, torch.FloatTensor)
      end)
   end
   return entries
end

function recording.write()
   assert(not torch._standalone, 'the fixture must come from Torch7')
   local file = assert(io.open(recording.fixture, 'w'))
   file:write '# What the CPU tensors of Torch7 (814ea4a) give, written by spec/cltorch/recording.lua.\n'
   for _, entry in ipairs(recording.entries()) do file:write(entry[1], '\t', entry[2](), '\n') end
   file:close()
end

return recording
