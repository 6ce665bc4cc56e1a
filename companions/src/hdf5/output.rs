//! A file that is open for writing: its lock, and the room on the disk that a write needs.
//!
//! The library does not recover from a full disk: it records space that the file does not have, after which nothing
//! opens the file. So room is taken before each write, when a failure has changed nothing yet.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Result, bail};
use hdf5_sys::h5f::{H5F_scope_t, H5Fflush, H5Fget_filesize};

use super::library::{Id, call};

/// For the headers, names and index nodes that a write adds.
const METADATA_BYTES: u64 = 32 << 10;

/// Our own descriptor of the file. It holds the lock, and unlike the library's it does not pass to child processes.
pub struct Output(File);

impl Output {
    pub fn lock(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        // With this variable set, the library locks files or leaves them unlocked, whatever we ask of it.
        if std::env::var_os("HDF5_USE_FILE_LOCKING").is_none() && !try_lock(&file) {
            bail!("another program has it open");
        }
        Ok(Self(file))
    }

    /// Makes sure that the file can grow by `bytes`.
    pub fn reserve(&self, file: &Id, bytes: u64) -> Result<()> {
        Ok(allocate(&self.0, length_in_use(file)?, bytes + METADATA_BYTES)?)
    }

    /// Hands all that was written to the system, and gives back the room that was not needed.
    pub fn commit(&self, file: &Id) -> Result<()> {
        call!(H5Fflush(file.0, H5F_scope_t::H5F_SCOPE_LOCAL))?;
        Ok(self.0.set_len(length_in_use(file)?)?)
    }
}

fn length_in_use(file: &Id) -> Result<u64> {
    let mut length = 0;
    call!(H5Fget_filesize(file.0, &mut length))?;
    Ok(length)
}

/// Takes the lock that the library takes in other programs. A file system without locks counts as a success.
#[cfg(unix)]
fn try_lock(file: &File) -> bool {
    // SAFETY: the descriptor is open.
    let status = unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(file), libc::LOCK_EX | libc::LOCK_NB) };
    status == 0 || io::Error::last_os_error().kind() != io::ErrorKind::WouldBlock
}

/// On Windows a lock shuts out the library's own descriptor too. So this one covers a byte that no file reaches.
#[cfg(windows)]
fn try_lock(file: &File) -> bool {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::LockFile;

    // SAFETY: the handle is open.
    let is_locked = unsafe { LockFile(file.as_raw_handle(), 0, 1 << 30, 1, 0) } != 0;
    is_locked || io::Error::last_os_error().raw_os_error() != Some(ERROR_LOCK_VIOLATION as i32)
}

#[cfg(target_os = "linux")]
fn allocate(file: &File, start: u64, bytes: u64) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    match unsafe { libc::posix_fallocate(std::os::fd::AsRawFd::as_raw_fd(file), start as _, bytes as _) } {
        0 | libc::EOPNOTSUPP | libc::EINVAL => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

#[cfg(not(target_os = "linux"))]
fn allocate(file: &File, start: u64, bytes: u64) -> io::Result<()> {
    file.set_len(file.metadata()?.len().max(start + bytes))
}
