-- Shows what a file holds, as an indented tree.

local objects = require 'cltorch.model.objects'
local structure = require 'cltorch.model.structure'

local tree = {}

local MOST_ENTRIES, LONGEST_TEXT = 60, 70
-- A table with more entries than that is a list or a vocabulary, of which a few are enough.
local SAMPLE_ENTRIES = 5

function tree.count(number, noun)
   local digits = ('%.0f'):format(number):reverse():gsub('(%d%d%d)', '%1,'):reverse():gsub('^,', '')
   return ('%s %s'):format(digits, number == 1 and noun or noun:gsub('y$', 'ie') .. 's')
end

--- A file's text, made safe for a terminal.
function tree.text(value)
   local text = tostring(value)
   if #text > LONGEST_TEXT then text = text:sub(1, LONGEST_TEXT):gsub('[\192-\255][\128-\191]*$', '') .. '...' end
   return (text:gsub('%c', function(control) return control == '\n' and '\\n' or '\\' .. control:byte() end))
end

-- The numbers of the modules that a node reads, found through the nodes that only split and join.
local function sourcesOf(data, numbers, depth)
   local names = {}
   for i, source in ipairs(depth < 16 and data.mapindex or {}) do
      local before = not numbers[source] and sourcesOf(source, numbers, depth + 1)
      names[i] = numbers[source] or source.selectindex and ('%s[%d]'):format(before, source.selectindex) or before
   end
   return #names == 0 and 'input' or table.concat(names, ', ')
end

local function summary(module, hasChildren)
   local parts = {objects.className(module)}
   for _, field in ipairs(hasChildren and {} or structure.tensorFields(module)) do
      table.insert(parts, field .. ' ' .. objects.sizeText(module[field]))
   end
   local count = structure.countParameters(module)
   if count > 0 then table.insert(parts, tree.count(count, 'parameter')) end
   return table.concat(parts, ', ')
end

--- Gives the lines. `outputSize(module)` may give a size to show for a module.
function tree.lines(root, outputSize)
   local lines, shownAt = {}, {}
   local show

   local function arrow(module)
      local size = outputSize(module)
      return size and ' -> ' .. size or ''
   end

   local function showModule(module, head, tail, indent, place)
      local children, numbers = structure.children(module), {}
      table.insert(lines, head .. summary(module, #children > 0) .. tail .. arrow(module))
      for _, child in ipairs(children) do numbers[child.data or child] = child.key end
      for _, child in ipairs(children) do
         local name = structure.givenName(child)
         local label = child.key .. (name and ' ' .. tree.text(name) or '')
         local sources = child.data and ', from ' .. sourcesOf(child.data, numbers, 0)
         show(child.module, label, indent, structure.join(place, child.key), sources)
      end
      local exit = type(module.outnode) == 'table' and module.outnode.data
      if exit then table.insert(lines, ('%soutput: from %s'):format(indent, sourcesOf(exit, numbers, 0))) end
   end

   local function showTable(entries, head, indent, place)
      local keys, hidden = objects.sortedKeys(entries), 0
      table.insert(lines, ('%s%s, %s'):format(head, objects.className(entries) or 'table', tree.count(#keys, 'entry')))
      for i, key in ipairs(keys) do
         local label, value = type(key) == 'table' and '(a table)' or tree.text(key), entries[key]
         if #keys <= MOST_ENTRIES or i <= SAMPLE_ENTRIES or structure.isModule(value) then
            show(value, label, indent, structure.join(place, label))
         else
            hidden = hidden + 1
         end
      end
      if hidden > 0 then table.insert(lines, ('%sand %d more'):format(indent, hidden)) end
   end

   function show(value, label, indent, place, tail)
      local head, className = label and indent .. label .. ': ' or '', objects.className(value)
      local kind = objects.numericClass(className)
      if type(value) ~= 'table' and not kind then
         table.insert(lines, head .. (type(value) == 'string' and '"%s"' or '%s'):format(tree.text(value)))
      elseif kind then
         local size = kind == 'Tensor' and objects.sizeText(value) or value.length
         table.insert(lines, ('%s%s %s'):format(head, className, size))
      elseif className == 'function' or className and className:find 'Criterion$' and not structure.isModule(value) then
         table.insert(lines, head .. className)
      elseif shownAt[value] then
         table.insert(lines, ('%sthe same as %s%s%s'):format(head, shownAt[value], tail or '', arrow(value)))
      else
         shownAt[value], indent = place == '' and 'the whole' or place, label and indent .. '  ' or '  '
         if structure.isModule(value) then return showModule(value, head, tail or '', indent, place) end
         showTable(value, head, indent, place)
      end
   end

   show(root, nil, '', '')
   return lines
end

return tree
