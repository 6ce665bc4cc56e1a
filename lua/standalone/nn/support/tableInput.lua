-- Defines a module whose input, and so whose gradInput, is a table. `fields` name the constructor's arguments.
return function(name, ...)
   local class, fields = torch.class(name, 'nn.Module'), {...}
   function class:__init(...)
      nn.Module.__init(self)
      self.gradInput = {}
      for i, field in ipairs(fields) do self[field] = (select(i, ...)) end
   end
   return class
end
