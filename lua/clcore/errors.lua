-- Places errors at the program's own line, however many of our functions lie between that line and the fault.

local errors = {}

local ROOT = debug.getinfo(1, 'S').source:match '^(.*)clcore[/\\]errors%.lua$'
local OUR_FOLDERS = {clcore = true, cltorch = true, clnn = true, standalone = true, companions = true}
-- These run the program or a command, so no line beyond them is of use.
local OUTERMOST = {'^standalone.th.init%.', '^standalone.th.prompt%.', '^companions.cltorch.model.command%.'}

-- The name of a frame's file under ROOT, or nil if the file is not ours.
local function ourFile(frame)
   local file = ROOT and frame.source:sub(1, #ROOT) == ROOT and frame.source:sub(#ROOT + 1)
   return file and OUR_FOLDERS[file:match '^%a+'] and file or nil
end

local function isOutermost(file)
   for _, pattern in ipairs(OUTERMOST) do
      if file:find(pattern) then return true end
   end
   return false
end

--- Gives 'file:line: ' for the nearest caller that is not ours, or '' if there is none.
function errors.position()
   for level = 2, math.huge do
      local frame = debug.getinfo(level, 'Sl')
      if not frame then return '' end
      local file = ourFile(frame)
      if file and isOutermost(file) then return '' end
      if not file and frame.currentline > 0 then return ('%s:%d: '):format(frame.short_src, frame.currentline) end
   end
end

--- Raises a formatted message at the program's line.
function errors.raise(message, ...)
   error(errors.position() .. message:format(...), 0)
end

--- The message of a caught error, without the traceback that a container or a thread may have added.
function errors.withoutTraceback(problem)
   return tostring(problem):match '^(.-)\nstack traceback' or tostring(problem)
end

return errors
