//! A thread that runs a chunk in a new Lua state.

use std::ffi::CStr;
use std::sync::Mutex;
use std::thread::{Builder, JoinHandle};

use anyhow::{Context, Result};
use mlua::ffi;

use crate::locked;

/// That of a main thread, since a driver's compiler may run on it.
const STACK_BYTES: usize = 8 << 20;

pub struct Thread(Mutex<Option<JoinHandle<()>>>);

impl Thread {
    pub fn start(code: Vec<u8>) -> Result<Self> {
        let body = move || {
            if let Err(message) = run(&code) {
                eprintln!("threads: a thread ended with an error: {message}");
            }
        };
        let handle = Builder::new().stack_size(STACK_BYTES).spawn(body).context("cannot start a thread")?;
        Ok(Self(Mutex::new(Some(handle))))
    }

    pub fn join(&self) {
        if let Some(handle) = locked(&self.0).take() {
            // The thread has reported its own error.
            let _ = handle.join();
        }
    }
}

fn run(code: &[u8]) -> Result<(), String> {
    // SAFETY: the state is checked for null, and only this thread uses it. The chunk runs under `lua_pcall`, and its
    // message is copied before the state closes.
    unsafe {
        let state = ffi::luaL_newstate();
        if state.is_null() {
            return Err("there is no memory for a Lua state".into());
        }
        ffi::luaL_openlibs(state);
        let failed = ffi::luaL_loadbuffer(state, code.as_ptr().cast(), code.len(), c"=thread".as_ptr()) != 0
            || ffi::lua_pcall(state, 0, 0, 0) != 0;
        let outcome = if failed {
            let message = ffi::lua_tostring(state, -1);
            let message = if message.is_null() { c"(not a string)" } else { CStr::from_ptr(message) };
            Err(message.to_string_lossy().into_owned())
        } else {
            Ok(())
        };
        ffi::lua_close(state);
        outcome
    }
}
