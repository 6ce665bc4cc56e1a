-- tds.AtomicCounter: a whole number that threads count on without a lock.

local elements = require 'companions.tds.elements'
local native = require 'companions.tds.native'

local methods = {}
function methods:get() return native.size(self) end
function methods:set(value) native.counter_set(self, value) end
--- Gives the value from before.
function methods:inc() return native.counter_add(self, 1) end

return elements.class('tds.AtomicCounter', 'tds_atomic_counter', native.new_counter, {
   __index = methods,
   __tostring = function(counter) return ('tds.AtomicCounter=%.0f'):format(counter:get()) end,
   __write = function(counter, file) file:writeLong(counter:get()) end,
   __read = function(counter, file) counter:set(file:readLong()) end,
})
