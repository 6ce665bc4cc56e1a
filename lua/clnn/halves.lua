-- A half holds whole numbers only up to 2,048, so indices that a module keeps must not be converted along with it.

local PartialLinear = torch.getmetatable 'nn.PartialLinear'
if not PartialLinear then return end

function PartialLinear:type(name, ...)
   local all, partition = self.allcolumns, self.partition
   local converted = nn.Module.type(self, name, ...)
   if name and torch.type(self.output) == 'torch.ClHalfTensor' then
      self.allcolumns, self.partition = all:clLong(), partition:clLong()
   end
   return converted
end
