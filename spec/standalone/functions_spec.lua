require 'cltorch.torch'
require 'nn'
local support = require 'spec.standalone.support'
local it = support.itStandalone

describe("a .t7 file's functions", function()
   local name
   before_each(function() name = os.tmpname() end)
   after_each(function()
      os.remove(name)
      rawset(_G, 'ranFromFile', nil)
   end)

   local function mark()
      rawset(_G, 'ranFromFile', true)
      return 0
   end

   local hooks = {}
   local function withHook(className, read)
      local class = torch.class('hooks.' .. className, hooks)
      function class:write(file) file:writeObject(self.saved) end
      function class:read(file) read(self, file:readObject()) end
      return function(saved)
         local object = hooks[className]()
         object.saved = saved
         return object
      end
   end

   it('do not run during the load, whatever a class does with what it has read', function()
      local normalization, normed = nn.BatchNormalization(2), nn.WeightNorm(nn.Linear(2, 2))
      normalization.running_std, normed.updateWeight = {dim = mark, new = mark}, mark
      local calling = withHook('Calling', function(_, saved) saved() end)
      local holder = nn.Identity()
      holder.action = mark
      for _, value in ipairs{
         normalization, normed, calling(mark), {mark, calling(mark)},
         withHook('Inheriting', function(self, saved) self.x = setmetatable({}, saved).x end){__index = mark},
         withHook('Cloning', function(_, saved) saved:clone().action() end)(holder),
         withHook('Sorting', function(_, saved) table.sort({1, 2}, saved) end)(mark),
      } do
         torch.save(name, value)
         local file = torch.DiskFile(name):binary()
         for _, problem in ipairs{
            support.raised(torch.load, name), support.raised(torch.deserialize, support.read(name)),
            support.raised(torch.File.readObject, file),
         } do
            assert.matches('call a function from the file', problem)
         end
         file:close()
         assert.is_nil(rawget(_G, 'ranFromFile'))
      end
   end)

   it('run when the program calls them, and are saved again with their state', function()
      local count = 0
      torch.save(name, {function(step) count = count + step end, function() return count, nil end})
      local loaded = torch.load(name)
      loaded[1](2)
      local again = torch.deserialize(torch.serialize(loaded))
      again[1](3)
      assert.same({2, 5, 2}, {loaded[2](), (again[2]()), select('#', again[2]())})

      torch.save(name, function() return answer end) -- luacheck: ignore answer
      assert.equal(42, setfenv(torch.load(name), {answer = 42})())
   end)

   it('say how to open the file if another Lua saved them, and are kept as they are', function()
      local bytes = torch.serialize(function() return name end):gsub('\27LJ\2', '\27LJ\1')
      support.write(name, bytes)
      local foreign = torch.load(name)
      assert.matches(('another version of Lua.*cltorch%%-model convert %s '):format(name:gsub('%p', '%%%0')),
         support.raised(foreign))
      assert.equal(bytes, torch.serialize(foreign))
   end)

   it("give way to today's if nn itself put them there", function()
      local function from(file) return loadstring('return', '@/torch/share/lua/5.1/nn/' .. file) end
      local copy, linear = nn.Copy(), nn.Linear(2, 2)
      copy.updateOutput, linear.accUpdateGradParameters = from 'Copy.lua', from 'Module.lua'
      local loaded = torch.deserialize((torch.serialize{copy, linear}:gsub('\27LJ\2', '\27LJ\1')))
      assert.equal(2, loaded[1]:forward(torch.ones(2)):sum())
      assert.equal(nn.Linear.sharedAccUpdateGradParameters, loaded[2].accUpdateGradParameters)
   end)
end)
