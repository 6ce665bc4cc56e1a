//! Replacing a file so that a failure or a crash leaves either the old one or the new one, whole.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Has `write` fill a draft beside `path`, and moves the draft into place once it is on the disk.
pub fn replace_file(path: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        // A device or a pipe has no contents to protect, and must not be replaced.
        Some(metadata) if !metadata.is_file() => return write(path),
        Some(_) => {
            // Renaming would get around a file's write protection, and would replace a link rather than its target.
            File::options().write(true).open(path)?;
            if path.is_symlink() { fs::canonicalize(path)? } else { std::path::absolute(path)? }
        }
        None => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().prefix(".save-").make_in(folder, |name| File::create_new(name))?;
    if let Some(metadata) = existing {
        // Some file systems have no permissions to set.
        let _ = draft.as_file().set_permissions(metadata.permissions());
    }
    write(draft.path())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
