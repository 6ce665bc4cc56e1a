-- Shared by the specs of cltorch.model.

local objects = require 'cltorch.model.objects'
local support = require('spec.support').extended()

support.cache = (os.getenv 'XDG_CACHE_HOME' or (os.getenv 'HOME' or '.') .. '/.cache') .. '/cltorch'
local python = support.cache .. '/test-python/bin/python'

--- busted's `it`, for a test that needs the ONNX, ONNX Runtime, safetensors and NumPy of `scripts/setup test`.
function support.withPython(name, test)
   local busted = require 'busted'
   if paths.filep(support.cache .. '/test-python/installed') then return busted.it(name, test) end
   busted.pending(name .. ' (needs the Python packages of scripts/setup test)')
end

--- Runs a script of this folder, which must succeed, and gives what it prints.
function support.python(script, ...)
   local status, output = support.shell(support.quote{python, 'spec/companions/model/' .. script, ...})
   assert(status == 0, output)
   return output
end

--- By the name of each model in a folder, how far ONNX Runtime is from the outputs beside it, or its error.
function support.runOnnx(folder)
   local results = {}
   for name, result in support.python('run_onnx.py', folder):gmatch '([^\n\t]+)\t([^\n]*)' do results[name] = result end
   return results
end

function support.command(...)
   return support.shell(support.quote{'scripts/model', ...})
end

function support.filled(container, ...)
   for _, module in ipairs{...} do container:add(module) end
   return container
end

function support.sequence(...)
   return support.filled(nn.Sequential(), ...)
end

--- A module of a class that is not defined, as a file would give it.
function support.foreign(className, fields)
   fields.output, fields.gradInput = torch.FloatTensor(), torch.FloatTensor()
   return objects.standIn(fields, className, 1)
end

return support
