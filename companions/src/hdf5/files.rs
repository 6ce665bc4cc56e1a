//! The files that the process has open, behind the lock that every call of the library needs.
//!
//! All the handles of one file, in any thread, share one `OpenFile`. It is open for reading until something is written,
//! and again after `flush` or `close`. Every write is flushed, so a handle never holds anything that could be lost.

use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ffi::CString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use file_id::{FileId, get_file_id};
use hdf5_sys::h5f::{
    H5F_ACC_RDONLY, H5F_ACC_RDWR, H5F_ACC_TRUNC, H5F_LIBVER_LATEST, H5F_info2_t, H5F_libver_t, H5Fcreate, H5Fget_info2,
    H5Fopen,
};
use hdf5_sys::h5p::{H5P_CLS_FILE_ACCESS, H5P_DEFAULT, H5Pset_file_locking, H5Pset_libver_bounds};

use super::library::{self, Id, call, open};
use super::objects::Object;
use super::output::Output;
use super::reading::Reader;
use crate::locked;

/// So many datasets stay open, with their caches of chunks, since a program looks one up again for each batch.
const MAX_READERS: usize = 32;

static FILES: Mutex<Option<Files>> = Mutex::new(None);
/// The numbers of handles that are to be closed. Lua may collect one while the lock is held.
static DROPPED: Mutex<Vec<u64>> = Mutex::new(Vec::new());

thread_local!(static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) });

/// What a program gets from `hdf5.open`. Lua knows it by a number.
pub struct Handle {
    path: PathBuf,
    id: FileId,
    is_writable: bool,
}

#[derive(Default)]
pub struct Files {
    handles: HashMap<u64, Arc<Handle>>,
    last_number: u64,
    /// A file that has handles and is missing here is opened when it is next used.
    open: HashMap<FileId, OpenFile>,
    /// Files that were written, and may not be on the disk yet.
    unsynced: HashSet<FileId>,
    /// The one that was used last is at the end.
    readers: Vec<(FileId, Vec<u8>, Reader)>,
}

struct OpenFile {
    id: Id,
    /// Set while the file is open for writing.
    output: Option<Output>,
    /// Tells whether another program has changed it since.
    stamp: Option<(u64, SystemTime)>,
}

/// Whether this thread is inside `with_files`, as it is when Lua runs a finalizer in the middle of a call.
pub fn is_busy() -> bool {
    HOLDS_LOCK.get()
}

pub fn with_files<T>(action: impl FnOnce(&mut Files) -> Result<T>) -> Result<T> {
    struct Busy;
    impl Drop for Busy {
        fn drop(&mut self) {
            HOLDS_LOCK.set(false);
        }
    }

    ensure!(!is_busy(), "a finalizer cannot use hdf5 during another of its calls");
    let mut guard = locked(&FILES);
    HOLDS_LOCK.set(true);
    let _busy = Busy;
    if guard.is_none() {
        library::set_up()?;
    }
    let files = guard.get_or_insert_default();
    files.forget_dropped();
    let result = action(files);
    files.forget_dropped();
    result
}

/// Closes a handle now, or as the call that is under way in this thread ends.
pub fn drop_handle(number: u64) -> Result<()> {
    locked(&DROPPED).push(number);
    if is_busy() { Ok(()) } else { with_files(|_| Ok(())) }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// The library takes bytes on Unix, and UTF-8 on Windows.
fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}

fn access() -> Result<Id> {
    let access = Id::new_properties(*H5P_CLS_FILE_ACCESS)?;
    // Readers take no lock, so that one which was never closed hinders no other program. `Output` takes the writers'.
    call!(H5Pset_file_locking(access.0, false as _, true as _))?;
    // HDF5 1.8 reads what we write. In the format before it, each new member rewrites all the names of its group.
    call!(H5Pset_libver_bounds(access.0, H5F_libver_t::H5F_LIBVER_V18, H5F_LIBVER_LATEST))?;
    Ok(access)
}

/// Puts a file with no members in the place of any old one, which its readers go on reading.
pub fn create(path: &Path) -> Result<()> {
    ensure!(path.parent().is_some_and(Path::is_dir), "its folder does not exist");
    ensure!(!path.exists() || path.is_file(), "it is not a plain file");
    let write = |draft: &Path| -> Result<()> {
        // Writing first shows a full disk before the library meets it.
        std::fs::write(draft, [0; 4096])?;
        let (name, access) = (c_path(draft)?, access()?);
        let file = open!(H5Fcreate(name.as_ptr(), H5F_ACC_TRUNC, H5P_DEFAULT, access.0))?;
        Output::lock(draft)?.commit(&file)
    };
    Ok(cltorch_common::replace_file(path, |draft| write(draft).map_err(std::io::Error::other))?)
}

impl Handle {
    fn is_in_place(&self) -> bool {
        get_file_id(&self.path).is_ok_and(|id| id == self.id)
    }

    fn check_in_place(&self) -> Result<()> {
        ensure!(self.is_in_place(), "the file was moved, removed or replaced after it was opened");
        Ok(())
    }
}

impl OpenFile {
    fn new(path: &Path, output: Option<Output>) -> Result<Self> {
        let (stamp, name, access) = (stamp(path), c_path(path)?, access()?);
        let mode = if output.is_some() { H5F_ACC_RDWR } else { H5F_ACC_RDONLY };
        Ok(Self { id: open!(H5Fopen(name.as_ptr(), mode, access.0))?, output, stamp })
    }

    /// In the format of HDF5 1.10 and later, a file records that it is open for writing. If the process ended then,
    /// nothing would open the file again.
    fn records_its_writer(&self) -> Result<bool> {
        let mut info = H5F_info2_t::default();
        call!(H5Fget_info2(self.id.0, &mut info))?;
        Ok(info.super_.version >= 3)
    }
}

impl Files {
    /// Gives a new handle's number. The path must be absolute, as the program may change its folder.
    pub fn open(&mut self, path: PathBuf, is_writable: bool) -> Result<u64> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a plain file");
        ensure!(metadata.len() > 0, "the file is empty");
        let handle = Handle { id: get_file_id(&path)?, path, is_writable };
        // They may hold old contents of the files that this one links to.
        self.readers.clear();
        self.for_reading(&handle)?;
        self.last_number += 1;
        self.handles.insert(self.last_number, Arc::new(handle));
        Ok(self.last_number)
    }

    pub fn handle(&self, number: u64) -> Result<Arc<Handle>> {
        self.handles.get(&number).cloned().context("the file is closed")
    }

    pub fn count(&self) -> usize {
        self.open.len()
    }

    fn forget_dropped(&mut self) {
        let dropped = std::mem::take(&mut *locked(&DROPPED));
        for number in dropped {
            let Some(handle) = self.handles.remove(&number) else { continue };
            let is_last = self.handles.values().all(|other| other.id != handle.id);
            if is_last || handle.is_writable && self.is_writing(handle.id) {
                self.close(handle.id);
            }
        }
    }

    fn is_writing(&self, id: FileId) -> bool {
        self.open.get(&id).is_some_and(|file| file.output.is_some())
    }

    fn close(&mut self, id: FileId) {
        // A dataset of any file may keep this one open, through a link.
        self.readers.clear();
        self.open.remove(&id);
    }

    pub fn for_reading(&mut self, handle: &Handle) -> Result<&Id> {
        let is_stale = |file: &OpenFile| file.output.is_none() && file.stamp != stamp(&handle.path);
        if self.open.get(&handle.id).is_some_and(is_stale) && handle.is_in_place() {
            self.close(handle.id);
        }
        if let Entry::Vacant(place) = self.open.entry(handle.id) {
            handle.check_in_place()?;
            place.insert(OpenFile::new(&handle.path, None)?);
        }
        Ok(&self.open[&handle.id].id)
    }

    /// The dataset of this name, or else the other object that has it.
    pub fn find(&mut self, handle: &Handle, name: &[u8]) -> Result<Result<&Reader, Object>> {
        self.for_reading(handle)?;
        if let Some(position) = self.readers.iter().rposition(|(id, known, _)| *id == handle.id && known == name) {
            self.readers[position..].rotate_left(1);
        } else {
            let object = Object::find(&self.open[&handle.id].id, name)?;
            if !object.is_dataset() {
                return Ok(Err(object));
            }
            let reader = Reader::new(object.id)?;
            if reader.dataset.is_indirect && self.is_writing(handle.id) {
                // The library would open a virtual dataset's sources for writing too, and skip those that refuse.
                drop(reader);
                self.close(handle.id);
                return self.find(handle, name);
            }
            if self.readers.len() == MAX_READERS {
                self.readers.remove(0);
            }
            self.readers.push((handle.id, name.to_vec(), reader));
        }
        Ok(Ok(&self.readers[self.readers.len() - 1].2))
    }

    /// Runs `change` on the file, and flushes it. A change that fails must undo what it has done.
    pub fn change(&mut self, handle: &Handle, change: impl FnOnce(&Id, &Output) -> Result<()>) -> Result<()> {
        ensure!(handle.is_writable, "the file is open only for reading");
        handle.check_in_place()?;
        if !self.is_writing(handle.id) {
            let output = Output::lock(&handle.path)?;
            self.close(handle.id);
            self.open.insert(handle.id, OpenFile::new(&handle.path, Some(output))?);
        }
        self.unsynced.insert(handle.id);
        self.readers.retain(|(id, ..)| *id != handle.id);

        let file = &self.open[&handle.id];
        let output = file.output.as_ref().context("the file is not open for writing")?;
        let changed = change(&file.id, output);
        let committed = output.commit(&file.id);
        if committed.is_err() || file.records_its_writer()? {
            self.close(handle.id);
        }
        changed.and(committed)
    }

    /// Waits until the file is on the disk, and lets other programs open it.
    pub fn flush(&mut self, handle: &Handle) -> Result<()> {
        if handle.is_writable && self.is_writing(handle.id) {
            self.close(handle.id);
        }
        if handle.is_writable && self.unsynced.remove(&handle.id) && handle.is_in_place() {
            File::options().write(true).open(&handle.path)?.sync_data()?;
        }
        Ok(())
    }
}
