-- The functions of companions/src/tds, through the FFI.

local ffi = require 'ffi'
local addresses = require('cltorch_companions').tds

-- The containers have the real tds's names in C, by which the threads package shares them.
ffi.cdef [[
typedef struct tds_vec_ tds_vec;
typedef struct tds_hash_ tds_hash;
typedef struct tds_atomic_counter_ tds_atomic_counter;
typedef struct { int32_t kind; double number; const char *text; size_t length; uintptr_t address; } tds_slot;
]]

local SIGNATURES = {
   new_slot = 'tds_slot *(*)()',
   clear_slot = 'void (*)(tds_slot *)',
   take_orphan = 'bool (*)(tds_slot *)',
   new_vec = 'void *(*)()',
   new_hash = 'void *(*)()',
   new_counter = 'void *(*)()',
   retain = 'void (*)(void *)',
   release = 'void (*)(void *)',
   size = 'double (*)(void *)',
   vec_resize = 'bool (*)(tds_vec *, size_t)',
   vec_get = 'bool (*)(tds_vec *, size_t, tds_slot *)',
   vec_set = 'bool (*)(tds_vec *, size_t, tds_slot *)',
   vec_insert = 'bool (*)(tds_vec *, intptr_t, tds_slot *)',
   vec_remove = 'bool (*)(tds_vec *, intptr_t, tds_slot *)',
   hash_get = 'bool (*)(tds_hash *, tds_slot *, tds_slot *)',
   hash_set = 'void (*)(tds_hash *, tds_slot *, tds_slot *)',
   hash_next = 'double (*)(tds_hash *, size_t, tds_slot *, tds_slot *)',
   counter_add = 'double (*)(tds_atomic_counter *, int64_t)',
   counter_set = 'void (*)(tds_atomic_counter *, int64_t)',
}

local native = {}
for name, signature in pairs(SIGNATURES) do native[name] = ffi.cast(signature, addresses[name]) end
return native
