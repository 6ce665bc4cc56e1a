-- Runs the suites, and prints the results as a table and as JSON. docs/speed/performance.md has the method.

require 'clnn'
local report = require 'bench.report'

local SUITES = 'streaming,calls,products,convnets,networks,recurrent,applications,everyday,layers,replay,host'

local cmd = torch.CmdLine()
cmd:text 'Times cltorch and clnn on the current device (CLTORCH_DEVICE), beside CLBlast and PyTorch if installed.'
cmd:option('-suites', SUITES, 'which suites to run')
cmd:option('-cases', '', 'which cases of the networks, everyday, layers and host suites to run; by default, all')
cmd:option('-modes', '', 'which math modes to run them in; by default, those that have a target')
cmd:option('-batch_factor', 1, 'multiply the batches of the everyday suite by this')
cmd:option('-benchmark', false, 'time the kernels for each shape first, as cudnn.benchmark does')
cmd:option('-unchecked', false, 'time the everyday and layers suites without checking their results first')
cmd:option('-warm_up', false, 'also give the time until each everyday network has its kernels; use it with -unchecked')
cmd:option('-profile', false, 'print the time in each kernel after each row of those suites')
cmd:option('-small', false, 'leave out or shrink what takes minutes on a CPU device')
cmd:option('-char_rnn', '', 'a checkout of karpathy/char-rnn, for the applications and host suites')
cmd:option('-torch_rnn', '', 'a checkout of jcjohnson/torch-rnn, for the applications suite')
cmd:option('-json', '', 'write the JSON to this file, not to the terminal')
cmd:option('-python', 'python3', "the Python that has PyTorch, or '' for none")
cmd:option('-th', 'th', 'the command that runs an application')
local options = cmd:parse(arg)

torch.setdefaulttensortype 'torch.FloatTensor'
torch.manualSeed(1)
cltorch.setBenchmark(options.benchmark)
options.device = options.suites == 'host' and {deviceName = 'none'} or cltorch.getDeviceProperties(cltorch.getDevice())
options.small = options.small or options.device.deviceType == 'CPU'

local function isListed(list, name)
   return (',' .. list .. ','):find(',' .. name .. ',', 1, true) ~= nil
end

function options.wantsCase(name)
   return options.cases == '' or isListed(options.cases, name)
end

function options.wantsMode(name, isUsual)
   if options.modes == '' then return isUsual end
   return isListed(options.modes, name)
end

-- Each suite is loaded only when its turn comes, since one that loads cudnn changes how random numbers are drawn.
local suites = {}
for name in options.suites:gmatch '[^,]+' do
   if not isListed(SUITES, name) then
      error(("there is no suite '%s'; there are %s"):format(name, SUITES), 0)
   end
   suites[#suites + 1] = 'bench.suites.' .. name
end

local rows = {}
io.write(report.heading(options.device.deviceName))
for _, suite in ipairs(suites) do
   require(suite)(options, function(row)
      rows[#rows + 1] = report.complete(row)
      io.write(report.line(row))
      io.flush()
   end)
   collectgarbage()
end

local output = options.json == '' and io.stdout or assert(io.open(options.json, 'w'))
output:write(report.json(options.device.deviceName, rows))
output:flush()
