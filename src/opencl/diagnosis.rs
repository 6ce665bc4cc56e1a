//! The OpenCL part of the doctor's report: what was tried, what was found, and whether it computes.

use super::catalog::{default_device, devices, search};
use super::{Arg, Device, DeviceInfo, DeviceKind, Dispatch, advice};
use crate::environment::cache_directory;
use crate::error::{Error, Kind, Result};
use bytesize::ByteSize;

const TRIAL: &str = "kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";

/// The lines of the report. Those about a fault start with "!".
pub fn diagnose() -> Vec<String> {
    let search = search();
    let mut lines = vec!["Search".to_owned()];
    for attempt in &search.attempts {
        lines.push(format!("{} {}: {}", if attempt.fault { "!" } else { " " }, attempt.subject, attempt.outcome));
    }

    lines.push("\nDevices".into());
    for (index, info) in search.devices.iter().enumerate() {
        lines.extend(describe(index, info));
        let outcome = try_computing(index, info);
        lines.push(outcome.map_or_else(|error| format!("!    FAILED: {error}"), |()| "     computes correctly".into()));
    }
    if search.devices.is_empty() {
        lines.push(format!("! {}", advice::explain_absence(search)));
    } else if !search.devices.iter().any(|device| device.kind == DeviceKind::Gpu) {
        let remedy = advice::permission_remedy().unwrap_or_else(advice::gpu_remedy);
        lines.push(format!("\nNo GPU was found. {remedy}"));
    }

    lines.push(format!("\nKernel cache\n{}", check_cache()));
    lines
}

fn describe(index: usize, info: &DeviceInfo) -> [String; 3] {
    let number = index + 1;
    let usage = if index >= devices().len() {
        format!("hidden behind the GPUs until cltorch.setAllowNonGpus(1) or CLTORCH_DEVICE={number}")
    } else {
        let default = if default_device().is_ok_and(|default| default == index) { "the default; " } else { "" };
        format!("{default}cltorch.setDevice({number}), -gpuid {index}")
    };
    let DeviceInfo { name, compute_units, platform_name, version, driver_version, .. } = info;
    let (kind, memory) = (info.kind.name(), ByteSize(info.global_memory));
    [
        format!("  {number}: {name} ({kind}, {compute_units} compute units, {memory})"),
        format!("     {platform_name}, driver {driver_version}, {version}"),
        format!("     {usage}"),
    ]
}

fn try_computing(index: usize, info: &'static DeviceInfo) -> Result<()> {
    let device = Device::new(index, info)?;
    let mut kernel = device.build("square", TRIAL)?.kernel("square")?;
    let mut values = [1f32, 2.0, 3.0, 4.0];
    let buffer = device.allocate(size_of_val(&values))?;
    device.write(&buffer, 0, Box::new(bytemuck::bytes_of(&values).to_vec()))?;
    let dispatch =
        Dispatch { global: [values.len(), 1, 1], local: [1; 3], label: "square", work: 0.0, is_divisible: false };
    device.launch(&mut kernel, &[Arg::Buffer(&buffer)], &dispatch)?;
    device.read(&mut [(&buffer, 0, bytemuck::bytes_of_mut(&mut values))])?;
    if values != [1.0, 4.0, 9.0, 16.0] {
        return Err(Error::new(Kind::Driver, format!("the squares of 1 to 4 came out as {values:?}")));
    }
    Ok(())
}

fn check_cache() -> String {
    let remedy = "so kernels are built anew in each run. Name a folder in CLTORCH_CACHE_DIR.";
    let Some(directory) = cache_directory() else { return format!("! This user has no home folder, {remedy}") };
    match std::fs::create_dir_all(&directory).and_then(|()| tempfile::tempfile_in(&directory)) {
        Ok(_) => format!("  {}", directory.display()),
        Err(error) => format!("! {} cannot be written ({error}), {remedy}", directory.display()),
    }
}
