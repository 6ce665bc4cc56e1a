//! The numbered list of devices, made once for the process.

use super::advice;
use super::info::{DeviceInfo, DeviceKind};
use super::search::Search;
use crate::environment::setting;
use crate::error::{Error, Kind, Result, invalid};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

struct Catalog {
    /// Its devices are sorted, CPUs last, so that revealing those changes no number.
    search: Search,
    chosen: Result<usize>,
    cpus_visible: AtomicBool,
}

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    start_logging();
    super::fork::watch_for_fork();
    let mut search = Search::run();
    search.devices.sort_by_key(|device| {
        let (cpu, gpu) = (device.kind == DeviceKind::Cpu, device.kind == DeviceKind::Gpu);
        (cpu, !gpu, device.predates_baseline(), device.integrated)
    });
    let chosen = choose(&search);
    let is_gpu = |device: &DeviceInfo| device.kind == DeviceKind::Gpu;
    let cpu_chosen = chosen.as_ref().is_ok_and(|&index| search.devices[index].kind == DeviceKind::Cpu);
    let cpus_visible = AtomicBool::new(cpu_chosen || !search.devices.iter().any(is_gpu));
    Catalog { search, chosen, cpus_visible }
});

fn start_logging() {
    let filter = env_logger::Env::new().filter_or("CLTORCH_LOG", "off");
    // This fails only if a logger is installed already, and then that one serves.
    let _ = env_logger::try_init_from_env(filter);
}

fn choose(search: &Search) -> Result<usize> {
    let devices = &search.devices;
    if devices.is_empty() {
        let message = format!("{}\nRun cltorch.doctor() to see all that was tried.", advice::explain_absence(search));
        return Err(Error::new(Kind::Driver, message));
    }
    let Some(wanted) = setting("CLTORCH_DEVICE") else { return Ok(0) };
    let wanted = wanted.to_string_lossy();
    let part = wanted.trim().to_lowercase();
    let named = |device: &DeviceInfo| {
        [&device.name, &device.vendor, &device.platform_name].iter().any(|name| name.to_lowercase().contains(&part))
    };
    let numbered = part.parse().ok().filter(|number| (1..=devices.len()).contains(number));
    // "4090" is part of a name, but "3" is a device that is not there.
    let by_name = || devices.iter().position(named).filter(|_| part.len() > 2 || part.parse::<i32>().is_err());
    numbered.map(|number| number - 1).or_else(by_name).ok_or_else(|| {
        let list: String =
            (1..).zip(devices).map(|(number, device)| format!("\n  {number}: {}", device.name)).collect();
        let message = format!("CLTORCH_DEVICE is \"{wanted}\", which is not the number or name of a device:{list}");
        Error::new(Kind::Driver, message)
    })
}

pub(super) fn search() -> &'static Search {
    &CATALOG.search
}

/// The visible devices, best first. An index, once valid, keeps its meaning.
pub fn devices() -> Vec<&'static DeviceInfo> {
    let cpus_visible = CATALOG.cpus_visible.load(Ordering::Relaxed);
    CATALOG.search.devices.iter().filter(|device| cpus_visible || device.kind != DeviceKind::Cpu).collect()
}

/// The error says why there is no such device.
pub fn info(index: usize) -> Result<&'static DeviceInfo> {
    let visible = devices();
    if visible.is_empty() {
        default_device()?;
    }
    let missing = || invalid!("there is no OpenCL device {}: cltorch.getDeviceCount() is {}", index + 1, visible.len());
    visible.get(index).copied().ok_or_else(missing)
}

/// The index of the device to use until another is set, or the reason why there is none.
pub fn default_device() -> Result<usize> {
    CATALOG.chosen.clone()
}

/// Appends the CPU devices to the list, if GPUs were hiding them.
pub fn allow_non_gpus() {
    CATALOG.cpus_visible.store(true, Ordering::Relaxed);
}
