//! Host storages over the bytes of a file.

use std::fs::File;
use std::io;
use std::sync::Arc;

use memmap2::MmapOptions;

use crate::error::{Result, invalid};
use crate::tensor::{Block, DType, HostMemory, Layout, Memory, Place, Storage, View};

/// With `is_shared`, writes reach the file, which is created or lengthened to hold `len` elements. Otherwise they stay
/// in memory. A `len` of 0 stands for the whole file.
pub fn mapped_storage(dtype: DType, name: &str, is_shared: bool, len: usize) -> Result<Arc<Storage>> {
    let map = || -> io::Result<(usize, Memory)> {
        let file =
            File::options().read(true).write(is_shared).create(is_shared && len > 0).truncate(false).open(name)?;
        let available = file.metadata()?.len() as usize / dtype.bytes();
        let (len, bytes) =
            if len == 0 { (available, available * dtype.bytes()) } else { (len, len.saturating_mul(dtype.bytes())) };
        if len > available && !is_shared {
            return Err(io::Error::other(format!("it holds {available} elements, not {len}")));
        }
        if len > available {
            file.set_len(bytes as u64)?;
        }
        if len == 0 {
            return Ok((0, Memory::None));
        }
        let mut options = MmapOptions::new();
        options.len(bytes);
        // SAFETY: the memory is reached only through raw pointers, so others may change it. As in Torch, nobody may
        // shorten the file while it is mapped.
        let mapping = unsafe { if is_shared { options.map_mut(&file) } else { options.map_copy(&file) } }?;
        Ok((len, Memory::Host(HostMemory::mapped(mapping))))
    };
    let (len, memory) = map().map_err(|error| invalid!("cannot map <{name}>: {error}"))?;
    Ok(Storage::over(&View::new(Block::new(dtype, Place::Host, len, memory), Layout::dense(&[len], 0)?)?))
}
