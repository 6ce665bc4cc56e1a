-- Torch's `sys`: clocks, shell commands and terminal colours.

local native = require 'cltorch_native'

sys = {OS = ({OSX = 'macos', Windows = 'windows'})[jit.os] or jit.os:lower(), COLORS = {none = '\27[0m'}}

for i, colour in ipairs{'black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'} do
   sys.COLORS[colour] = ('\27[0;%dm'):format(29 + i)
   sys.COLORS[colour:gsub('^.', string.upper)] = ('\27[1;%dm'):format(29 + i)
   sys.COLORS['_' .. colour] = ('\27[%dm'):format(39 + i)
end

function sys.uname() return sys.OS end
function sys.isNaN(number) return number ~= number end
function sys.clock() return (native.standalone.clocks()) end

function sys.sleep(seconds)
   if type(seconds) ~= 'number' then error('sys.sleep: a number of seconds expected, got ' .. type(seconds), 2) end
   native.standalone.sleep(seconds)
end

function sys.usleep(microseconds) sys.sleep(microseconds / 1e6) end

local started = sys.clock()

function sys.tic() started = sys.clock() end

function sys.toc(verbose)
   local elapsed = sys.clock() - started
   if verbose then print(elapsed) end
   return elapsed
end

-- What a command prints, without the white space around it.
function sys.execute(command)
   local pipe = assert(io.popen(command))
   local output = pipe:read '*a'
   pipe:close()
   return output:match '^%s*(.-)%s*$'
end

function sys.fpath()
   local file = require('paths').thisfile(nil, 3)
   if file then return paths.dirname(file), paths.basename(file) end
end

return sys
