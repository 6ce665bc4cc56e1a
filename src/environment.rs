//! What the user's environment says; docs/reference/configuration.md lists the variables.

use std::ffi::OsString;
use std::path::PathBuf;

/// An environment variable; an empty one counts as unset.
pub fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Where cltorch keeps what it can make again.
pub fn cache_directory() -> Option<PathBuf> {
    setting("CLTORCH_CACHE_DIR").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("cltorch")))
}
