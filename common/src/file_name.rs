//! The name of a file as Lua's `io.open` reads it: bytes on Unix, and on Windows text in the system's code page.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use mlua::{BString, FromLua, IntoLua, Lua, Value};

pub struct FileName(pub PathBuf);

impl Deref for FileName {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl FromLua for FileName {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        Ok(Self(system::decode(&BString::from_lua(value, lua)?).into()))
    }
}

impl IntoLua for FileName {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        // The code page may have no letters for the name of the current folder.
        let relative = std::env::current_dir().ok().and_then(|folder| self.strip_prefix(folder).ok());
        lua.create_string(system::encode(relative.unwrap_or(&self).as_os_str())).map(Value::String)
    }
}

#[cfg(unix)]
mod system {
    use std::ffi::{OsStr, OsString};
    use std::os::unix::ffi::OsStrExt;

    pub fn decode(bytes: &[u8]) -> OsString {
        OsStr::from_bytes(bytes).into()
    }

    pub fn encode(name: &OsStr) -> Vec<u8> {
        name.as_bytes().into()
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::{OsStr, OsString};
    use std::os::windows::ffi::{OsStrExt, OsStringExt};
    use std::ptr::{null, null_mut};

    use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar, WideCharToMultiByte};

    /// Longer than any path that Windows takes.
    const MAX_LENGTH: usize = 1 << 17;

    pub fn decode(bytes: &[u8]) -> OsString {
        let length = bytes.len().min(MAX_LENGTH);
        let mut wide = vec![0; length];
        // SAFETY: both buffers have at least this length.
        let count =
            unsafe { MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), length as i32, wide.as_mut_ptr(), length as i32) };
        OsString::from_wide(&wide[..count as usize])
    }

    pub fn encode(name: &OsStr) -> Vec<u8> {
        let wide: Vec<u16> = name.encode_wide().take(MAX_LENGTH).collect();
        let mut bytes = vec![0; 4 * wide.len()];
        let (length, room) = (wide.len() as i32, bytes.len() as i32);
        // SAFETY: each buffer comes with its own length, and the last two arguments are optional.
        let count = unsafe {
            WideCharToMultiByte(CP_ACP, 0, wide.as_ptr(), length, bytes.as_mut_ptr(), room, null(), null_mut())
        };
        bytes.truncate(count as usize);
        bytes
    }
}
