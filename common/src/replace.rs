//! Replacing a file so that a failure or a crash leaves either the old one or the new one, whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Linux's limit on a chain of links.
const MAX_LINKS: usize = 40;

/// Where the links from `path` end, whether or not a file is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        if !target.is_symlink() {
            return Ok(target);
        }
        target = target.parent().unwrap_or(&target).join(fs::read_link(&target)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Has `write` fill a draft beside `path`, and moves the draft into place once it is on the disk.
pub fn replace_file(path: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    match &existing {
        // A device or a pipe has no contents to protect, and must not be replaced.
        Some(metadata) if !metadata.is_file() => return write(path),
        // Renaming would get around a file's write protection.
        Some(_) => drop(File::options().write(true).open(path)?),
        None => {}
    }
    // Renaming would replace a link rather than its target.
    let target = follow_links(path)?;
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().prefix(".save-").make_in(folder, |name| File::create_new(name))?;
    if let Some(metadata) = existing {
        // Some file systems have no permissions to set.
        let _ = draft.as_file().set_permissions(metadata.permissions());
    }
    // The draft is closed meanwhile, since `write` may replace it, which Windows refuses for an open file.
    let draft = draft.into_temp_path();
    write(&draft)?;
    File::options().write(true).open(&draft)?.sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
