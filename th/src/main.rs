//! The `th` command: a LuaJIT that runs boot.lua, which finds the standalone host and hands it the command line.

#[cfg(windows)]
mod console;

use std::ffi::{CStr, OsStr, c_int};
use std::process::ExitCode;
use std::sync::atomic::{AtomicPtr, Ordering};

use mlua_sys as lua;

const BOOT: &str = include_str!("boot.lua");

/// The state that Ctrl-C interrupts.
static STATE: AtomicPtr<lua::lua_State> = AtomicPtr::new(std::ptr::null_mut());

unsafe extern "C-unwind" fn raise_interruption(state: *mut lua::lua_State, _: *mut lua::lua_Debug) {
    // SAFETY: Lua calls a hook with a valid state, and this frame owns nothing that the error could leak.
    unsafe {
        lua::lua_sethook(state, None, 0, 0);
        lua::luaL_error(state, c"interrupted!".as_ptr());
    }
}

/// The first Ctrl-C becomes a Lua error. A compiled loop runs no hooks, so a second one ends the process.
extern "C" fn interrupt(signal: c_int) {
    let events = lua::LUA_MASKCALL | lua::LUA_MASKRET | lua::LUA_MASKCOUNT;
    // SAFETY: a signal handler may call both functions, and the state outlives the handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        lua::lua_sethook(STATE.load(Ordering::Relaxed), Some(raise_interruption), events, 1);
    }
}

/// Calls boot.lua with the words. Gives its exit status, or its error.
fn boot<'a>(words: impl ExactSizeIterator<Item = &'a OsStr>) -> Result<u8, String> {
    // SAFETY: the state is checked for null, has room for what is pushed, and is closed once the handler is gone.
    unsafe {
        let state = lua::luaL_newstate();
        let count = words.len() as c_int;
        if state.is_null() || lua::lua_checkstack(state, count + 1) == 0 {
            return Err("there is no room for Lua and this many arguments".into());
        }
        lua::luaL_openlibs(state);
        lua::luaL_loadbuffer(state, BOOT.as_ptr().cast(), BOOT.len(), c"=th".as_ptr());
        for word in words.map(OsStr::as_encoded_bytes) {
            lua::lua_pushlstring(state, word.as_ptr().cast(), word.len());
        }

        STATE.store(state, Ordering::Relaxed);
        libc::signal(libc::SIGINT, interrupt as *const () as libc::sighandler_t);
        let failed = lua::lua_pcall(state, count, 1, 0) != 0;
        libc::signal(libc::SIGINT, libc::SIG_DFL);

        let outcome = if failed {
            let message = lua::lua_tostring(state, -1).as_ref().map_or(c"error", |text| CStr::from_ptr(text));
            Err(message.to_string_lossy().into_owned())
        } else {
            Ok(lua::lua_tointeger(state, -1) as u8)
        };
        lua::lua_close(state);
        outcome
    }
}

fn main() -> ExitCode {
    #[cfg(windows)]
    console::prepare();
    #[cfg(unix)]
    // SAFETY: no other thread runs yet. Rust ignores SIGPIPE, and `th script.lua | head` would then never end.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }

    let executable = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    let words: Vec<_> = [executable.into()].into_iter().chain(std::env::args_os().skip(1)).collect();
    match boot(words.iter().map(AsRef::as_ref)) {
        Ok(status) => status.into(),
        Err(message) => {
            eprintln!("th: {message}");
            ExitCode::FAILURE
        }
    }
}
