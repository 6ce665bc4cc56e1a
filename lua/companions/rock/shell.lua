-- Runs the programs that installing needs.

local utils = require 'pl.utils'

local shell = {}

-- Without the option, Windows stays on the current drive.
local CHANGE_FOLDER = jit.os == 'Windows' and 'cd /d' or 'cd'

--- Runs a program in a folder. Raises an error with what it printed if it fails.
---@param folder string
---@param words string[]
function shell.run(folder, words)
   if not paths.findprogram(words[1]) then error(('it needs %s, which is not installed'):format(words[1]), 0) end
   local quoted = {}
   for i, word in ipairs(words) do quoted[i] = utils.quote_arg(word) end
   local command = ('%s %s && %s'):format(CHANGE_FOLDER, utils.quote_arg(folder), table.concat(quoted, ' '))
   local done, _, _, errors = utils.executeex(command)
   if not done then error(('%s failed:\n%s'):format(words[1], errors), 0) end
end

return shell
