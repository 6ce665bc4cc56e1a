local passes = require('spec.runtime.support').passes

describe("nn.LayerNormalization with a GPU's kernels", function()
   it("gives every module inside it the host's results, and none an old gradient", function()
      passes('CLTORCH_PROFILE=gpu', function()
         local function near(got, expected, what)
            if type(expected) == 'table' then
               assert(#got == #expected, what)
               for i = 1, #expected do near(got[i], expected[i], what) end
            elseif expected then
               assert(got:isSameSizeAs(expected) and got:double():dist(expected) <= 1e-5 * expected:norm(), what)
            end
         end
         local function compare(layer, rows, features, size)
            for _, parameter in ipairs(layer:parameters() or {}) do parameter:uniform(0.5, 1.5) end
            layer:double():zeroGradParameters()
            local onDevice, gradient = layer:clone():cl(), torch.DoubleTensor(rows, features):normal()
            local input = torch.DoubleTensor(features, rows):normal():mul(size or 1):t()
            local function bothAgreeAfter(action, mayBeEmpty)
               action(layer, input, gradient)
               action(onDevice, input:t():cl():t(), gradient:cl())
               local modules = onDevice:listModules()
               for i, module in ipairs(layer:listModules()) do
                  for _, field in ipairs{'output', 'gradInput', 'gradWeight', 'gradBias', 'norm'} do
                     local got = modules[i][field]
                     local isEmpty = field == 'gradInput' and (type(got) == 'table' and #got or got:dim()) == 0
                     if not (isEmpty and mayBeEmpty and i > 1) then
                        near(got, module[field], ('%s.%s, %d x %d'):format(torch.type(module), field, rows, features))
                     end
                  end
               end
            end
            for _ = 1, 2 do
               bothAgreeAfter(function(module, x, dy)
                  module:forward(x)
                  module:backward(x, dy, 0.5)
               end, true)
               bothAgreeAfter(function(module, x, dy) module:accGradParameters(x, dy) end, true)
               bothAgreeAfter(function(module, x, dy) module:updateGradInput(x, dy * 2) end, false)
            end
         end
         local function ranKernel()
            local timed = require('cltorch_native').internal.dumpProfiling()
            return require('pl.tablex').find_if(timed, function(row) return row.name:find 'layer norm' end) ~= nil
         end

         cltorch.setProfiling(true)
         for _, case in ipairs{{7, 30}, {300, 17}, {1, 30}, {7, 30, 1e25}, {3, 4090}} do
            compare(nn.LayerNormalization(case[2]), unpack(case))
            assert(ranKernel())
         end
         compare(nn.LayerNormalization(30, 0, 0, false), 7, 30, 1e-25)
         assert(ranKernel())

         -- Programs that want each sample's own mean replace this module.
         local changed = nn.LayerNormalization(30)
         changed:get(1):get(2).modules[2] = nn.Replicate(30, 2)
         compare(changed, 7, 30)
         assert(ranKernel())
         changed:get(3).p = 1
         compare(changed, 7, 30)
         assert(not ranKernel())
      end)
   end)

   it('is replayed, and calls a method that the program gives one of its modules later', function()
      passes('CLTORCH_PROFILE=gpu', function()
         local layer, input, calls = nn.LayerNormalization(30):cl(), torch.ClTensor(7, 30):uniform(), 0
         local expected = layer:forward(input):clone()
         local function step()
            assert(layer:forward(input):dist(expected) < 1e-4)
            layer:backward(input, expected)
         end
         for _, holder in ipairs{layer:get(4), torch.getmetatable 'nn.CMul'} do
            for _ = 1, 10 do step() end
            local replays, own, stock = cltorch.stats().replays, rawget(holder, 'updateOutput'), holder.updateOutput
            step()
            assert(cltorch.stats().replays == replays + 2)
            calls, holder.updateOutput = 0, function(...)
               calls = calls + 1
               return stock(...)
            end
            for _ = 1, 5 do step() end
            assert(calls == 5, calls)
            holder.updateOutput = own
            clnn.setReplay 'always'
         end
      end)
   end)
end)
