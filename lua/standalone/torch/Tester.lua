-- torch.Tester and torch.TestSuite: unit tests whose failed checks are collected and reported at the end.

local difference = require 'torch.difference'

local RULE = ('-'):rep(80) .. '\n'

function torch.TestSuite()
   local tests = {}
   return setmetatable({__tests = tests, __isTestSuite = true}, {
      __index = tests,
      __newindex = function(_, name, test)
         if tests[name] ~= nil then error(('the suite has a test named %s already'):format(name), 2) end
         tests[name] = test
      end,
   })
end

local Tester = torch.class 'torch.Tester'

function Tester:__init()
   self.tests, self.disabledTests, self.hooks, self.errors = {}, {}, {}, {}
   self.warnings, self.countasserts, self._assertTensorEqIgnoresDims = {}, 0, true
end

for method, field in pairs{
   setEarlyAbort = 'earlyAbort', setRethrowErrors = 'rethrow', setSummaryOnly = 'summaryOnly',
} do
   Tester[method] = function(self, enabled) self[field] = enabled end
end

function Tester:add(test, name)
   if type(test) == 'table' then
      for key, member in pairs(test.__isTestSuite and test.__tests or test) do self:add(member, key) end
      return self
   end
   if type(test) ~= 'function' then error('Tester:add: a function or a table of them expected', 2) end
   name = name or 'unknown'
   local group = (name == '_setUp' or name == '_tearDown') and self.hooks or self.tests
   if group[name] then error(('Tester:add: there is a test named %s already'):format(name), 2) end
   group[name] = test
   return self
end

local function asList(names)
   return type(names) == 'string' and {names} or names
end

function Tester:disable(names)
   for _, name in ipairs(asList(names)) do
      if not self.tests[name] then error(('Tester:disable: there is no test named %s'):format(name), 2) end
      self.disabledTests[name] = true
   end
   return self
end

-- The frames below a test are the tester's own.
local function traceback(problem)
   return (debug.traceback(tostring(problem), 2):gsub('\n%s*%[C%]: in function .xpcall.*', ''))
end

-- Other test libraries call or replace these four. Every check passes through `_assert_sub`.
function Tester:_success()
   self.countasserts = self.countasserts + 1
   return true
end

function Tester:_failure(message)
   self.countasserts = self.countasserts + 1
   if not self.current then error(traceback(message), 0) end
   table.insert(self.errors, self.current .. '\n' .. traceback(message))
   return false
end

function Tester:_warning(message)
   table.insert(self.warnings, ('Warning%s: %s'):format(self.current and ' in ' .. self.current or '', message))
end

function Tester:_assert_sub(holds, message)
   if holds then return self:_success() end
   return self:_failure(message)
end

-- `problem` says what is wrong, if anything is.
local function record(self, problem, message)
   return self:_assert_sub(not problem, problem and (message and message .. '\n' or '') .. problem)
end

-- A tolerance and a message may follow the values, in either order.
local function toleranceAndMessage(default, a, b)
   if type(a) == 'string' or type(b) == 'number' then a, b = b, a end
   if a and a < 0 then error('a tolerance must be 0 or more', 3) end
   return a or default, b
end

function Tester:assert(condition, message)
   if type(condition) ~= 'boolean' then self:_warning('assert was given a ' .. torch.type(condition)) end
   return record(self, not condition and 'the condition is ' .. tostring(condition), message)
end

for name, relation in pairs{
   lt = {'<', function(a, b) return a < b end}, gt = {'>', function(a, b) return a > b end},
   le = {'<=', function(a, b) return a <= b end}, ge = {'>=', function(a, b) return a >= b end},
   eq = {'==', function(a, b) return a == b end}, ne = {'~=', function(a, b) return a ~= b end},
} do
   Tester['assert' .. name] = function(self, a, b, message)
      return record(self, not relation[2](a, b)
         and ('%s %s %s does not hold'):format(tostring(a), relation[1], tostring(b)), message)
   end
end

local function comparison(equal, defaultTolerance)
   return function(self, a, b, ...)
      local tolerance, message = toleranceAndMessage(defaultTolerance, ...)
      local found = difference(a, b, tolerance)
      if equal then return record(self, found and 'the values differ: ' .. found, message) end
      return record(self, not found and 'the values are equal within ' .. tolerance, message)
   end
end

Tester.eq, Tester.ne = comparison(true, 0), comparison(false, 0)
Tester.assertGeneralEq, Tester.assertGeneralNe = Tester.eq, Tester.ne
Tester.assertTableEq, Tester.assertTableNe = Tester.eq, Tester.ne
Tester.assertalmosteq = comparison(true, 1e-16)

-- Unlike `eq`, these two let the shapes differ where the numbers of elements agree.
for name, compare in pairs{assertTensorEq = comparison(true, 1e-16), assertTensorNe = comparison(false, 1e-16)} do
   Tester[name] = function(self, a, b, ...)
      local mayReshape = self._assertTensorEqIgnoresDims and torch.isTensor(a) and torch.isTensor(b)
      if mayReshape and a:nElement() == b:nElement() and not a:isSameSizeAs(b) then
         self:_warning(name .. ' compared tensors of different shapes')
         b = b:contiguous():viewAs(a)
      end
      return compare(self, a, b, ...)
   end
end

function Tester:assertErrorObj(run, accepts, message)
   local done, raised = pcall(run)
   return record(self, done and 'no error was raised'
      or not accepts(raised) and 'another error was raised: ' .. tostring(raised), message)
end

function Tester:assertError(run, message)
   return self:assertErrorObj(run, function() return true end, message)
end

function Tester:assertErrorMsg(run, expected, message)
   return self:assertErrorObj(run, function(raised) return raised == expected end, message)
end

function Tester:assertErrorPattern(run, pattern, message)
   return self:assertErrorObj(run, function(raised) return tostring(raised):find(pattern) end, message)
end

function Tester:assertNoError(run, message)
   local done, raised = pcall(run)
   return record(self, not done and 'an error was raised: ' .. tostring(raised), message)
end

local function selectTests(self, patterns)
   local chosen, names = {}, {}
   for _, pattern in ipairs(asList(patterns) or {''}) do
      local matched = false
      for name in pairs(self.tests) do
         if tostring(name):match(pattern) then chosen[name], matched = true, true end
      end
      if patterns and not matched then error(('Tester:run: no test matches %s'):format(pattern), 3) end
   end
   for name in pairs(chosen) do names[#names + 1] = name end
   table.sort(names, function(a, b) return tostring(a) < tostring(b) end)
   return names
end

local function runOne(self, name)
   if self.disabledTests[name] then return 'SKIP' end
   local reported = #self.errors
   self.current = name
   if self.hooks._setUp then self.hooks._setUp(name) end
   local done, raised = true, nil
   if self.rethrow then self.tests[name]() else done, raised = xpcall(self.tests[name], traceback) end
   if self.hooks._tearDown then self.hooks._tearDown(name) end
   self.current = nil
   if done then return #self.errors > reported and 'FAIL' or 'PASS' end
   table.insert(self.errors, name .. ' raised an error\n' .. tostring(raised))
   return 'ERROR'
end

local function counted(count, noun)
   return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

function Tester:run(patterns)
   local names, tally = selectTests(self, patterns), {PASS = 0, FAIL = 0, ERROR = 0, SKIP = 0}
   self.errors, self.countasserts = {}, 0
   io.write('Running ', counted(#names, 'test'), '\n')
   for i, name in ipairs(names) do
      local title = ('%' .. #tostring(#names) .. 'd/%d %s '):format(i, #names, name)
      io.write(title, ('.'):rep(72 - #title))
      io.flush()
      local outcome = runOne(self, name)
      tally[outcome] = tally[outcome] + 1
      io.write(' [', outcome, ']\n')
      if self.earlyAbort and #self.errors > 0 then break end
      collectgarbage()
   end
   io.write(('Completed %s in %s with %s and %s%s%s\n'):format(
      counted(self.countasserts, 'assert'), counted(#names, 'test'), counted(tally.FAIL, 'failure'),
      counted(tally.ERROR, 'error'), #self.warnings > 0 and ' and ' .. counted(#self.warnings, 'warning') or '',
      tally.SKIP > 0 and (' and %d disabled'):format(tally.SKIP) or ''))
   if #self.warnings > 0 and not self.summaryOnly then io.write(table.concat(self.warnings, '\n'), '\n') end
   self.warnings = {}
   if #self.errors == 0 then return 0 end
   if not self.summaryOnly then io.write(RULE, table.concat(self.errors, '\n' .. RULE), '\n', RULE) end
   error(counted(tally.FAIL + tally.ERROR, 'test') .. ' did not pass', 2)
end
