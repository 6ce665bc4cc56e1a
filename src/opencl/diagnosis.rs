//! The OpenCL part of the doctor's report: what was tried, and what was found.

use super::catalog::{default_device, devices, search};
use super::search::Search;
use super::{DeviceInfo, DeviceKind, advice};
use crate::environment::cache_directory;
use bytesize::ByteSize;

/// Parts of the report. The lines about a fault start with "!".
pub struct Diagnosis {
    pub search: String,
    /// One for each device, hidden or not.
    pub devices: Vec<String>,
    pub cache: String,
    /// What the user should do.
    pub remedies: Vec<String>,
}

pub fn diagnose() -> Diagnosis {
    let search = search();
    let mut remedies = Vec::new();
    if search.devices.is_empty() {
        remedies.push(advice::remedy_for_absence(search));
    } else if !search.devices.iter().any(|device| device.kind == DeviceKind::Gpu) {
        remedies.extend(advice::gpu_remedy());
    }
    if search.devices.iter().any(DeviceInfo::is_old_mesa) {
        remedies.push(advice::OLD_MESA.into());
    }
    let cache = check_cache().unwrap_or_else(|problem| {
        remedies.push("Name a folder that you can write in CLTORCH_CACHE_DIR.".into());
        format!("! {problem}, so kernels are built anew in each run")
    });
    Diagnosis {
        search: describe_search(search),
        devices: search.devices.iter().enumerate().map(|(index, info)| describe(index, info)).collect(),
        cache,
        remedies,
    }
}

/// A guess that found nothing is left out, unless nothing was found at all.
fn describe_search(search: &Search) -> String {
    let shown = search.attempts.iter().filter(|attempt| attempt.worked || attempt.fault);
    let mut lines: Vec<String> = shown
        .map(|attempt| format!("{} {}: {}", if attempt.fault { "!" } else { " " }, attempt.subject, attempt.outcome))
        .collect();
    if search.devices.is_empty() {
        let guesses = search.attempts.iter().filter(|attempt| !attempt.worked && !attempt.fault);
        lines.extend(guesses.map(|attempt| format!("  {}: {}", attempt.subject, attempt.outcome)));
        lines.push(format!("! {}", advice::failed_step(search)));
    }
    lines.join("\n")
}

fn describe(index: usize, info: &DeviceInfo) -> String {
    let number = index + 1;
    let usage = if index >= devices().len() {
        format!("hidden behind the GPUs until cltorch.setAllowNonGpus(1) or CLTORCH_DEVICE={number}")
    } else {
        let default = if default_device().is_ok_and(|default| default == index) { "the default; " } else { "" };
        format!("{default}cltorch.setDevice({number}), -gpuid {index}")
    };
    let DeviceInfo { name, compute_units, platform_name, version, driver_version, .. } = info;
    let (kind, memory) = (info.kind.name(), ByteSize(info.global_memory));
    let lines = [
        format!("  {number}: {name} ({kind}, {compute_units} compute units, {memory})"),
        format!("     {platform_name}, driver {driver_version}, {version}"),
        format!("     {usage}"),
    ];
    lines.join("\n") + if info.is_old_mesa() { "\n!    This driver may crash." } else { "" }
}

/// The line that names the cache's folder, or why there is none.
fn check_cache() -> Result<String, String> {
    let directory = cache_directory().ok_or("This user has no home folder")?;
    match std::fs::create_dir_all(&directory).and_then(|()| tempfile::tempfile_in(&directory)) {
        Ok(_) => Ok(format!("  {}", directory.display())),
        Err(error) => Err(format!("{} cannot be written ({error})", directory.display())),
    }
}
