-- The serializer that passes tensors, storages and tds containers by reference, and copies the rest.

local byReference = require 'cltorch.byReference'
local copying = require 'companions.threads.serialize'
local ffi = require 'ffi'
local tds = require 'tds'

-- Their types in C, which are the same in the real tds and in ours.
local CONTAINERS = {['tds.Vec'] = 'tds_vec', ['tds.Hash'] = 'tds_hash', ['tds.AtomicCounter'] = 'tds_atomic_counter'}

local function container(cType)
   local prefix = cType:gsub('_counter$', '')
   local retain, free, reference = tds.C[prefix .. '_retain'], tds.C[prefix .. '_free'], ffi.typeof(cType .. '&')
   return {
      retain = function(object)
         retain(object)
         return torch.pointer(object)
      end,
      adopt = function(address) return ffi.gc(ffi.cast(reference, address), free) end,
   }
end

local function sharingOf(name)
   if CONTAINERS[name] then return container(CONTAINERS[name]) end
   return (name:find '^torch%.%a+Tensor$' or name:find '^torch%.%a+Storage$') and byReference.torchObject(name)
end

return {save = byReference.wrap(copying.save, sharingOf), load = byReference.wrap(copying.load, sharingOf)}
