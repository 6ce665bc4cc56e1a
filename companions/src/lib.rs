//! The Lua module `cltorch_companions`. The packages in lua/companions are built on what it exports.

mod audio;
pub mod binding;
mod caffe;
mod hdf5;
mod image;
mod linalg;
mod model;
mod tds;
pub mod tensor;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

use mlua::{Lua, Table};

#[mlua::lua_module]
fn cltorch_companions(lua: &Lua) -> mlua::Result<Table> {
    cltorch_common::pin_library()?;
    let exports = lua.create_table()?;
    exports.set("linalg", linalg::exports(lua)?)?;
    exports.set("audio", audio::functions(lua)?)?;
    exports.set("caffe", caffe::functions(lua)?)?;
    exports.set("hdf5", hdf5::functions(lua)?)?;
    exports.set("image", image::functions(lua)?)?;
    exports.set("model", model::functions(lua)?)?;
    exports.set("tds", tds::functions(lua)?)?;
    exports.set("threads", threads::functions(lua)?)?;
    Ok(exports)
}

/// No lock here guards data that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
