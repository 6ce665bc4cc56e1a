-- Torch's `sys`: clocks, shell commands and terminal colours.

local native = require 'cltorch_native'
require 'paths'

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
   if not tonumber(seconds) then error('sys.sleep: a number of seconds expected, got ' .. type(seconds), 2) end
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
function sys.execute(command, format)
   local pipe = assert(io.popen(command))
   local output = pipe:read(format or '*a') or ''
   pipe:close()
   return output:match '^%s*(.-)%s*$'
end
sys.fexecute = sys.execute

-- `words` goes to the shell as it is, so that it may hold options and patterns.
local LISTINGS = {ls = 'ls ', ll = 'ls -l ', la = 'ls -a ', lla = 'ls -la '}
local WINDOWS_LISTINGS = {ls = 'dir /b ', ll = 'dir ', la = 'dir /b /a ', lla = 'dir /a '}
for name, command in pairs(paths.is_win() and WINDOWS_LISTINGS or LISTINGS) do
   sys[name] = function(words)
      -- To dir, a slash starts an option.
      if words and paths.is_win() then words = words:gsub('/', '\\') end
      return sys.execute(command .. (words or ''))
   end
end

-- The pieces between the matches of a pattern. An empty first or last piece is left out.
function sys.split(text, pattern)
   local pieces, position = {}, 1
   while position <= #text do
      local first, last = text:find(pattern, position)
      if first and last < first then error('split: the pattern matches the empty string', 2) end
      if first ~= 1 then pieces[#pieces + 1] = text:sub(position, (first or 0) - 1) end
      position = (last or #text) + 1
   end
   return pieces
end

sys.dirname, sys.concat = paths.dirname, paths.concat

-- The tree that holds this file, or the checkout.
local source = debug.getinfo(1, 'S').source
sys.prefix = source:match '^@(.*)/share/lua/' or source:match '^@(.*)/lua/standalone/'

function sys.fpath()
   local file = paths.thisfile(nil, 3)
   if file then return paths.dirname(file), paths.basename(file) end
end

package.loaded['sys.colors'], package.loaded['sys.fpath'] = sys.COLORS, sys.fpath

return sys
