-- threads.Threads: a pool. Each queue holds as many messages as there are threads, which bounds how far the workers
-- can run ahead of the program.

local Queue = require 'companions.threads.queue'
local Thread = require('companions.threads.primitives').Thread
local program = require 'cltorch.program'

-- After an error, a worker may be waiting for something that will never come. Others may be about to finish.
local SECONDS_AFTER_ERROR = 2

local Threads = {}
Threads.__index = Threads

local serializer = 'threads.serialize'

function Threads.serialization(name)
   if name == nil then return serializer end
   if type(name) ~= 'string' then error('Threads.serialization: the name of a module expected', 2) end
   serializer = name
end

local function checkRunning(pool)
   if not pool._running then error('thread system is not running', 3) end
end

local function queueOf(pool, thread)
   if not pool._specific then return pool._shared end
   return pool._own[thread] or error(('thread index expected, from 1 to %d'):format(pool.N), 3)
end

-- The pool must be idle. A thread stops reading its queue once it has taken an order, so each takes one.
local function order(pool, label)
   for thread = 1, #pool.threads do queueOf(pool, thread):put(label) end
end

local function doNothing() end

local function withTraceback(problem)
   return (debug.traceback(tostring(problem), 2))
end

function Threads:isrunning()
   return self._running
end

function Threads:specific(specific)
   checkRunning(self)
   if specific == nil then return self._specific end
   if type(specific) ~= 'boolean' then error('specific: a boolean expected, got ' .. type(specific), 2) end
   self:synchronize()
   if specific == self._specific then return end
   order(self, specific and 'specific' or 'shared')
   for _ = 1, self.N do self._replies:take() end
   self._specific = specific
end

function Threads:acceptsjob(thread)
   checkRunning(self)
   return not queueOf(self, thread):isFull()
end

function Threads:hasjob()
   checkRunning(self)
   return next(self._endings) ~= nil
end

--- An error is raised by the call that meets it, and so is never left pending.
function Threads:haserror()
   return false
end

local function addJob(pool, queue, callback, ending, ...)
   if type(callback) ~= 'function' then error('function callback expected', 2) end
   if ending ~= nil and type(ending) ~= 'function' then error('function (or nil) endcallback expected', 2) end
   while queue:isFull() do pool:dojob() end
   local bytes = queue:encode(callback, ...)
   pool._jobs = pool._jobs + 1
   pool._endings[pool._jobs] = ending or doNothing
   queue:put(pool._jobs, bytes)
end

function Threads:addjob(...)
   checkRunning(self)
   return addJob(self, queueOf(self, (...)), select(self._specific and 2 or 1, ...))
end

function Threads:dojob()
   if not self:hasjob() then error('dojob: the pool has no job to wait for', 2) end
   local label, bytes = self._replies:take()
   local thread, job, outcome = label:match '(%d+) (%d+) (%a+)'
   local ending = self._endings[tonumber(job)]
   self._endings[tonumber(job)] = nil
   if outcome == 'failed' then error(('[thread %s callback] %s'):format(thread, bytes), 0) end
   local done, problem = xpcall(function() ending(self._replies:decode(bytes)) end, withTraceback)
   if not done then error(('[thread %s endcallback] %s'):format(thread, problem), 0) end
end

function Threads:synchronize()
   while self._running and self:hasjob() do self:dojob() end
end

function Threads:terminate()
   self:synchronize()
   if not self._running then return end
   order(self, 'stop')
   self._running = false
   for _, objects in ipairs{self.threads, self._own, {self._shared, self._replies}} do
      for _, object in ipairs(objects) do object:free() end
   end
end

-- Each failure takes one job out of the pool, so this ends.
local function terminateDespiteErrors(pool, report)
   repeat
      local done, problem = pcall(pool.terminate, pool)
      if not done then report(problem) end
   until done or not problem:find '^%[thread'
end

-- Waits for a short while for the jobs. If some remain, their workers are left to stop by themselves.
local function terminateSoon(pool, report)
   local timer = torch.Timer()
   while pool._running and pool:hasjob() and timer:time().real < SECONDS_AFTER_ERROR do
      if pool._replies:hasMessage() then
         local done, problem = pcall(pool.dojob, pool)
         if not done then report(problem) end
      end
   end
   if not (pool._running and pool:hasjob()) then return pool:terminate() end
   for thread = 1, #pool.threads do
      if pool:acceptsjob(thread) then queueOf(pool, thread):put 'stop' end
   end
   pool._running = false
   report 'threads: after an error, a pool was left with unfinished jobs'
end

local WORKER = "require 'companions.threads.worker'(%d, %q, %.0f, %.0f, %.0f)"

-- Gives a list of what each thread's last initializer returned.
local function start(pool, initializers)
   for thread = 1, pool.N do
      local own = Queue(pool.N, serializer)
      pool._own[thread] = own
      pool.threads[thread] = Thread(WORKER:format(thread, serializer, pool._shared:id(), own:id(), pool._replies:id()))
   end
   local results = {}
   for _, initialize in ipairs(initializers) do
      for thread = 1, pool.N do
         pool:addjob(thread, initialize, function(...) results[thread] = {...} end, thread)
      end
   end
   pool:specific(false)
   return results
end

function Threads.new(count, ...)
   count = tonumber(count) or count
   if type(count) ~= 'number' or count < 1 or count % 1 ~= 0 then
      error('Threads: a positive whole number of threads expected, got ' .. tostring(count), 2)
   end
   require(serializer)
   local pool = setmetatable({
      N = count, threads = {}, _own = {}, _shared = Queue(count, serializer), _replies = Queue(count, serializer),
      _running = true, _specific = true,
      _jobs = 0, _endings = {}, -- the end callback of each unfinished job, by its number
   }, Threads)

   local started, results = pcall(start, pool, {...})
   if not started then
      terminateSoon(pool, doNothing)
      error(results, 0)
   end

   -- A program may end without waiting for its jobs, and they are still done.
   pool._finalizer = newproxy(true)
   getmetatable(pool._finalizer).__gc = function()
      local terminate = program.hasFailed and terminateSoon or terminateDespiteErrors
      terminate(pool, function(problem) io.stderr:write(problem, '\n') end)
   end
   return pool, results
end

return setmetatable(Threads, {__call = function(_, ...) return Threads.new(...) end})
