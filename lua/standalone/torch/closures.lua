-- Functions in .t7 files.
--
-- A file's function is loaded as a *proxy*: a function that keeps the bytecode as a string until the program first
-- calls it. So nothing that a class does while it is being read can run the file's code, LuaJIT never sees damaged
-- bytecode during a load, and a function that another Lua saved is kept, and saved again, as it was.

local closures = {}

local proxies = setmetatable({}, {__mode = 'k'})

-- A cell is a function with one upvalue. Functions that shared an upvalue when they were saved join the same cell.
local function newCell(value)
   return function() return value end
end

local function joinCells(closure, upvalues)
   for i = 1, math.min(#upvalues, debug.getinfo(closure, 'u').nups) do
      debug.upvaluejoin(closure, i, upvalues[i].cell, 1)
   end
   return closure
end

local function quoteForShell(name)
   if not name:find '[^%w_.:/-]' then return name end
   return jit.os == 'Windows' and '"' .. name .. '"' or "'" .. name:gsub("'", [['\'']]) .. "'"
end

local function refuseForeign(origin)
   local name = origin.name or 'FILE.t7'
   error(('a function in %s was saved by another version of Lua, and cannot run here. To open the file without its '
      .. 'functions, run: cltorch-model convert %s plain.t7'):format(origin.name and '<' .. name .. '>' or 'a file',
      quoteForShell(name)), 0)
end

local function compile(saved)
   if saved.origin.isLoading then error('a class tried to call a function from the file while it was being read', 0) end
   local closure = loadstring(saved.bytecode) or refuseForeign(saved.origin)
   saved.closure = setfenv(joinCells(closure, saved.upvalues), getfenv(saved.proxy))
   return closure
end

local function newProxy(saved)
   local function proxy(...)
      return (saved.closure or compile(saved))(...)
   end
   saved.proxy, proxies[proxy] = proxy, true
   return proxy
end

-- Through the proxy's first upvalue, since a weak table would keep a function alive that refers to itself.
local function savedOf(value)
   return proxies[value] and select(2, debug.getupvalue(value, 1))
end

--- Gives a function, and what takes its upvalues. `origin` describes the file: its `name`, whether it `isLoading`, and
-- whether it `isOwn`, which means that this process wrote it and needs no proxy. `cells` are the file's, by id.
function closures.load(bytecode, origin, cells)
   local saved = {bytecode = bytecode, origin = origin, upvalues = {}}
   local closure = origin.isOwn and loadstring(bytecode)
   return closure or newProxy(saved), function(upvalues)
      for i, upvalue in ipairs(upvalues) do
         local id = type(upvalue.id) == 'number' and upvalue.id > 0 and upvalue.id
         local cell = id and cells[id] or newCell(upvalue.value)
         if id then cells[id] = cell end
         saved.upvalues[i] = {name = upvalue.name or '', cell = cell}
      end
      if closure then joinCells(closure, saved.upvalues) end
   end
end

--- Gives a function's bytecode, or nil for a C function, and its upvalues as a list of `{name, identity, value}`.
function closures.dump(closure)
   local saved, upvalues = savedOf(closure), {}
   if saved then
      for i, upvalue in ipairs(saved.upvalues) do
         upvalues[i] = {name = upvalue.name, identity = debug.upvalueid(upvalue.cell, 1), value = upvalue.cell()}
      end
      return saved.bytecode, upvalues
   end
   local isLua, bytecode = pcall(string.dump, closure)
   if not isLua then return nil end
   for i = 1, debug.getinfo(closure, 'u').nups do
      local name, value = debug.getupvalue(closure, i)
      upvalues[i] = {name = name, identity = debug.upvalueid(closure, i), value = value}
   end
   return bytecode, upvalues
end

-- nn itself puts some of its methods into the fields of modules, and so into files. They are known by the source file
-- that their bytecode names, and today's take their place.
local function isFrom(value, source)
   local saved = savedOf(value)
   return saved and saved.bytecode:sub(1, 300):find('/nn/' .. source .. '.lua', 1, true)
end

function closures.restoreStockMethods(object)
   if isFrom(rawget(object, 'accUpdateGradParameters'), 'Module') then
      object.accUpdateGradParameters = object.sharedAccUpdateGradParameters
   end
   if torch.typename(object) == 'nn.Copy' and isFrom(rawget(object, 'updateOutput'), 'Copy') then
      object.updateOutput, object.updateGradInput = nil, nil
   end
end

return closures
