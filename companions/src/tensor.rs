//! Contiguous host tensors, Torch7's or the standalone host's, reached through Torch's public API.

use anyhow::{Result, ensure};
use mlua::{FromLua, Function, IntoLua, Lua, Value};

use crate::binding::lua_error;

const DESCRIBE: &str = "
    local ffi, tensor = require 'ffi', ...
    local element = (torch.typename(tensor) or ''):match '^torch%.(%u%l+)Tensor$'
    if not element or element == 'Cl' or element == 'Cuda' then
       error('expected a host tensor, not ' .. torch.type(tensor), 0)
    end
    if not tensor:isContiguous() then error('expected a contiguous tensor', 0) end
    local address = tensor:nElement() > 0 and tonumber(ffi.cast('uintptr_t', tensor:data())) or 0
    local sizes = {}
    for dim = 1, tensor:dim() do sizes[dim] = tensor:size(dim) end
    return element, sizes, tensor:elementSize(), address";

// Not through the constructor, in which a LongTensor would take the sizes for its elements. Torch7's `resize` takes at
// most four numbers, which are much quicker than a storage.
const ALLOCATE: &str = "
    local ffi, element, sizes = require 'ffi', ...
    local tensor = torch[element .. 'Tensor']()
    if #sizes > 4 then
       tensor:resize(torch.LongStorage(sizes))
    elseif #sizes > 0 then
       tensor:resize(unpack(sizes))
    end
    local address = tensor:nElement() > 0 and tonumber(ffi.cast('uintptr_t', tensor:data())) or 0
    return tensor, tensor:elementSize(), address";

/// Keeps its Lua object alive. Use it within one call: a resize in Lua would move the elements.
pub struct Tensor {
    object: Value,
    /// As in the class's name: `Float` for a `torch.FloatTensor`.
    pub element: String,
    pub sizes: Vec<usize>,
    bytes: usize,
    address: usize,
}

/// A number that a host tensor can hold.
pub trait Element: bytemuck::Pod {
    const NAME: &str;
}

macro_rules! elements {
    ($($name:literal $type:ty),+) => {$(
        impl Element for $type {
            const NAME: &str = $name;
        }
    )+};
}

elements!("Byte" u8, "Char" i8, "Short" i16, "Int" i32, "Long" i64, "Float" f32, "Double" f64);

/// Compiles a chunk once for each Lua state, and keeps it in the registry under `key`.
fn chunk(lua: &Lua, key: &str, source: &'static str) -> mlua::Result<Function> {
    if let Some(function) = lua.named_registry_value(key)? {
        return Ok(function);
    }
    let function = lua.load(source).set_name("=cltorch_companions").into_function()?;
    lua.set_named_registry_value(key, &function)?;
    Ok(function)
}

impl Tensor {
    /// The elements have no particular values.
    pub fn new(lua: &Lua, element: &str, sizes: &[usize]) -> Result<Self> {
        let allocate = chunk(lua, "companions.allocate", ALLOCATE).map_err(lua_error)?;
        let (object, element_bytes, address) = allocate.call((element, sizes)).map_err(lua_error)?;
        Ok(Self::described(object, element, sizes.to_vec(), element_bytes, address))
    }

    fn described(object: Value, element: &str, sizes: Vec<usize>, element_bytes: usize, address: usize) -> Self {
        // In Torch7 on Windows, a LongTensor has 4 bytes.
        let element = if element == "Long" && element_bytes == 4 { "Int" } else { element }.to_owned();
        let bytes = if address == 0 { 0 } else { element_bytes * sizes.iter().product::<usize>() };
        Self { object, element, sizes, bytes, address }
    }

    fn start(&self) -> *mut u8 {
        if self.bytes == 0 { std::ptr::dangling_mut::<u64>().cast() } else { self.address as *mut u8 }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the object keeps a storage alive that has this many bytes from this address.
        unsafe { std::slice::from_raw_parts(self.start(), self.bytes) }
    }

    /// The Lua side must pass a result that shares no elements with another argument.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and no other argument reaches these bytes.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.bytes) }
    }

    pub fn values<T: Element>(&self) -> Result<&[T]> {
        self.check_element::<T>()?;
        Ok(bytemuck::cast_slice(self.bytes()))
    }

    pub fn values_mut<T: Element>(&mut self) -> Result<&mut [T]> {
        self.check_element::<T>()?;
        Ok(bytemuck::cast_slice_mut(self.bytes_mut()))
    }

    fn check_element<T: Element>(&self) -> Result<()> {
        ensure!(self.element == T::NAME, "expected a {}Tensor, not a {}Tensor", T::NAME, self.element);
        Ok(())
    }
}

impl FromLua for Tensor {
    fn from_lua(object: Value, lua: &Lua) -> mlua::Result<Self> {
        let (element, sizes, element_bytes, address): (String, Vec<usize>, usize, usize) =
            chunk(lua, "companions.describe", DESCRIBE)?.call(&object)?;
        Ok(Self::described(object, &element, sizes, element_bytes, address))
    }
}

impl IntoLua for Tensor {
    fn into_lua(self, _: &Lua) -> mlua::Result<Value> {
        Ok(self.object)
    }
}
