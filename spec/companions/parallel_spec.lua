local support = require 'spec.support'

describe('parallel', function()
   require 'cltorch'
   local parallel = require 'companions.parallel'
   after_each(function() parallel.close() end)

   it('passes tensors and functions to children, and ends those that wait for more', function()
      parallel.nfork(2):exec(function()
         while true do
            local action, values = unpack(_G.parallel.parent:receive())
            _G.parallel.parent:send(action(values) + _G.parallel.id)
         end
      end)
      assert.is_nil(parallel.children[1]:receive 'noblock')
      parallel.children:send{function(values) return values:sum() end, torch.Tensor{10, 20}}
      assert.same({31, 32}, parallel.children:receive())
   end)

   it("hands join's message to yield, and keeps what a child sent before it ended", function()
      local child = parallel.fork()
      child:exec "parallel.parent:send(parallel.yield() .. '!')"
      parallel.children:join 'go'
      parallel.sync()
      assert.equal('go!', child:receive())
      assert.matches('child 1 has ended', support.raised(function() child:receive() end))
   end)

   it("raises a child's error, and ends children that only send or have no code", function()
      parallel.nfork(3)
      parallel.children[1]:exec "error 'broken'"
      parallel.children[2]:exec 'while true do parallel.parent:send(1) end'
      assert.matches('child 1 failed: .*broken', support.raised(function() parallel.children[1]:receive() end))
      parallel.close()
      assert.equal(0, parallel.nchildren)
   end)
end)
