-- Runs pytorch.py, where the device is NVIDIA's and Python has PyTorch.

local measure = require 'bench.measure'

local script = debug.getinfo(1, 'S').source:sub(2):gsub('lua$', 'py')

--- Takes a list of words and numbers for each case, and gives the seconds for each, or false.
return function(options, suite, cases)
   local words, seconds = {}, {}
   for i, case in ipairs(cases) do words[i] = table.concat(case, ',') end
   local command = table.concat({options.python, measure.quote(script), suite, unpack(words)}, ' ') .. ' 2>/dev/null'
   local printed = options.device.deviceName:find 'NVIDIA' and '\n' .. measure.output(command) or ''
   for i, word in ipairs(words) do seconds[i] = tonumber(printed:match('\n' .. word .. ' (%S+)')) or false end
   return seconds
end
