-- Prints docs/reference/api.md, from the source: scripts/th scripts/reference.lua > docs/reference/api.md

assert(torch._standalone, 'the reference describes the standalone host: unset TORCH7_PREFIX')
local entries = require 'standalone.help.entries'

local PACKAGES = {
   'torch', 'cltorch', 'nn', 'clnn', 'nngraph', 'optim', 'paths', 'sys', 'xlua', 'image',
   'cltorch.model', 'cltorch.mpi',
}
for _, name in ipairs(PACKAGES) do require(name) end

-- Every tensor class has the same methods, and so has every storage class. clnn's constructors repeat nn's.
local function isRepeated(entry)
   return entry.name:find '^torch%.%a+Tensor$' or entry.name:find '^torch%.%a+Storage$'
      or not entry.methods and entry.name:find '^nn%.Cl%u'
end

local function cell(text)
   return (text:gsub('|', '\\|'))
end

local function signatures(entry)
   local calls = {}
   for i, form in ipairs(entry.forms) do calls[i] = ('`%s(%s)`'):format(entry.name:match '[^.:]*$', form) end
   return table.concat(calls, ', ')
end

-- Entries with nothing to say beyond their arguments run on in one paragraph.
local function writeSection(title, list)
   if #list == 0 then return end
   local plain, rows = {}, {}
   for _, entry in ipairs(list) do
      local notes, methods = {entry.text ~= '' and entry.text or nil}, {}
      for i, method in ipairs(entry.methods or {}) do methods[i] = signatures(method) end
      notes[#notes + 1] = entry.parent and entry.parent ~= 'nn.Module' and ('Extends `%s`.'):format(entry.parent) or nil
      notes[#notes + 1] = #methods > 0 and 'Methods: ' .. table.concat(methods, ', ') or nil
      if #notes == 0 then
         plain[#plain + 1] = signatures(entry)
      else
         rows[#rows + 1] = ('| %s | %s |\n'):format(cell(signatures(entry)), cell(table.concat(notes, ' ')))
      end
   end
   io.write('\n', title, '\n')
   if #plain > 0 then io.write('\n', table.concat(plain, ' ·\n'), '\n') end
   if #rows > 0 then io.write('\n| Call | Notes |\n|---|---|\n', table.concat(rows)) end
end

io.write [[
# Classes and functions

`scripts/reference.lua` generates this page from the standalone host's source. At the prompt, `help(nn.Linear)` prints
the same for one class, function or package. Arguments in brackets may be left out, and so may most of a constructor's
last ones. A `Tensor` is of the class of the others in its call.
]]
for _, name in ipairs(PACKAGES) do
   local functions, classes = {}, {}
   for _, entry in ipairs(entries.ofPackage(name, require(name))) do
      if not isRepeated(entry) then table.insert(entry.methods and classes or functions, entry) end
   end
   writeSection(('## %s: functions'):format(name), functions)
   writeSection(('## %s: classes'):format(name), classes)
   if name == 'torch' then
      -- A method with a function of its name takes that function's arguments, after the tensor.
      local own = {}
      for _, method in ipairs(entries.of('', torch.ClTensor).methods) do
         if not rawget(torch, method.name:match '[^:]*$') then own[#own + 1] = method end
      end
      writeSection('## Tensors: methods\n\nMost functions of `torch` are methods too. These are methods only.', own)
      writeSection('## Storages: methods', entries.of('', torch.ClStorage).methods)
   end
end
