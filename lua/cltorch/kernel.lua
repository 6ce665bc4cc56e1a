-- torch.ClKernel: a kernel whose body a user writes, with its signature made from tables of parameters.

local internal = require('cltorch_native').internal

local ClKernel = torch.getmetatable 'torch.ClKernel' or torch.class 'torch.ClKernel'

local GROUPS = {input = 1, inputs = 1, output = 2, outputs = 2, inout = 3, inouts = 3}
local INPUT = GROUPS.input
local TEXTS = {src = true, funcs = true, name = true}
local OPTIONS = {workgroupSize = true, numWorkgroups = true}

-- The macros of the library's own kernels are not the user's concern.
local FRAME = [[
#undef IN
#undef OUT
#undef AT
#undef FAULTS
typedef struct THClTensorInfoCl { uint sizes[25]; uint strides[25]; int offset; int dims; } TensorInfoCl;
#line 1 "funcs"
%s
#line 1 "parameters"
kernel void %s(
%s    global uint *cltorch_infos, uint cltorch_infos_offset) {
%s#line 1 "src"
%s
}
]]

-- A storage need not start where its buffer does.
local TENSOR_PROLOGUE = [[
  %s_data += cltorch_start%d;
  global TensorInfoCl *%s_info = (global TensorInfoCl *)(cltorch_infos + cltorch_infos_offset) + %d;
]]

local function fail(problem, ...)
   error('torch.ClKernel: ' .. problem:format(...), 0)
end

local function checkedName(name)
   if type(name) == 'string' and name:find '^[%a_][%w_]*$' then return name end
   fail("'%s' is not a name that OpenCL C allows", tostring(name))
end

local function parameter(name, typeName, group)
   local kind = typeName
   if typeName == 'ClTensor' or typeName == 'torch.ClTensor' or typeName == torch.ClTensor.__typename then
      kind = group == INPUT and 'input' or 'output'
   elseif typeName ~= 'int' and typeName ~= 'float' then
      fail("the type of '%s' must be 'int', 'float' or 'torch.ClTensor', not %s", tostring(name), tostring(typeName))
   elseif group ~= INPUT then
      fail("'%s' is a number, so it can only be an input", tostring(name))
   end
   return {name = checkedName(name), kind = kind, group = group, isTensor = kind ~= typeName}
end

local function parametersOf(definition)
   local parameters = {}
   for key, value in pairs(definition) do
      if not (GROUPS[key] or TEXTS[key]) then fail("unknown field '%s'", tostring(key)) end
      local wanted = GROUPS[key] and 'table' or 'string'
      if type(value) ~= wanted then fail("'%s' must be a %s, not %s", key, wanted, torch.type(value)) end
      for name, typeName in pairs(GROUPS[key] and value or {}) do
         parameters[#parameters + 1] = parameter(name, typeName, GROUPS[key])
      end
   end
   table.sort(parameters, function(a, b) return a.group < b.group or a.group == b.group and a.name < b.name end)
   return parameters
end

local function render(name, parameters, definition)
   local signature, infos = {}, {}
   for i, given in ipairs(parameters) do
      if given.isTensor then
         signature[i] = ('    global %sfloat *%s_data, uint cltorch_start%d,\n')
            :format(given.kind == 'input' and 'const ' or '', given.name, i)
         infos[#infos + 1] = TENSOR_PROLOGUE:format(given.name, i, given.name, #infos)
      else
         signature[i] = ('    %s %s,\n'):format(given.kind, given.name)
      end
   end
   return FRAME:format(definition.funcs or '', name, table.concat(signature), table.concat(infos), definition.src)
end

function ClKernel:__init(definition)
   if type(definition) ~= 'table' then fail('expected a table, not %s', torch.type(definition)) end
   self.parameters = parametersOf(definition)
   if (definition.src or '') == '' then fail "'src', the body of the kernel, is missing" end
   self.name, self.source = checkedName(definition.name or 'user_kernel'), definition.src
   self.rendered = render(self.name, self.parameters, definition)
   local problem = internal.compileKernel(self.name, self.rendered)
   if problem then fail('%s', problem) end
end

-- The frame around a saved kernel's text is that of the version which saved it, so it is made again.
function ClKernel:read(file)
   for key, value in pairs(file:readObject()) do self[key] = value end
   local funcs = self.rendered:match '#line 1 "funcs"\n(.-)\n#line 1 "parameters"\n'
   self.rendered = render(self.name, self.parameters, {funcs = funcs, src = self.source})
end

function ClKernel:run(arguments, options)
   options = options or {}
   if type(arguments) ~= 'table' or type(options) ~= 'table' then
      fail 'run takes a table of arguments, and optionally one of options'
   end
   for key, value in pairs(options) do
      if not OPTIONS[key] then fail("unknown option '%s'", tostring(key)) end
      if type(value) ~= 'number' then fail("'%s' must be a number, not %s", key, torch.type(value)) end
   end
   local values = {}
   for i, given in ipairs(self.parameters) do
      local value, wanted = arguments[given.name], given.isTensor and torch.ClTensor.__typename or 'number'
      if torch.type(value) ~= wanted then fail("'%s' must be a %s, not %s", given.name, wanted, torch.type(value)) end
      values[2 * i - 1], values[2 * i] = given.kind, value
   end
   internal.runKernel(self.name, self.rendered, values, options.numWorkgroups, options.workgroupSize)
end

function ClKernel:getRawKernel() return self.source end
function ClKernel:getRenderedKernel() return self.rendered end

function ClKernel:print()
   print('Original source\n===============\n' .. self.source .. '\n')
   print('Generated source\n================\n' .. self.rendered)
end
