//! The Lua module `cltorch_native`. lua/cltorch and lua/clnn turn what it exports into Torch classes.

mod advice;
mod binding;
mod devices;
mod doctor;
mod profiling;
mod recurrent;
mod replay;
mod standalone;
mod tensor;
mod thnn;
mod tuning;

use std::sync::LazyLock;

use mlua::{Lua, Table};

use self::binding::Registry;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new(advice::ADVICE);
    devices::register(&mut registry);
    doctor::register(&mut registry);
    recurrent::register(&mut registry);
    replay::register(&mut registry);
    profiling::register(&mut registry);
    tensor::register(&mut registry);
    thnn::register(&mut registry);
    tuning::register(&mut registry);
    registry
});

#[mlua::lua_module]
fn cltorch_native(lua: &Lua) -> mlua::Result<Table> {
    cltorch_common::pin_library()?;
    let exports = binding::exports(lua, &REGISTRY)?;
    exports.set("standalone", standalone::functions(lua)?)?;
    Ok(exports)
}
