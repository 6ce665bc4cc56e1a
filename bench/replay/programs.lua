-- Short programs that give replay little or nothing to gain. Each gives a number that depends on all of its steps.

local WIDTH = 16

local function batch(size)
   return torch.ClTensor(size, WIDTH):uniform()
end

local function perceptron(depth, width)
   local net = nn.Sequential():add(nn.Linear(WIDTH, width))
   for _ = 2, depth do net:add(nn.Tanh()):add(nn.Linear(width, width)) end
   return net:cl()
end

-- Steps of gradient descent that draw the output towards zero.
local function train(net, input, steps)
   local sum = 0
   for _ = 1, steps do
      net:zeroGradParameters()
      net:backward(input, net:forward(input))
      net:updateParameters(1e-3)
      sum = sum + net.output:sum()
   end
   return sum
end

local function sumOver(count, work)
   local sum = 0
   for i = 1, count do sum = sum + work(i) end
   return sum
end

local function newCell()
   local left, right = nn.Identity()(), nn.Identity()()
   local sum = nn.CAddTable(){nn.Linear(WIDTH, WIDTH)(left), nn.Linear(WIDTH, WIDTH)(right)}
   return nn.gModule({left, right}, {nn.Tanh()(sum)}):cl()
end

local function newHalver()
   local module = nn.Module()
   function module:updateOutput(input) return self.output:mul(input, 0.5) end
   function module:updateGradInput(_, gradOutput) return self.gradInput:mul(gradOutput, 0.5) end
   return module
end

return {
   {name = 'a deep network, four steps', run = function() return train(perceptron(200, WIDTH), batch(8), 4) end},
   {name = 'a search over networks, four steps each', run = function()
      return sumOver(150, function(i) return train(perceptron(2 + i % 7, 8 + i), batch(8), 4) end)
   end},
   {name = 'clones that run three times', run = function()
      local prototype, input = perceptron(4, WIDTH), batch(1)
      return sumOver(500, function()
         local clone = prototype:clone()
         return sumOver(3, function() return clone:forward(input):sum() end)
      end)
   end},
   {name = 'a new batch size every four steps', run = function()
      local net = perceptron(8, WIDTH)
      return sumOver(150, function(i) return train(net, batch(151 - i), 4) end)
   end},
   {name = "a script's own module after each layer", run = function()
      local net = nn.Sequential()
      for width = WIDTH, WIDTH + 99 do net:add(nn.Linear(width, width + 1)):add(nn.Tanh()):add(newHalver()) end
      return train(net:cl(), batch(8), 20)
   end},
   {name = 'a tree of cells for each sample', run = function()
      local prototype, leaf = newCell(), batch(1)
      local function encode(leaves)
         if leaves == 1 then return leaf end
         local split = torch.random(leaves - 1)
         return prototype:clone('weight', 'bias'):forward{encode(split), encode(leaves - split)}
      end
      return sumOver(20, function() return encode(torch.random(5, 25)):sum() end)
   end},
}
