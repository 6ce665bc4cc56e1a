//! The Lua module `cltorch_companions`. The packages in lua/companions are built on what it exports.

pub mod binding;
mod linalg;
pub mod tensor;

use mlua::{Lua, Table};

#[mlua::lua_module]
fn cltorch_companions(lua: &Lua) -> mlua::Result<Table> {
    let exports = lua.create_table()?;
    exports.set("linalg", linalg::exports(lua)?)?;
    Ok(exports)
}
