-- The tds package: containers outside Lua's heap, which threads can share.

require 'cltorch.torch'
local containers = require 'companions.tds.containers'
local elements = require 'companions.tds.elements'
local native = require 'companions.tds.native'

local tds = {Vec = containers.Vec, Hash = containers.Hash, AtomicCounter = require 'companions.tds.atomic'}
tds.vec, tds.hash, tds.atomic_counter = tds.Vec, tds.Hash, tds.AtomicCounter

-- What the threads package calls to share a container.
tds.C = {}
for _, prefix in ipairs{'tds_vec', 'tds_hash', 'tds_atomic'} do
   tds.C[prefix .. '_retain'], tds.C[prefix .. '_free'] = native.retain, elements.free
end

return tds
