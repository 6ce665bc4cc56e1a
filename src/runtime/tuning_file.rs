//! The file in which `cltorch.tune()` keeps a device's fastest tiles: a tile's name and its rate on each line.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use crate::codegen::Profile;
use crate::codegen::gemm::{Preset, tuning_key, use_measured};
use crate::environment::cache_directory;
use crate::error::{Result, invalid};

/// Puts the device's file to use, if it has one. A line that names no candidate is passed over, so a damaged file, or
/// one from another version, cannot make a kernel that has not been tested.
pub(super) fn load(profile: &Profile) {
    let Some(bytes) = path(profile).and_then(|path| fs::read(path).ok()) else { return };
    let text = String::from_utf8_lossy(&bytes);
    use_measured(profile, |tile| {
        let name = format!("{tile} ");
        text.lines().find_map(|line| line.strip_prefix(&name)?.trim().parse().ok())
    });
}

/// Puts measured tiles to use, and keeps them for later runs. With none, the device goes back to the built-in tiles.
pub fn save(profile: &Profile, winners: &[Preset]) -> Result<PathBuf> {
    use_measured(profile, |tile| winners.iter().find(|winner| winner.tile == tile).map(|winner| winner.rate));
    let lines = winners.iter().map(|Preset { tile, rate }| format!("{tile} {rate}\n"));
    let text = format!("# {}\n{}", profile.device, lines.collect::<String>());
    let path = path(profile).ok_or_else(|| invalid!("there is no cache directory; set CLTORCH_CACHE_DIR"))?;
    let write = || -> io::Result<()> {
        let directory = path.parent().unwrap_or(&path);
        fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(text.as_bytes())?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().map_err(|error| invalid!("cannot write {}: {error}", path.display()))?;
    Ok(path)
}

fn path(profile: &Profile) -> Option<PathBuf> {
    let key = xxh3_64(format!("{:?}", tuning_key(profile)).as_bytes());
    Some(cache_directory()?.join(format!("{key:016x}.tuning")))
}
