-- What has no like on the CPU, or does not fit the table of operations.

local compare = require 'cltorch.test.compare'

local T, D = torch.ClTensor, torch.DoubleTensor

local function raises(pattern, action)
   local ok, message = pcall(action)
   assert(not ok and message:find(pattern), ("expected an error about '%s', got %s"):format(pattern, tostring(message)))
end

local function storages()
   local storage = torch.ClStorage{1, 2, 3}:resize(4)
   storage[4] = 9
   compare(D(storage:totable()), D{1, 2, 3, 9})
   compare(T(storage, 2, torch.LongStorage{2}), D{2, 3})
   compare(storage:fill(5)[3], 5)
end

local function elements()
   local x = T{{1, 2, 3}, {4, 5, 6}}
   x[1][2], x[{2, {2, 3}}] = 20, 0
   x[x:eq(4)] = -4
   compare(x, D{{1, 20, 3}, {-4, 0, 0}})
   compare(x[{1, 3}], 3)
   compare(x[x:gt(1)], D{20, 3})
end

local function operators()
   local function formula(a, b, v) return (-(a + 1) * b / 4 - a * 2 * b) * v - v * v end
   local a, b, v = D{{1, 2}, {3, 5}}, D{{2, -1}, {0, 4}}, D{3, 1}
   compare(formula(a:cl(), b:cl(), v:cl()), formula(a, b, v))
end

local function serialization()
   local x = T{{1, 2, 3}, {4, 5, 6}}
   local copies = torch.deserialize(torch.serialize{x, x:t()[2]})
   copies[2]:mul(10)
   compare(copies[1], D{{1, 20, 3}, {4, 50, 6}})
end

local function overlaps()
   local x = T():range(1, 300)
   x:narrow(1, 2, 299):add(x:narrow(1, 1, 299))
   compare(x, torch.range(1, 599, 2), 0, 'a sum of shifted views')
   compare(T{{1}, {2}}:expand(2, 3):cumsum(2), D{{1, 2, 3}, {2, 4, 6}}, 0, 'a scan of an expanded view')
end

local function nanOrder()
   local values, indices = T{2, 0 / 0, -1, math.huge, 2}:sort()
   compare(values, D{-1, 2, 2, math.huge, 0 / 0})
   compare(indices, D{3, 1, 5, 4, 2}, 0, 'the indices')
end

local function badIndices()
   local x = T{1, 2, 3}
   raises('index 4 is out of range', function() return x:index(1, T{1, 4}):float() end)
   raises('index 0 is out of range', function() return x:indexAdd(1, T(40):zero(), T(40):fill(1)):float() end)
   compare(x, D{1, 2, 3})
end

local function points()
   local x, point = T{1, -2, 5}, T()
   compare(point:max(x):s(), 5)
   compare(x:clone():div(point:sum(x)), D{0.25, -0.5, 1.25})
   compare(T(2):fill(point:prod(x)):mul(point), D{100, 100})
   compare(point:any(x):s(), 1)
end

local function statements()
   local x = T{{1, 2}, {3, 4}}
   x:t():map2_on_gpu(T{1, 2, 3, 4}, T{10}:expand(4), 'float extra = max(y, 2.0f); x = x * z + extra + *in1 - *out')
   compare(x, D{{12, 24}, {31, 44}})
end

local function kernels()
   local kernel = torch.ClKernel{input = {a = 'ClTensor', scale = 'float'}, inout = {b = 'ClTensor'}, src = [=[
      uint i = get_global_id(0);
      if (i < b_info->sizes[0]) b_data[b_info->offset + i] += scale * a_data[a_info->offset + i * a_info->strides[0]];
   ]=]}
   local a, b = T():range(1, 200):view(100, 2):select(2, 2), T(101):fill(1)
   kernel:run{a = a, b = b:narrow(1, 2, 100), scale = 0.5}
   compare(b, torch.range(1, 101))
end

local function lapack()
   local a, b = D{{4, 1, 2}, {1, 5, 0}, {2, 0, 6}}, D{{1, 2}, {3, 4}, {5, 6}}
   if not pcall(torch.inverse, a) then return 'skipped', 'this Torch has no LAPACK' end
   local factor, reflectors, scales = torch.potrf(a), torch.geqrf(a)
   for name, arguments in pairs{
      eig = {a, 'V'}, gels = {b, a}, gesv = {b, a}, inverse = {a}, potrf = {a, 'L'}, potri = {factor},
      potrs = {b, factor}, qr = {b}, svd = {b}, symeig = {a, 'V'}, geqrf = {a}, trtrs = {b, factor},
      orgqr = {reflectors, scales}, ormqr = {reflectors, scales, b},
   } do
      local onDevice = {}
      for i, argument in ipairs(arguments) do onDevice[i] = torch.isTensor(argument) and argument:cl() or argument end
      local actual = {torch[name](unpack(onDevice))}
      for i, expected in ipairs{torch[name](unpack(arguments))} do
         assert(torch.type(actual[i]) == T.__typename, name .. ' must return ClTensors')
         compare(actual[i], expected, nil, name)
      end
   end
   local given = T()
   torch.inverse(given, a:cl())
   compare(given * a:cl(), torch.eye(3), nil, 'a matrix times its inverse')
end

return {
   {'storage', storages}, {'elements', elements}, {'operators', operators}, {'serialization', serialization},
   {'overlap', overlaps}, {'sort_nan', nanOrder}, {'bad_index', badIndices}, {'point', points},
   {'apply_on_gpu', statements}, {'ClKernel', kernels}, {'lapack', lapack},
}
