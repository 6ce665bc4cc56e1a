-- Reads and checks the arguments of image's functions. `caller` is the function's name, for messages.

local arguments = {}

function arguments.fail(caller, problem, ...)
   error(('%s: %s'):format(caller, problem:format(...)), 0)
end

--- Calls a native function, and puts the caller's name on its error.
function arguments.call(caller, action, ...)
   local done, result, more = pcall(action, ...)
   if not done then arguments.fail(caller, '%s', result) end
   return result, more
end

function arguments.describe(value)
   if type(value) == 'string' then return "'" .. value .. "'" end
   if type(value) == 'table' and not torch.typename(value) then return 'a table' end
   if not torch.isTensor(value) then return torch.typename(value) or tostring(value) end
   if value:nElement() == 0 then return 'an empty ' .. torch.type(value) end
   return ('a %s of size %s'):format(torch.type(value), table.concat(value:size():totable(), 'x'))
end

function arguments.check(caller, holds, name, expected, value)
   if not holds then arguments.fail(caller, '%s must be %s, not %s', name, expected, arguments.describe(value)) end
   return value
end

function arguments.tensor(caller, name, value)
   return arguments.check(caller, torch.isTensor(value) and value:nElement() > 0, name, 'a tensor with elements', value)
end

--- Gives the channels, height and width.
function arguments.picture(caller, name, value)
   local rank = torch.isTensor(value) and value:nElement() > 0 and value:dim()
   arguments.check(caller, rank == 2 or rank == 3, name, 'a tensor of [channels x] height x width', value)
   return rank == 3 and value:size(1) or 1, value:size(rank - 1), value:size(rank)
end

function arguments.number(caller, name, value)
   local number = tonumber(value)
   arguments.check(caller, number and math.abs(number) < math.huge, name, 'a number', value)
   return number
end

--- A number without its fraction, as C would take it.
function arguments.whole(caller, name, value)
   return (math.modf(arguments.number(caller, name, value)))
end

--- The first of the choices is the default.
function arguments.choice(caller, name, value, choices)
   for _, choice in ipairs(choices) do
      if value == choice or value == nil then return choice end
   end
   arguments.check(caller, false, name, "one of '" .. table.concat(choices, "', '") .. "'", value)
end

--- For the form `([dst,] src, ...)`, where `count` tensors follow dst: gives dst or nil, and then the rest.
function arguments.optionalResult(count, ...)
   if torch.isTensor((select(count + 1, ...))) and torch.isTensor((select(2, ...))) then return ... end
   return nil, ...
end

--- A table of arguments that came either in the order of `names`, or by name in one table.
function arguments.named(names, ...)
   local first, given = ..., {}
   local isByName = select('#', ...) == 1 and type(first) == 'table' and not torch.typename(first) and first[1] == nil
   for position, name in ipairs(names) do
      if isByName then given[name] = first[name] else given[name] = (select(position, ...)) end
   end
   return given
end

return arguments
