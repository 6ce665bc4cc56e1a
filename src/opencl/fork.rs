//! A child of `fork` has none of the driver's threads, and any lock may have been held as it was made. So it must keep
//! away from the driver that its parent has loaded.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Kind, Result};

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Call it before a driver is loaded.
pub(super) fn watch_for_fork() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            IS_FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, and this library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

#[inline]
pub fn is_forked() -> bool {
    IS_FORKED.load(Ordering::Relaxed)
}

#[inline]
pub fn check_not_forked() -> Result<()> {
    if !is_forked() {
        return Ok(());
    }
    let message = "OpenCL cannot be used in a child of fork() once the parent has used it: \
                   fork before the first use of a device, or start a new process";
    Err(Error::new(Kind::Driver, message))
}
