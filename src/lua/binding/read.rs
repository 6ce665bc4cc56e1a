//! Reads Lua values. Nothing here raises a Lua error, which would unwind through Rust.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use mlua::ffi;
use smallvec::SmallVec;

use super::{Hook, Tag, Value};
use crate::error::{Result, ensure, invalid};
use crate::prefetch::prefetch_shared;
use crate::tensor::{Block, Class, DType, Dims, HostMemory, Layout, Memory, Place, Storage, Tensor};

pub const CONTEXT: c_int = ffi::lua_upvalueindex(1);
const LEAST_PREFETCHED: usize = 8;
const DEEPEST_TABLE: usize = 64;
/// Rows that are one shared table, and holes, let a table stand for far more items than it takes memory. An argument
/// may have this many more than would fit in Lua's heap.
const MOST_UNSTORED_ITEMS: usize = 1 << 24;

pub type Values = SmallVec<[Value; 12]>;

/// The stack of a running function whose first upvalue is the context table.
#[derive(Clone, Copy)]
pub struct Stack(pub *mut ffi::lua_State);

impl Stack {
    /// The tag and the word of one of our objects. A finalised object's word is null.
    pub fn object(self, index: c_int) -> Option<(Tag, *mut *const c_void)> {
        // SAFETY: the state is running and has room for one more value. None of these calls can raise an error.
        unsafe {
            if ffi::lua_type(self.0, index) != ffi::LUA_TUSERDATA || ffi::lua_getmetatable(self.0, index) == 0 {
                return None;
            }
            ffi::lua_rawget_(self.0, CONTEXT);
            let number = ffi::lua_tointeger_(self.0, -1);
            ffi::lua_pop(self.0, 1);
            Some((Tag::from_number(number as usize)?, ffi::lua_touserdata(self.0, index).cast()))
        }
    }

    /// Whether new indices and masks on a device are longs and bytes in this Lua state, rather than floats.
    pub fn has_cutorch_types(self) -> bool {
        self.has_in_context(Hook::CutorchTypes as c_int)
    }

    /// Whether the host's tensors and storages are ours in this Lua state, rather than Torch7's.
    pub fn has_host_classes(self) -> bool {
        self.has_in_context(Tag { class: Class::Host(DType::Long), is_storage: true }.number())
    }

    fn has_in_context(self, key: c_int) -> bool {
        // SAFETY: the state is running and has room for one more value. A raw access cannot raise an error.
        unsafe {
            ffi::lua_rawgeti_(self.0, CONTEXT, key);
            let is_set = ffi::lua_toboolean(self.0, -1) != 0;
            ffi::lua_pop(self.0, 1);
            is_set
        }
    }

    /// `index` is counted from the bottom of the stack.
    pub fn read(self, index: c_int) -> Result<Value> {
        self.value(index, 0, &mut 0)
    }

    /// As [`Self::read`], but a tensor or a number goes straight to its place, which spares the usual call a stall.
    #[inline]
    pub fn read_onto(self, index: c_int, values: &mut Values) -> Result<()> {
        // SAFETY: the index is valid, and a tensor's word is null or a reference to it.
        unsafe {
            match self.object(index) {
                Some((tag, word)) if !tag.is_storage && !(*word).is_null() => values.push(Value::Tensor(share(*word))),
                None if ffi::lua_type(self.0, index) == ffi::LUA_TNUMBER => {
                    values.push(Value::Number(ffi::lua_tonumber(self.0, index)));
                }
                _ => values.push(self.read(index)?),
            }
        }
        Ok(())
    }

    /// `items` counts those of all the tables met so far.
    #[inline]
    fn value(self, index: c_int, depth: usize, items: &mut usize) -> Result<Value> {
        // SAFETY: the index is valid, and each accessor is used on a value of its type, where it cannot raise an error.
        unsafe {
            Ok(match ffi::lua_type(self.0, index) {
                ffi::LUA_TNUMBER => Value::Number(ffi::lua_tonumber(self.0, index)),
                ffi::LUA_TUSERDATA => return self.userdata(index),
                ffi::LUA_TNIL => Value::Nil,
                ffi::LUA_TBOOLEAN => Value::Bool(ffi::lua_toboolean(self.0, index) != 0),
                ffi::LUA_TSTRING => Value::Text(self.text(index)),
                ffi::LUA_TTABLE => return self.list(index, depth, items),
                other => Value::Other(CStr::from_ptr(ffi::lua_typename(self.0, other)).to_str().unwrap_or_default()),
            })
        }
    }

    fn text(self, index: c_int) -> String {
        let mut len = 0;
        // SAFETY: Lua gives `len` bytes that live as long as the value is on the stack, or null for no string.
        unsafe {
            let bytes = ffi::lua_tolstring(self.0, index, &mut len);
            if bytes.is_null() {
                String::new()
            } else {
                String::from_utf8_lossy(std::slice::from_raw_parts(bytes.cast(), len)).into()
            }
        }
    }

    fn list(self, index: c_int, depth: usize, items: &mut usize) -> Result<Value> {
        // SAFETY: the value is a table, raw accesses cannot raise an error, and each item pushed is popped.
        unsafe {
            ensure!(depth < DEEPEST_TABLE && ffi::lua_checkstack(self.0, 8) != 0, "the table is nested too deeply");
            let len = ffi::lua_objlen(self.0, index);
            *items += len;
            let storable = || ffi::lua_gc(self.0, ffi::LUA_GCCOUNT, 0) as usize * (1024 / size_of::<f64>());
            ensure!(
                *items <= MOST_UNSTORED_ITEMS || *items - MOST_UNSTORED_ITEMS <= storable(),
                "the table is too large: with its repeated rows and its holes, it has {items} items or more"
            );
            let item = |position: usize| {
                ffi::lua_rawgeti_(self.0, index, position as c_int);
                let item = self.value(ffi::lua_gettop(self.0), depth + 1, items);
                ffi::lua_pop(self.0, 1);
                item
            };
            if len >= LEAST_PREFETCHED {
                self.prefetch_tensors(index, len);
            }
            let mut list = Vec::with_capacity(len.min(1024));
            (1..=len).map(item).try_for_each(|item| item.map(|item| list.push(item)))?;
            Ok(Value::List(list))
        }
    }

    /// For the items of a list, as far as they are userdata of one word.
    fn prefetch_tensors(self, list: c_int, len: usize) {
        // SAFETY: the value is a table, there is room for an item, and a word is read only from a userdata that has one.
        unsafe {
            for position in 1..=len {
                ffi::lua_rawgeti_(self.0, list, position as c_int);
                let is_word = ffi::lua_type(self.0, -1) == ffi::LUA_TUSERDATA
                    && ffi::lua_objlen(self.0, -1) == size_of::<usize>();
                if is_word {
                    prefetch_shared(*ffi::lua_touserdata(self.0, -1).cast::<*const Tensor>());
                }
                ffi::lua_pop(self.0, 1);
                if !is_word {
                    return;
                }
            }
        }
    }

    fn userdata(self, index: c_int) -> Result<Value> {
        let Some((tag, word)) = self.object(index) else { return self.foreign(index) };
        // SAFETY: a userdata of our classes is one word: null, or a reference of the type that its tag says.
        unsafe {
            ensure!(!(*word).is_null(), "the tensor or storage has been freed");
            Ok(if tag.is_storage { Value::Storage(share(*word)) } else { Value::Tensor(share(*word)) })
        }
    }

    /// Calls a hook of lua/clcore/classes.lua on a value and some numbers, and gives the numbers that it returns.
    pub fn hook(self, hook: Hook, index: c_int, numbers: &[usize]) -> Result<Dims> {
        // SAFETY: the room is checked, the call is protected, and the stack is put back as it was.
        unsafe {
            ensure!(ffi::lua_checkstack(self.0, numbers.len() as c_int + 2) != 0, "the Lua stack is full");
            let top = ffi::lua_gettop(self.0);
            ffi::lua_rawgeti_(self.0, CONTEXT, hook as c_int);
            ffi::lua_pushvalue(self.0, index);
            numbers.iter().for_each(|&number| ffi::lua_pushnumber(self.0, number as f64));
            let outcome = match ffi::lua_pcall(self.0, numbers.len() as c_int + 1, ffi::LUA_MULTRET, 0) {
                0 => Ok((top + 1..=ffi::lua_gettop(self.0)).map(|at| ffi::lua_tonumber(self.0, at) as usize).collect()),
                _ => Err(invalid!("{}", self.text(-1))),
            };
            ffi::lua_settop(self.0, top);
            outcome
        }
    }

    /// Borrows the memory of a CPU tensor or storage of Torch7.
    fn foreign(self, index: c_int) -> Result<Value> {
        let description = self.hook(Hook::Describe, index, &[])?;
        let &[dtype, address, len, ref geometry @ ..] = &description[..] else { return Ok(Value::Other("userdata")) };
        // The number after the last type is for a Long of 4 bytes.
        let (named, dtype) = DType::ALL.get(dtype).map_or((DType::Long, DType::Int), |&dtype| (dtype, dtype));
        let (class, start) = (Class::Host(named), NonNull::new(address as *mut u8));
        // SAFETY: the hook gave the address and length of a storage that the argument keeps alive. Nothing keeps a host
        // block past the call unless it is of the function's own class, and Torch7's classes have no such functions.
        let memory = start.map_or(Memory::None, |start| Memory::Host(unsafe { HostMemory::borrowed(start) }));
        let storage = Storage::of_class(class, Block::new(dtype, Place::Host, start.map_or(0, |_| len), memory));
        let [offset, dims @ ..] = geometry else { return Ok(Value::Storage(storage)) };
        let (sizes, strides) = dims.split_at(dims.len() / 2);
        Ok(Value::Foreign(Tensor::new(class, Some(storage), Layout::new(sizes, strides, *offset)?)))
    }
}

/// # Safety
/// The pointer comes from `Arc::<T>::into_raw`, and that reference is still held.
pub unsafe fn share<T>(pointer: *const c_void) -> Arc<T> {
    // SAFETY: by this function's contract.
    unsafe {
        Arc::increment_strong_count(pointer.cast::<T>());
        Arc::from_raw(pointer.cast())
    }
}
