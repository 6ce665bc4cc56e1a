local torch = require 'cltorch.torch'
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone
require 'sys'
require 'xlua'

-- What an action writes with io.write.
local function written(action, ...)
   local stdout, capture = io.output(), io.tmpfile()
   io.output(capture)
   local done, problem = pcall(action, ...)
   io.output(stdout)
   capture:seek 'set'
   return capture:read '*a', done, problem
end

describe('torch.CmdLine', function()
   local command = torch.CmdLine()
   command:text 'Trains.'
   command:argument('-model', 'a file')
   command:option('-seed', 123, 'a seed')
   command:option('-verbose', false, 'say more')
   command:option('-name', 'x')

   it('parses arguments and options', function()
      assert.same({model = 'm', seed = -4, verbose = true, name = 'x'}, command:parse{'-seed', '-4', 'm', '-verbose'})
      assert.same({seed = 123, verbose = false, name = 'x'}, command:default())
   end)

   it('lays out its help as Torch7 does', function()
      assert.equal('Usage: a.lua [options] <model>\nTrains.\n  <model>  a file\n  -seed    a seed [123]\n'
         .. '  -verbose say more [false]\n  -name    [x]\n', (written(command.help, command, {[0] = 'a.lua'})))
   end)

   itStandalone('names a run by what differs from the defaults', function()
      assert.equal('run,model=m,seed=4,verbose=t',
         command:string('run', {model = 'm', seed = 4, verbose = true, name = 'y'}, {name = true}))
   end)

   itStandalone('ends the command on a mistake, and logs what is printed', function()
      local setUp = 'c = torch.CmdLine() c:option("-n", 1) '
      local status, output = support.shell(support.th('-e', setUp .. 'c:parse{"-n", "x"}'))
      assert.equal(1, status)
      assert.matches('option %-n.*number.*Usage', output)
      assert.same({0, '[command line arguments]\nn\t1\n[----------------------]\nhello\t2\n'}, {support.shell(
         support.th('-e', setUp .. 'c:silent() c:log(io.stdout, c:parse{}) print("hello", 2)') .. ' | tail -n +2')})
   end)
end)

describe('torch.Timer', function()
   it('counts only while it runs', function()
      local timer = torch.Timer()
      sys.sleep(0.002)
      local counted = timer:stop():time()
      assert.is_true(counted.real > 0 and counted.user >= 0 and counted.sys >= 0)
      sys.sleep(0.002)
      assert.same(counted, timer:time())
      assert.equal(0, timer:reset():time().real)
      timer:resume()
      sys.sleep(0.002)
      assert.is_true(timer:time().real > 0)
   end)
end)

describe('torch.Tester', function()
   local function run(tests)
      local tester, suite = torch.Tester(), torch.TestSuite()
      for name, test in pairs(tests) do suite[name] = function() test(tester) end end
      return written(tester.run, tester:add(suite))
   end

   it('passes what holds', function()
      local output, done = run{all = function(tester)
         tester:eq({1, torch.Tensor{1, 2}}, {1, torch.Tensor{1, 2.001}}, 0.01)
         tester:ne({a = 1}, {a = 1, b = 2}, 'a message')
         tester:assertTensorNe(torch.Tensor{1}, torch.Tensor{2}, 0.5)
         tester:eq(torch.LongStorage{1, 2}, torch.LongStorage{1, 2})
         tester:assertlt(1, 2)
         tester:assertErrorPattern(function() error 'abc' end, 'b')
      end}
      assert.is_true(done)
      assert.matches('Completed 6 asserts in 1 test with', output)
   end)

   it('reports each failure and error, and then raises', function()
      local output, done = run{
         fails = function(tester) tester:eq(torch.Tensor{1}, torch.Tensor{3}, 'they differ') end,
         nan = function(tester) tester:assertalmosteq(0 / 0, 1, 10) end,
         raises = function() error 'broken' end,
      }
      assert.is_false(done)
      assert.matches('2 failures.* and .*1 error', output)
      assert.matches('they differ.*max diff=2', output)
      assert.matches('broken', output)
   end)

   it('takes tensors of one length but two shapes as equal in assertTensorEq alone, with a warning', function()
      local output, done = run{shapes = function(tester)
         tester:assertTensorEq(torch.Tensor{{1, 2}}, torch.Tensor{1, 2})
         tester:ne(torch.Tensor{{1, 2}}, torch.Tensor{1, 2})
      end}
      assert.is_true(done)
      assert.matches('1 warning', output)
   end)

   it('refuses two tests of one name', function()
      local suite = torch.TestSuite()
      suite.a = print
      assert.matches('already', support.raised(function() suite.a = print end))
   end)
end)

describe('paths', function()
   it('takes names apart and puts them together', function()
      assert.same({'b', 'b', 'b.txt', 'b'}, {
         paths.basename('/a/b.txt', '.txt'), paths.basename('b.txt', 'txt'), paths.basename('b.txt', 'x'),
         paths.basename '/a/b/'})
      assert.same({'.', '/', 'a', 'gz'},
         {paths.dirname 'a', paths.dirname '/a', paths.dirname 'a/b/', paths.extname 'a.tar.gz'})
      assert.same({'/c/d', paths.cwd(), paths.cwd() .. '/b'},
         {paths.concat('a', '/c', 'd'), paths.concat('a', '..'), paths.concat('a', '../b')})
   end)

   it('makes, lists, runs and removes files', function()
      local folder = support.newFolder()
      assert.is_true(paths.mkdir(folder .. '/a/b'))
      support.write(folder .. '/a/one.lua', 'local value = paths.dofile "b/two.lua" return value')
      support.write(folder .. '/a/b/two.lua', 'local name = paths.thisfile() return name')
      assert.equal(folder .. '/a/b/two.lua', dofile(folder .. '/a/one.lua'))
      assert.same({'b', 'one.lua', 'one.lua'},
         {paths.iterdirs(folder .. '/a')(), paths.iterfiles(folder .. '/a')(), paths.files(folder .. '/a', 'lua$')()})
      assert.is_true(paths.filep(folder .. '/a/one.lua') and not paths.filep(folder) and paths.dirp(folder))
      paths.rmall(folder, 'yes')
      assert.is_nil(paths.dir(folder))
   end)
end)

describe('xlua', function()
   it('splits strings and formats times', function()
      assert.same({{'a', 'b', '', 'c'}, {'a'}, {}, {'a', 'b'}},
         {('a,b,,c,'):split ',', (',a'):split ',', (''):split ',', ('a12b'):split '%d+'})
      assert.same({'1h2m', '0ms', '250ms'}, {xlua.formatTime(3725.5), xlua.formatTime(0), xlua.formatTime(0.25)})
   end)

   itStandalone('draws a progress bar on one line, and ends it at the goal', function()
      local output = written(function() for i = 1, 4 do xlua.progress(i, 4) end end)
      assert.matches('^\r %[=+>%.+%] 1/4  ETA[^\n]*%[=+>%] 4/4  Tot[^\n]*\n$', output)
   end)
end)

describe('torch.match', function()
   it('gives the squared distances between two sets of rows', function()
      local a, b = torch.DoubleTensor{{1, 2}, {3, 4}}, torch.DoubleTensor{{1, 1}, {0, 0}, {2, 2}}
      assert.same({{1, 5, 1}, {13, 25, 5}}, torch.match(a, b):totable())
      assert.same({{2, 10, 2}, {26, 50, 10}}, a.new():match(a, b, 2):totable())
   end)
end)
