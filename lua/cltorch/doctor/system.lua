-- Describes the operating system, for the doctor. It must work in any Lua, and where cltorch does not load.

local system = {}

local COMMANDS = {
   Linux = {
      name = '. /etc/os-release && echo "$PRETTY_NAME, $(uname -m)"',
      details = 'uname -srm; grep -h -m 1 "model name" /proc/cpuinfo',
   },
   OSX = {
      name = 'echo "macOS $(sw_vers -productVersion), $(uname -m)"',
      details = 'uname -srm; sysctl -n machdep.cpu.brand_string',
   },
   Windows = {name = 'ver', details = 'echo %PROCESSOR_IDENTIFIER%'},
}

local function ask(subject)
   local commands = COMMANDS[jit and jit.os] or {}
   local pipe = io.popen(commands[subject] or 'uname -srm')
   if not pipe then return 'an unknown system' end
   local answer = pipe:read '*a'
   pipe:close()
   return answer:match '^%s*(.-)%s*$'
end

--- The system and its version, on one line.
function system.name() return ask 'name' end

--- The kernel and the processor.
function system.details() return ask 'details' end

return system
