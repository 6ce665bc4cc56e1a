//! The bridge between Lua's stack and Rust functions; the only code that touches the raw Lua API.
//!
//! It goes below mlua's safe layer for two reasons. Torch identifies an object by its class metatable and the one word
//! of its userdata, and mlua lets us choose neither. And errors must reach Lua as strings, which mlua's never are.

mod call;
mod entry;
mod form;
mod guards;
mod heap;
mod mixing;
mod push;
mod read;
mod registry;
mod value;
mod watch;

pub use call::Call;
pub use form::CONVERTS_ITSELF;
pub use guards::take_found_tensors;
pub use mixing::common_class;
use mlua::{Function, Lua, Table};
pub use registry::{Advice, Registry, Scope};
pub use value::{Reply, Value};

use crate::runtime;
use crate::tensor::{Class, DType};

/// Keys in the table that every function of one Lua state has as an upvalue. Besides the hooks, it maps each class
/// metatable to its [`Tag`], and back.
#[derive(Clone, Copy)]
enum Hook {
    Describe = 33,
    Resize,
    LongStorage,
    Position,
    /// No function, but true once the CUDA alias has asked for cutorch's types of indices and masks.
    CutorchTypes,
}

/// A number from 1 to 32 for a class of tensors or of storages.
#[derive(Clone, Copy)]
struct Tag {
    class: Class,
    is_storage: bool,
}

impl Tag {
    fn number(self) -> i32 {
        1 + 4 * self.class.dtype() as i32 + 2 * i32::from(self.class.is_on_device()) + i32::from(self.is_storage)
    }

    fn from_number(number: usize) -> Option<Self> {
        let index = number.checked_sub(1)?;
        let dtype = *DType::ALL.get(index / 4)?;
        Some(Self {
            class: if index & 2 == 0 { Class::Host(dtype) } else { Class::Cl(dtype) },
            is_storage: index & 1 == 1,
        })
    }
}

pub fn exports(lua: &Lua, registry: &'static Registry) -> mlua::Result<Table> {
    runtime::set_collector(runtime::Collector { collect: entry::collect_garbage, heap_bytes: entry::heap_bytes });
    let (exports, context) = (lua.create_table()?, lua.create_table()?);
    for (name, scope) in
        [("cltorch", Scope::Module), ("internal", Scope::Internal), ("keyed", Scope::Keyed), ("THNN", Scope::Thnn)]
    {
        exports.set(name, entry::functions(lua, &context, registry, scope, None)?)?;
    }
    exports.set("guardsHold", entry::raw_function(lua, &context, guards::guards_hold, None)?)?;
    exports.set("pointer", entry::raw_function(lua, &context, entry::pointer, None)?)?;

    // For `help`: by scope and then by name, the argument lists that each function takes.
    let signatures = move |lua: &Lua, ()| {
        let of_scope = |scope| {
            let rows =
                registry.functions(scope).map(|function| (&*function.name, Vec::from_iter(function.signatures(""))));
            lua.create_table_from(rows)
        };
        let scopes = [Scope::Method, Scope::Function, Scope::Storage, Scope::Module, Scope::Keyed];
        scopes.into_iter().map(of_scope).collect::<mlua::Result<mlua::Variadic<_>>>()
    };
    exports.set("signatures", lua.create_function(signatures)?)?;

    let hooks = context.clone();
    let connect = move |_: &Lua, functions: mlua::Variadic<Function>| {
        let keys = [Hook::Describe, Hook::Resize, Hook::LongStorage, Hook::Position];
        keys.into_iter().zip(functions).try_for_each(|(hook, function)| hooks.raw_set(hook as i32, function))
    };
    exports.set("connect", lua.create_function(connect)?)?;
    let settings = context.clone();
    let use_cutorch_types = move |_: &Lua, ()| {
        runtime::update_repeated_elements_once();
        settings.raw_set(Hook::CutorchTypes as i32, true)
    };
    exports.set("useCutorchTypes", lua.create_function(use_cutorch_types)?)?;
    exports.set("release", entry::raw_function(lua, &context, entry::release, None)?)?;

    // Takes the metatables of a tensor and a storage class, and gives its methods, functions and storage methods.
    let bind = move |lua: &Lua, (name, tensor, storage): (String, Table, Table)| {
        let class =
            Class::all().find(|class| class.name() == name).ok_or_else(|| mlua::Error::runtime("no such class"))?;
        for (metatable, is_storage) in [(tensor, false), (storage, true)] {
            let number = Tag { class, is_storage }.number();
            context.raw_set(&metatable, number)?;
            context.raw_set(number, metatable)?;
        }
        let functions = |scope| entry::functions(lua, &context, registry, scope, Some(class));
        Ok((functions(Scope::Method)?, functions(Scope::Function)?, functions(Scope::Storage)?))
    };
    exports.set("bind", lua.create_function(bind)?)?;
    Ok(exports)
}
