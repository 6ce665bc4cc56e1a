//! Contiguous host tensors of either host, reached through Torch's public API.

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
    if element == 'Long' and tensor:elementSize() == 4 then element = 'Int' end -- in Torch7 on Windows
    return element, sizes, tensor:elementSize(), address";

// Not through the constructor, in which a LongTensor would take the sizes for its elements.
const ALLOCATE: &str = "
    local element, sizes = ...
    local tensor = torch[element .. 'Tensor']()
    return #sizes > 0 and tensor:resize(torch.LongStorage(sizes)) or tensor";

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

/// Compiles a chunk once for each Lua state.
fn chunk(lua: &Lua, source: &'static str) -> mlua::Result<Function> {
    if let Some(function) = lua.named_registry_value(source)? {
        return Ok(function);
    }
    let function = lua.load(source).set_name("=cltorch_companions").into_function()?;
    lua.set_named_registry_value(source, &function)?;
    Ok(function)
}

impl Tensor {
    /// The elements have no particular values.
    pub fn new(lua: &Lua, element: &str, sizes: &[usize]) -> Result<Self> {
        chunk(lua, ALLOCATE).and_then(|allocate| allocate.call((element, sizes))).map_err(lua_error)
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
            chunk(lua, DESCRIBE)?.call(&object)?;
        let bytes = if address == 0 { 0 } else { element_bytes * sizes.iter().product::<usize>() };
        Ok(Self { object, element, sizes, bytes, address })
    }
}

impl IntoLua for Tensor {
    fn into_lua(self, _: &Lua) -> mlua::Result<Value> {
        Ok(self.object)
    }
}
