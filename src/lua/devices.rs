//! The functions of the `cltorch` table that concern devices.

use std::io::{self, Write};
use std::sync::Once;

use super::binding::Scope::{Internal, Module};
use super::binding::{Call, Registry, Reply};
use crate::error::Result;
use crate::opencl::{self, DeviceInfo, MemoryUsage};
use crate::runtime::{self, Counter};
use crate::tensor::Place;

pub fn register(registry: &mut Registry) {
    registry.add(Module, "getDeviceCount", "...", |_| Ok(opencl::devices().len()));
    registry.add(Module, "getDevice", "...", |_| Ok(runtime::current_device()? + 1));
    registry.add(Module, "setDevice", "device:number ...", |call| runtime::set_current_device(call.index(0)?));
    for name in ["synchronize", "finish", "synchronizeAll"] {
        registry.add(Module, name, "...", |_| {
            opencl::check_not_forked()?;
            runtime::open_devices().try_for_each(|device| device.synchronize())
        });
    }
    registry.add(Internal, "submit", "", |_| {
        runtime::device(Place::Device(runtime::current_device()?)).map(runtime::Device::submit)
    });
    registry.add(Module, "stats", "", |_| {
        runtime::open_devices().for_each(|device| device.submit());
        let counters = [
            ("launches", Counter::Launches),
            ("uploads", Counter::Uploads),
            ("readbacks", Counter::Readbacks),
            ("compiled", Counter::Compiled),
            ("built", Counter::Built),
            ("collections", Counter::Collections),
            ("replays", Counter::Replays),
        ];
        Ok(Reply::Record(counters.map(|(name, counter)| (name, runtime::count(counter).into())).into()))
    });

    for form in super::profiling::SWITCH_FORMS {
        registry.add(Module, "setAllowNonGpus", form, |call| {
            if call.flag(0) {
                opencl::allow_non_gpus();
            }
            Ok(())
        });
    }
    registry.add(Module, "getDeviceProperties", "device:number?", |call| Ok(properties(opencl::info(chosen(call)?)?)));
    registry.add(Module, "getMemoryUsage", "device:number?", |call| {
        // OpenCL cannot see other processes, so what is free is what this one does not use.
        let MemoryUsage { in_use, total, .. } = settled(call)?.memory();
        Ok(Reply::Many(vec![(total - in_use).into(), total.into()]))
    });
    registry.add(Module, "memoryStats", "device:number?", |call| {
        let MemoryUsage { in_use, pooled, peak, total } = settled(call)?.memory();
        let figures = [("inUse", in_use), ("pooled", pooled), ("peak", peak), ("total", total)];
        Ok(Reply::Record(figures.map(|(name, bytes)| (name, bytes.into())).into()))
    });
    registry.add(Module, "resetPeakMemory", "device:number?", |call| settled(call).map(opencl::Device::reset_peak));
    registry.add(Module, "hasDoubles", "device:number?", |call| {
        Ok(runtime::device(Place::Device(chosen(call)?))?.profile.has_doubles)
    });
    registry.add(Module, "isCachingAllocatorEnabled", "...", |_| Ok(true));
    registry.add(Module, "getRuntimeVersion", "...", |_| Ok(version_number((1, 2))));
    registry.add(Module, "getDriverVersion", "...", |_| {
        Ok(version_number(opencl::info(runtime::current_device()?)?.version_pair()))
    });

    registry.add(Internal, "releaseMemory", "", |call| settled(call).map(opencl::Device::empty_pool));
    // The warning is given once for the process, however many Lua states ask for devices that are missing.
    registry.add(Internal, "warnOfMissingDevices", "string", |call| {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| _ = writeln!(io::stderr(), "{}", call.text(0).unwrap_or_default()));
        Ok(())
    });
    registry.add(Internal, "version", "", |_| Ok(env!("CARGO_PKG_VERSION")));
}

/// The device that the first argument names, or else the current one.
fn chosen(call: &Call) -> Result<usize> {
    if call.has(0) { call.index(0) } else { runtime::current_device() }
}

/// An OpenCL version, numbered as cutorch numbers CUDA's.
fn version_number((major, minor): (usize, usize)) -> usize {
    1000 * major + 10 * minor
}

fn properties(info: &DeviceInfo) -> Reply {
    Reply::Record(vec![
        ("deviceName", info.name.as_str().into()),
        ("deviceType", info.kind.name().into()),
        ("deviceVendor", info.vendor.as_str().into()),
        ("deviceVersion", info.version.as_str().into()),
        ("driverVersion", info.driver_version.as_str().into()),
        ("platformName", info.platform_name.as_str().into()),
        ("platformVendor", info.platform_vendor.as_str().into()),
        ("openClCVersion", info.c_version.as_str().into()),
        ("globalMemSizeMB", (info.global_memory >> 20).into()),
        ("maxMemAllocSizeMB", (info.max_allocation >> 20).into()),
        ("localMemSizeKB", (info.local_memory >> 10).into()),
        ("globalMemCachelineSizeKB", (f64::from(info.cache_line) / 1024.0).into()),
        ("maxComputeUnits", info.compute_units.into()),
        ("maxWorkGroupSize", info.max_group_size.into()),
        ("maxClockFrequency", u64::from(info.clock_mhz).into()),
        // The names that cutorch uses.
        ("name", info.name.as_str().into()),
        ("totalGlobalMem", info.global_memory.into()),
        ("multiProcessorCount", info.compute_units.into()),
        ("maxThreadsPerBlock", info.max_group_size.into()),
        ("integrated", u64::from(info.integrated).into()),
    ])
}

/// The chosen device's driver, once queued work has let go of its operands.
fn settled(call: &Call) -> Result<&'static opencl::Device> {
    let device = runtime::device(Place::Device(chosen(call)?))?;
    device.submit();
    Ok(&device.driver)
}
