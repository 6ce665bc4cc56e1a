-- Shared by the specs of cltorch.model.

local Trace = require 'cltorch.model.onnx.trace'
local model = require 'cltorch.model'
local objects = require 'cltorch.model.objects'
local support = require('spec.support').extended()

support.cache = (os.getenv 'XDG_CACHE_HOME' or (os.getenv 'HOME' or '.') .. '/.cache') .. '/cltorch'
local python = support.cache .. '/test-python/bin/python'

--- busted's `it`, for a test that needs the ONNX, ONNX Runtime, OpenCV, safetensors and NumPy of `scripts/setup test`.
function support.withPython(name, test)
   local isInstalled = paths.filep(support.cache .. '/test-python/installed')
   support.itWithTool(isInstalled, 'the Python packages of scripts/setup test')(name, test)
end

--- Runs a script of this folder, which must succeed, and gives what it prints.
function support.python(script, ...)
   local status, output = support.shell(support.quote{python, 'spec/companions/model/' .. script, ...})
   assert(status == 0, output)
   return output
end

--- By the name of each model in a folder, how far an engine is from the outputs beside it, or its error.
function support.runOnnx(folder, engine)
   local results, lines = {}, support.python('run_onnx.py', folder, engine or 'onnxruntime')
   for name, result in lines:gmatch '([^\n\t]+)\t([^\n]*)' do results[name] = result end
   return results
end

--- Writes an input and its output, which may be nested tables, for `runOnnx`.
function support.saveRun(stem, input, output)
   local named = {}
   for kind, nested in pairs{input = input, output = output} do
      local tensors = Trace.flatten(nested)
      for i, tensor in ipairs(tensors) do named[kind .. (#tensors > 1 and i or '')] = tensor end
   end
   model.saveSafetensors(stem .. '.safetensors', named)
end

support.ENGINES = {onnxruntime = {}, opencv = {portable = true}}

-- The cases that OpenCV 4 refuses: an input that goes unused, a constant output, and some layers for volumes.
local BEYOND_OPENCV = [[ NarrowTable SelectTable caffeCrop caffeReshapeLike foreign_w2nn_AuxiliaryLossTable nce
   Constant Constant+ UpSampling++ VolumetricFullConvolution cudnn_VolumetricFullConvolution
   VolumetricReplicationPadding unpoolingVolumes ]]

--- Runs the named models of a folder. `problems` has what stopped the export of any.
function support.assertAllAgree(folder, engine, names, problems)
   local results, failures = support.runOnnx(folder, engine), {}
   for _, name in ipairs(names) do
      local agrees = (tonumber(results[name]) or math.huge) <= 1e-4
      local isRefused = engine == 'opencv' and not problems[name] and not tonumber(results[name])
         and BEYOND_OPENCV:gsub('%s+', ' '):find(' ' .. name .. ' ', 1, true)
      if not (agrees or isRefused) then
         table.insert(failures, ('%s: %s'):format(name, problems[name] or results[name] or 'a crash'))
      end
   end
   assert(#failures == 0, table.concat(failures, '\n'))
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
