-- The table of calls that are checked against the host: a name, then the arguments.
--
-- A call is `torch.name(...)`, or with `method` `first:name(...)`. `results` says how many result tensors it may also
-- be given, `keep` compares only so many of those it returns, and `tolerance` replaces the usual one.
-- `recent` marks a call that the Torch7 of 2016 refuses, or computes otherwise. `needsIntegers`,
-- `needsFractions` and `needsFloats` (more range or precision than halves have) say which element types it is for.

local internal = require('cltorch_native').internal
local inputs = require 'cltorch.test.inputs'

local real, between, whole, distinct = inputs.real, inputs.between, inputs.whole, inputs.distinct
local index, mask, cycle = inputs.index, inputs.mask, inputs.cycle

local calls = {}

local function add(call)
   calls[#calls + 1] = call
end

local function yielding(results, call)
   call.results = results
   add(call)
end

local function method(call)
   call.method = true
   add(call)
end

local inf, nan = math.huge, 0 / 0
local EXTREMES = {nan, inf, -inf, 0, 1, -1, 2.5, -0.5}

-- Every row of the element-wise table, in its own form: on ordinary values, and on every pair of extreme ones.
for _, row in ipairs(internal.pointwiseRows()) do
   local ordinary, extreme, numbers, pace = {row.name}, {row.name}, {0.75, 1.75}, 1
   for slot in row.form:gmatch ' (%S+)' do
      if slot:find 'number' then
         ordinary[#ordinary + 1] = table.remove(numbers, 1)
         extreme[#extreme + 1] = ordinary[#ordinary]
      else
         ordinary[#ordinary + 1], extreme[#extreme + 1] = real(3, 5, 7), cycle(EXTREMES, pace, 67)
         pace = #EXTREMES
      end
   end
   ordinary.tolerance, ordinary.inPlace = 1e-4, row.form:find '^out src' ~= nil
   ordinary.needsIntegers, extreme.needsIntegers, extreme.needsFractions = row.needsIntegers, row.needsIntegers, true
   yielding(1, ordinary)
   add(extreme)
end
for _, power in ipairs{2, 0.5, -1, 3, 0} do add{'pow', real(37), power} end
yielding(1, {'add', real(4, 6), real(24)})
yielding(1, {'add', real(70001), -2, real(70001)})
for _, name in ipairs{'eq', 'le', 'ge'} do add{name, whole(5, 7), whole(5, 7)} end
method{'fill', real(5, 7), 0.25}
method{'zero', real(5, 7)}
method{'copy', real(5, 7), real(7, 5)}
method{'clone', real(3, 5, 7)}
method{'apply', real(5, 7), function(x) return x > 0 and x * x or nil end}
method{'map', real(5, 7), real(35), function(x, y) return x - y end}
method{'map2', real(5, 7), real(5, 7), real(5, 7), function(x, y, z) return x * y + z end}

-- Reductions and scans, with lines that are short, and longer than any work-group.
for _, name in ipairs{'sum', 'mean', 'max', 'min', 'var', 'std'} do
   local values, results = name:find '^m[ai]' and distinct or real, name:find '^m[ai]' and 2 or 1
   add{name, values(3, 5, 7)}
   add{name, values(20011), tolerance = 1e-4}
   for dim = 1, 3 do yielding(results, {name, values(3, 5, 7), dim}) end
   yielding(results, {name, values(3, 2537), 2, tolerance = 1e-4})
   yielding(results, {name, values(1031, 3), 1, tolerance = 1e-4})
   add{name, cycle({1, nan, 2}, 1, 9), needsFractions = true}
end
for _, name in ipairs{'sum', 'max', 'min'} do add{name, cycle({1, inf, -3}, 1, 9), needsFractions = true} end
for _, name in ipairs{'var', 'std'} do
   add{name, between(1000, 1001, 5, 7), true, tolerance = 1e-4, recent = true}
   add{name, real(5, 7), 2, true}
end
add{'prod', between(0.5, 1.5, 5, 7)}
for dim = 1, 3 do
   yielding(1, {'prod', real(3, 5, 7), dim})
   yielding(1, {'cumsum', real(3, 5, 7), dim})
   yielding(1, {'cumprod', real(3, 5, 7), dim})
   yielding(1, {'norm', real(3, 5, 7), dim, dim})
   yielding(1, {'renorm', real(3, 5, 7), 2, dim, 5.5, inPlace = true})
end
yielding(1, {'cumsum', whole(70001)})
yielding(1, {'cumsum', whole(2, 1031, 3), 2})
add{'cumprod', cycle({2, -1, 0.5}, 1, 1031)}
add{'cumsum', cycle({1, inf, 2, nan}, 100, 500), needsFractions = true}
for _, power in ipairs{0, 1, 2, 3.5} do
   add{'norm', real(5, 7), power}
   add{'dist', real(5, 7), real(35), math.max(power, 0.5)}
end
add{'dot', real(5, 7), real(35)}
add{'trace', real(5, 7)}
add{'numel', real(5, 7)}
for _, name in ipairs{'all', 'any'} do
   for _, values in ipairs{mask(5, 7), cycle({1}, 1, 5, 7), cycle({0}, 1, 5, 7)} do
      values.hostType = 'Byte'
      method{name, values}
   end
end
add{'equal', real(5, 7), real(5, 7)}
add{'equal', distinct(5, 7), distinct(5, 7)}
add{'equal', distinct(5, 7), distinct(7, 5)}

-- Products.
for _, sizes in ipairs{{5, 7, 3}, {67, 33, 70}} do
   local m, k, n = unpack(sizes)
   yielding(1, {'mm', real(m, k), real(k, n)})
   yielding(1, {'addmm', 0.5, real(m, n), -2, real(m, k), real(k, n), tolerance = 1e-4})
   yielding(1, {'mv', real(m, k), real(k)})
   yielding(1, {'addmv', 0.5, real(m), -2, real(m, k), real(k)})
end
method{'addmm', real(5, 3), real(5, 7), real(7, 3)}
yielding(1, {'ger', real(5), real(7)})
yielding(1, {'addr', 0.5, real(5, 7), -2, real(5), real(7)})
yielding(1, {'bmm', real(3, 5, 7), real(3, 7, 2)})
yielding(1, {'baddbmm', 0.5, real(3, 5, 2), -2, real(3, 5, 7), real(3, 7, 2)})
yielding(1, {'addbmm', 0.5, real(5, 2), -2, real(3, 5, 7), real(3, 7, 2)})
for _, name in ipairs{'conv2', 'xcorr2'} do
   add{name, real(7, 9), real(3, 2)}
   add{name, real(2, 7, 9), real(4, 2, 3, 3), 'F'}
end
for _, name in ipairs{'conv3', 'xcorr3'} do add{name, real(4, 5, 6), real(2, 3, 2), name == 'conv3' and 'F' or 'V'} end
yielding(1, {'cross', real(5, 3, 3), real(5, 3, 3)})
add{'cross', real(5, 3, 3), real(5, 3, 3), 3}

-- Sorting. Torch leaves the order of equal values open, so with ties only the values are compared.
for dim = 1, 3 do
   yielding(2, {'sort', distinct(3, 5, 7), dim, dim == 2})
   yielding(2, {'topk', distinct(3, 5, 7), 2, dim, dim == 2, true})
   yielding(2, {'kthvalue', distinct(3, 5, 7), 2, dim})
   yielding(2, {'median', distinct(3, 4, 7), dim})
   yielding(2, {'mode', whole(9, 11, 13), dim, keep = 1})
end
yielding(2, {'sort', distinct(4099)})
add{'sort', distinct(70001), true}
add{'sort', whole(3, 301), keep = 1}
for _, k in ipairs{1, 5, 100} do add{'topk', distinct(3, 1031), k, 2, k == 5, true} end
add{'topk', distinct(70001), 7, 1, true, true}
add{'kthvalue', distinct(1031, 3), 300, 1}
add{'sort', cycle({1, inf, -inf, 0}, 1, 19), keep = 1, needsFractions = true}
yielding(1, {'histc', real(5, 701), 16, -1, 1, recent = true})
add{'histc', whole(301), 3, recent = true}
add{'histc', cycle({2}, 1, 5), 4, recent = true}
add{'histc', whole(301), 7, -3.5, 3.5}
add{'bhistc', real(5, 71), 8, -2, 2}

-- Indices, many of them repeated, and masks.
for dim = 1, 3 do
   local sizes = {3, 5, 7}
   local limit = sizes[dim]
   sizes[dim] = 4
   yielding(1, {'gather', real(3, 5, 7), dim, index(limit, unpack(sizes))})
   method{'scatter', real(3, 5, 7), dim, index(limit, unpack(sizes)), real(unpack(sizes))}
   method{'scatter', real(3, 5, 7), dim, index(limit, unpack(sizes)), 0.25}
   method{'index', real(3, 5, 7), dim, index(limit, 4)}
   method{'indexFill', real(3, 5, 7), dim, index(limit, 2), 0.25}
   method{'indexCopy', real(3, 5, 7), dim, index(limit, 4), real(unpack(sizes))}
   method{'indexAdd', real(3, 5, 7), dim, index(limit, 4), real(unpack(sizes))}
end
method{'index', real(65, 67), 1, index(65, 301)}
method{'indexAdd', whole(13, 67), 1, index(13, 301), whole(301, 67)}
method{'indexAdd', whole(4001), 1, index(4001, 2500), whole(2500)}
method{'indexCopy', real(3, 41), 2, index(41, 101), real(3, 101)}
method{'scatter', real(3, 41, 2), 2, index(41, 3, 101, 2), real(3, 103, 2)}
for _, sizes in ipairs{{3, 5, 7}, {9001}} do
   method{'maskedFill', real(unpack(sizes)), mask(unpack(sizes)), 0.25}
   method{'maskedSelect', real(unpack(sizes)), mask(unpack(sizes))}
   method{'maskedCopy', real(unpack(sizes)), mask(unpack(sizes)), real(unpack(sizes))}
   add{'nonzero', whole(unpack(sizes))}
end
method{'maskedSelect', cycle(EXTREMES, 1, 5, 7), mask(35), needsFractions = true}
add{'nonzero', cycle({0}, 1, 5)}

-- Rearranging, and making tensors from sizes.
for dim = 1, 3 do yielding(1, {'cat', real(5, 7), real(5, 7), dim}) end
add{'cat', real(5, 7), real(5, 2)}
yielding(1, {'reshape', real(3, 5, 7), 7, 15})
method{'repeatTensor', real(5, 3), 2, 1, 3}
for _, above in ipairs{-2, 0, 1} do
   for _, name in ipairs{'triu', 'tril', 'diag'} do yielding(1, {name, real(5, 7), above}) end
   add{'diag', real(5), above}
end
method{'zeros', real(2), 3, 5}
method{'ones', real(2), 3, 5}
method{'eye', real(2), 3, 5}
method{'range', real(2), 2, 40, 1.5}
method{'range', real(2), 5, -5, -1}
method{'linspace', real(2), -1, 2, 37}
method{'logspace', real(2), -1, 2, 37}

-- Views, whose values are what a copy reads through them.
method{'narrow', real(3, 5, 7), 2, 2, 3}
method{'select', real(3, 5, 7), 3, 4}
method{'sub', real(5, 7), 2, -2, 3, 5}
method{'transpose', real(3, 5, 7), 1, 3}
method{'permute', real(3, 5, 7), 2, 3, 1}
method{'unfold', real(5, 7), 2, 3, 2}
method{'expand', real(5, 1), 5, 7}
method{'squeeze', real(5, 1, 7)}
method{'split', real(5, 7), 3, 2}
method{'chunk', real(5, 7), 2}

return calls
