//! Makes a Windows console show what Torch programs print: UTF-8, and escape sequences for colours.

use std::sync::atomic::{AtomicU32, Ordering};
use windows_sys::Win32::Globalization::CP_UTF8;
use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, GetConsoleOutputCP, GetStdHandle, STD_OUTPUT_HANDLE,
    SetConsoleMode, SetConsoleOutputCP,
};

/// The console outlives th, so it gets its code page back.
static EARLIER_CODE_PAGE: AtomicU32 = AtomicU32::new(0);

extern "C" fn restore_code_page() {
    // SAFETY: the call takes a plain number, and fails harmlessly without a console.
    unsafe { SetConsoleOutputCP(EARLIER_CODE_PAGE.load(Ordering::Relaxed)) };
}

pub fn prepare() {
    // SAFETY: `mode` has room for the result, and each call fails harmlessly without a console.
    unsafe {
        EARLIER_CODE_PAGE.store(GetConsoleOutputCP(), Ordering::Relaxed);
        SetConsoleOutputCP(CP_UTF8);
        // Lua's `os.exit` never returns to `main`.
        libc::atexit(restore_code_page);

        let (output, mut mode) = (GetStdHandle(STD_OUTPUT_HANDLE), 0);
        if GetConsoleMode(output, &mut mode) != 0 {
            SetConsoleMode(output, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        }
    }
}
