-- One description for each class of nn and clnn, by its name without `nn.`. All that the project knows of a class,
-- beyond its code, is here. The standalone host's nn, clnn and cudnn each apply the parts that concern them.
--
-- Every key is optional. A list of names is a string, with spaces between them.
--
-- The passes
--   methods      those that are written once, for host and device tensors. They are the standalone host's own.
--                In Torch7 they run in place of nn's own when the input is on the device
--   when         function(module, ...) that decides that instead
--   wrappers     functions that go around methods in any nn, each called as `wrapper(method, module, ...)`
--   torch7       likewise, for what only Torch7's own methods need
--   workspace    true if the passes use `common.temporary`. A new tensor in each pass is slow on a GPU if it is large
--   integers     what happens to an input of integers on the device: see lua/clnn/integers.lua
--
-- Conversions to another type
--   leftovers    the fields in which the forward pass leaves something that a conversion would spoil. With this key,
--                even if its list is empty, a backward pass straight after a conversion repeats the forward pass
--   indices      the fields that hold whole numbers, which must stay exact
--
-- Replay: see lua/clnn/records. What the parent class's description lists is implied.
--   replay       the fields that the passes read or write, in any nn, besides `output` and `gradInput`. Without
--                this key the class is never replayed. It may be if its passes depend only on those fields, on their
--                arguments and on the sizes of tensors; draw random numbers only on the device; and have no effect but
--                tensor operations, and writes to those fields or to the tables in them
--   setsSizes    the fields with a storage of sizes that the forward pass fills before it reads them. Each has the
--                number of leading elements that the pass sets, or 'all' if it sets the storage's length too
--   compares     the fields with a table that a pass keeps if it holds the very same tensors, and otherwise replaces
--   helpers      the methods that the passes call, in any nn
--   borrows      a class that is no ancestor, and whose methods the passes call
--
-- Files that an older nn wrote: see lua/clcore/nn/older.lua
--   laterFields  the fields that came later, with values that do what the class did before. A function computes one
--                from the module
--   upgrade      function(module), for fields that changed their name, shape or meaning. It leaves a module of today
--                as it is
--
-- cudnn's class of the same name
--   cudnn        the default of each field that only one of the two packages gives its modules
--   cudnnFlag    a field that is true in cudnn's class, and that makes nn's compute what cudnn's does

local FAMILIES = {
   'containers', 'tables', 'shapes', 'layers', 'sparse', 'distances', 'activations', 'convolutions', 'resampling',
   'normalizations', 'criteria',
}

local descriptions = {}
for _, family in ipairs(FAMILIES) do
   for name, description in pairs(require('clcore.nn.descriptions.' .. family)) do descriptions[name] = description end
end

return descriptions
