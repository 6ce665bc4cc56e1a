//! Keeps built programs on disk. Nothing here can fail: a file that cannot be read or written only costs a build.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 4096;
const EXTENSION: &str = "clbin";

/// The place of one binary. The file holds a checksum, then the driver's bytes.
pub struct Entry {
    directory: PathBuf,
    key: u128,
}

impl Entry {
    /// `identity` is everything that the binary depends on.
    pub fn new(directory: PathBuf, identity: &[&str]) -> Self {
        let mut hash = Xxh3::new();
        for part in identity {
            hash.update(&part.len().to_le_bytes());
            hash.update(part.as_bytes());
        }
        Self { directory, key: hash.digest128() }
    }

    fn path(&self) -> PathBuf {
        self.directory.join(format!("{:032x}.{EXTENSION}", self.key))
    }

    /// Seeded with the key, so that a sound file under another's name fails too.
    fn checksum(&self, binary: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(binary, self.key as u64).to_le_bytes()
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let path = self.path();
        let contents = fs::read(&path).ok()?;
        let Some((_, binary)) = contents.split_first_chunk().filter(|(sum, binary)| **sum == self.checksum(binary))
        else {
            log::debug!("{} is damaged", path.display());
            return None;
        };
        // The date decides what is evicted first; a read-only cache does without.
        let _ = fs::File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(binary.to_vec())
    }

    /// `binary` is called only if there is somewhere to put it, since some drivers compile again to make one.
    pub fn store(&self, binary: impl FnOnce() -> Option<Vec<u8>>) {
        if let Err(error) = self.write(binary).and_then(|()| self.evict(MOST_BYTES, MOST_FILES)) {
            log::debug!("cannot keep a program in {}: {error}", self.directory.display());
        }
    }

    fn write(&self, binary: impl FnOnce() -> Option<Vec<u8>>) -> io::Result<()> {
        fs::create_dir_all(&self.directory)?;
        // With this suffix, the remains of a killed process are evicted like any other file.
        let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.directory)?;
        let binary = binary().ok_or_else(|| io::Error::other("the driver gives no binary"))?;
        file.write_all(&self.checksum(&binary))?;
        file.write_all(&binary)?;
        file.persist(self.path())?;
        Ok(())
    }

    fn evict(&self, most_bytes: u64, most_files: usize) -> io::Result<()> {
        let paths = fs::read_dir(&self.directory)?.flatten().map(|entry| entry.path());
        let mut files: Vec<_> = (paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)))
            .filter_map(|path| fs::metadata(&path).and_then(|about| Ok((about.modified()?, about.len(), path))).ok())
            .collect();
        files.sort_unstable();
        let mut kept = 0;
        for (newer, (_, size, path)) in files.iter().rev().enumerate() {
            kept += size;
            if kept > most_bytes || newer >= most_files {
                // Another process may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn evicts_what_was_used_longest_ago_and_nothing_foreign() {
        let directory = tempfile::tempdir().unwrap();
        let foreign = directory.path().join("notes.txt");
        fs::write(&foreign, [0; 1000]).unwrap();
        let entries = ["a", "b", "c", "d"].map(|source| Entry::new(directory.path().into(), &[source]));
        for (age, entry) in (1..).zip(&entries) {
            entry.store(|| Some(vec![7; 92]));
            let file = fs::File::options().write(true).open(entry.path()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age * 100)).unwrap();
        }
        assert_eq!(entries[3].load(), Some(vec![7; 92]));

        let kept = || entries.each_ref().map(|entry| entry.path().exists());
        entries[0].evict(300, 10).unwrap();
        assert_eq!(kept(), [true, true, false, true]);
        entries[0].evict(300, 1).unwrap();
        assert_eq!(kept(), [false, false, false, true]);
        assert!(foreign.exists());
    }
}
