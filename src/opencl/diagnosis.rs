//! The OpenCL part of the doctor's report: what was tried, and what was found.

use super::catalog::{default_device, devices, search};
use super::{DeviceInfo, DeviceKind, advice};
use crate::environment::cache_directory;
use bytesize::ByteSize;

/// Parts of the report. The lines about a fault start with "!".
pub struct Diagnosis {
    pub search: String,
    /// One for each device, hidden or not.
    pub devices: Vec<String>,
    pub closing: String,
}

pub fn diagnose() -> Diagnosis {
    let search = search();
    let attempts = search
        .attempts
        .iter()
        .map(|attempt| format!("\n{} {}: {}", if attempt.fault { "!" } else { " " }, attempt.subject, attempt.outcome));
    let absence = if search.devices.is_empty() {
        format!("! {}\n", advice::explain_absence(search))
    } else if search.devices.iter().any(|device| device.kind == DeviceKind::Gpu) {
        String::new()
    } else {
        format!("\nNo GPU was found. {}\n", advice::permission_remedy().unwrap_or_else(advice::gpu_remedy))
    };
    Diagnosis {
        search: format!("Search{}", attempts.collect::<String>()),
        devices: search.devices.iter().enumerate().map(|(index, info)| describe(index, info)).collect(),
        closing: format!("{absence}\nKernel cache\n{}", check_cache()),
    }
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
    let warning = info.is_old_mesa().then(|| format!("\n!    {}", advice::OLD_MESA));
    lines.join("\n") + &warning.unwrap_or_default()
}

fn check_cache() -> String {
    let remedy = "so kernels are built anew in each run. Name a folder in CLTORCH_CACHE_DIR.";
    let Some(directory) = cache_directory() else { return format!("! This user has no home folder, {remedy}") };
    match std::fs::create_dir_all(&directory).and_then(|()| tempfile::tempfile_in(&directory)) {
        Ok(_) => format!("  {}", directory.display()),
        Err(error) => format!("! {} cannot be written ({error}), {remedy}", directory.display()),
    }
}
