//! Keeps this library loaded. A Lua state unloads its modules when it closes, but their threads and objects are shared
//! with other states.

use std::ffi::c_void;

/// Any address within the library names it.
static LANDMARK: u8 = 0;

pub fn pin_library() -> mlua::Result<()> {
    if pin((&raw const LANDMARK).cast()) { Ok(()) } else { Err(mlua::Error::runtime("cannot keep the library loaded")) }
}

#[cfg(unix)]
fn pin(address: *const c_void) -> bool {
    // SAFETY: zero is a valid `Dl_info`, and its name is used only once `dladdr` has set it. Opening a library that is
    // loaded runs nothing.
    unsafe {
        let mut library: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address, &mut library) != 0
            && !libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE).is_null()
    }
}

#[cfg(windows)]
fn pin(address: *const c_void) -> bool {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is an address, which is not read, and the handle has a place to go.
    unsafe { GetModuleHandleExW(flags, address.cast(), &mut std::ptr::null_mut()) != 0 }
}
