//! The files that hold what has been measured on a device.
//!
//! `cltorch.tune()` keeps the fastest tiles in one: a tile's name and its rate on each line. Benchmarking appends to the
//! other: a shape's key and the name of its quickest method on each line.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::codegen::Profile;
use crate::codegen::gemm::{Preset, tuning_key, use_measured};
use crate::codegen::method::{Method, add_winners};
use crate::environment::cache_directory;
use crate::error::{Result, invalid};

/// Puts the device's file to use, if it has one. A line that names no candidate is passed over, so a damaged file, or
/// one from another version, cannot make a kernel that has not been tested.
pub(in crate::runtime) fn load(profile: &Profile) {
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

/// Puts the device's methods to use. Here too, a line that names no candidate is passed over. Of several lines for one
/// shape, the first holds.
pub(in crate::runtime) fn load_methods(profile: &Profile) {
    let bytes = methods_path(profile).and_then(|path| fs::read(path).ok()).unwrap_or_default();
    let by_name: FxHashMap<_, _> = Method::all(profile).map(|method| (method.to_string(), method)).collect();
    let parse = |line: &str| {
        let (key, name) = line.trim().split_once(' ')?;
        Some((u64::from_str_radix(key, 16).ok()?, *by_name.get(name)?))
    };
    add_winners(profile, String::from_utf8_lossy(&bytes).lines().filter_map(parse));
}

/// Puts a method to use, and keeps it for later runs if there is a cache that can be written.
pub(in crate::runtime) fn save_method(profile: &Profile, key: u64, method: Method) {
    let append = |path: PathBuf| {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        // One write, so that lines from several processes do not mix.
        fs::File::options()
            .create(true)
            .append(true)
            .open(&path)?
            .write_all(format!("{key:016x} {method}\n").as_bytes())
    };
    if let Some(Err(error)) = methods_path(profile).map(append) {
        log::warn!("the method {method} is not kept: {error}");
    }
    // If another process was first, its choice holds here too.
    load_methods(profile);
    add_winners(profile, [(key, method)]);
}

/// Each release has its own, since its kernels may have changed.
fn methods_path(profile: &Profile) -> Option<PathBuf> {
    Some(path(profile)?.with_extension(format!("{}.{}.methods", profile.family.name(), env!("CARGO_PKG_VERSION"))))
}

fn path(profile: &Profile) -> Option<PathBuf> {
    let key = xxh3_64(format!("{:?}", tuning_key(profile)).as_bytes());
    Some(cache_directory()?.join(format!("{key:016x}.tuning")))
}
