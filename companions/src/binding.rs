//! Makes Lua functions whose errors are strings, as Torch programs expect. mlua's own errors are userdata.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::anyhow;
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue};

const RAISE_FAILURES: &str = "
    local attempt = ...
    local function finish(succeeded, ...) if succeeded then return ... end error((...), 0) end
    return function(...) return finish(attempt(...)) end";

/// An error of `body`, with its context, or a panic is raised in Lua as a string.
pub fn function<Arguments: FromLuaMulti, Results: IntoLuaMulti>(
    lua: &Lua,
    body: impl Fn(&Lua, Arguments) -> anyhow::Result<Results> + 'static,
) -> mlua::Result<Function> {
    let attempt = lua.create_function(move |lua, arguments: MultiValue| {
        let run = || {
            let arguments = Arguments::from_lua_multi(arguments, lua).map_err(lua_error)?;
            (true, body(lua, arguments)?).into_lua_multi(lua).map_err(lua_error)
        };
        catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err(anyhow!("internal error; please report it")))
            .or_else(|error| (false, format!("{error:#}")).into_lua_multi(lua))
    })?;
    lua.load(RAISE_FAILURES).set_name("=cltorch_companions").call(attempt)
}

/// The message of a Lua error, without its traceback.
pub fn lua_error(error: mlua::Error) -> anyhow::Error {
    let text = if let mlua::Error::RuntimeError(text) = error { text } else { error.to_string() };
    anyhow!("{}", text.split("\nstack traceback:").next().unwrap_or_default())
}
