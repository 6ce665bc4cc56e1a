-- Draws a Logger's columns into an EPS file, with the gnuplot program.

local STYLES = {
   ['.'] = 'with dots', ['+'] = 'with points', ['-'] = 'with lines', ['+-'] = 'with linespoints',
   ['~'] = 'smooth csplines', ['|'] = 'with boxes',
}

-- gnuplot expands nothing between single quotes.
local function quoted(text)
   return "'" .. tostring(text):gsub("'", "''"):gsub('%c', ' ') .. "'"
end

-- `curves` is a list of {title =, values =, style =}. Gives nothing, or why there is no chart.
return function(file, curves, logarithmic)
   if not paths.findprogram 'gnuplot' then return 'gnuplot is not installed' end
   local plots, data = {}, {}
   for i, curve in ipairs(curves) do
      plots[i] = ("'-' using ($0 + 1):1 title %s %s"):format(quoted(curve.title), STYLES[curve.style] or curve.style)
      for _, value in ipairs(curve.values) do table.insert(data, tonumber(value) or 'NaN') end
      table.insert(data, 'e')
   end
   -- Not by a pipe: if gnuplot gave up, writing to it would end this process.
   local scriptName = os.tmpname()
   local script = assert(io.open(scriptName, 'w'))
   script:write('set terminal postscript eps color noenhanced\nset grid\n', logarithmic and 'set logscale y\n' or '',
      'set output ', quoted(paths.concat(file)), '\nplot ', table.concat(plots, ', '), '\n',
      table.concat(data, '\n'), '\n')
   script:close()
   local status = os.execute(('gnuplot "%s"'):format(scriptName))
   os.remove(scriptName)
   if status ~= true and status ~= 0 then return 'gnuplot failed' end
end
