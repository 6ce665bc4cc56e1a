//! What a device says about itself.

use super::api::{Answer, Api, Handle, Status, query};
use crate::environment::setting;
use cl3::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VENDOR};
use opencl3::device::*;

/// In bytes. OpenCL's full profile promises this much or more, but its embedded profile does not.
const LEAST_PARAMETER_SIZE: usize = 1024;
const LEAST_LOCAL_MEMORY: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Gpu,
    Cpu,
    Accelerator,
}

impl DeviceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "GPU",
            Self::Cpu => "CPU",
            Self::Accelerator => "Accelerator",
        }
    }
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub name: String,
    pub vendor: String,
    pub driver_version: String,
    /// As in "OpenCL 3.0 CUDA".
    pub version: String,
    pub c_version: String,
    pub extensions: String,
    pub platform_name: String,
    pub platform_vendor: String,
    pub kind: DeviceKind,
    /// Whether it shares the host's memory.
    pub integrated: bool,
    pub compute_units: usize,
    pub clock_mhz: u32,
    /// The largest one-dimensional work-group.
    pub max_group_size: usize,
    pub max_item_sizes: [usize; 3],
    /// The most bytes of arguments that a kernel may take.
    pub max_parameter_size: usize,
    /// The number of floats in the vectors it prefers.
    pub vector_width: usize,
    pub local_memory: usize,
    pub global_memory: u64,
    pub max_allocation: u64,
    pub cache_line: u32,
    pub nvidia_capability: Option<(u32, u32)>,
    pub has_doubles: bool,
    /// The work-items that run in lockstep, where AMD's own driver says.
    pub wavefront_width: Option<u32>,
    /// Whether the driver says that kernels may run for any time. Only NVIDIA's can.
    pub(super) lacks_watchdog: bool,
    /// Whether division and square root can be asked to round as they do on the host.
    pub(super) exact_division: bool,
    /// Why it cannot run our kernels, if it cannot.
    pub(super) defect: Option<String>,
    pub(super) address: Address,
    pci_location: Option<Vec<u32>>,
}

/// How to reach a device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub api: &'static Api,
    pub platform: Handle,
    pub device: Handle,
}

impl Address {
    fn ask<T: Answer>(self, name: u32) -> Status<T> {
        // SAFETY: root devices live as long as their driver, and `Answer` gives the size of the space it offers.
        unsafe { query!(self.api, clGetDeviceInfo(self.device, name)) }
    }

    pub fn platform_name(self) -> Status<String> {
        self.ask_platform(CL_PLATFORM_NAME)
    }

    fn ask_platform(self, name: u32) -> Status<String> {
        // SAFETY: as for `ask`.
        unsafe { query!(self.api, clGetPlatformInfo(self.platform, name)) }
    }
}

impl DeviceInfo {
    pub(super) fn read(at: Address) -> Status<Self> {
        let types: u64 = at.ask(CL_DEVICE_TYPE)?;
        let kind = match types {
            _ if types & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            _ if types & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Accelerator,
        };
        let extensions: String = at.ask(CL_DEVICE_EXTENSIONS)?;
        let has = |extension| extensions.split_whitespace().any(|name| name == extension);
        let item_sizes: Vec<usize> = at.ask(CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
        let max_item_sizes = std::array::from_fn(|axis| item_sizes.get(axis).copied().unwrap_or(1));
        let capability = || {
            at.ask(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV).ok().zip(at.ask(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV).ok())
        };
        let mut info = Self {
            name: at.ask(CL_DEVICE_NAME)?,
            vendor: at.ask(CL_DEVICE_VENDOR)?,
            driver_version: at.ask(CL_DRIVER_VERSION)?,
            version: at.ask(CL_DEVICE_VERSION)?,
            c_version: at.ask(CL_DEVICE_OPENCL_C_VERSION).unwrap_or_default(),
            platform_name: at.platform_name()?,
            platform_vendor: at.ask_platform(CL_PLATFORM_VENDOR)?,
            kind,
            integrated: at.ask(CL_DEVICE_HOST_UNIFIED_MEMORY).is_ok_and(|shared: u32| shared != 0),
            compute_units: at.ask::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?.max(1) as usize,
            clock_mhz: at.ask(CL_DEVICE_MAX_CLOCK_FREQUENCY).unwrap_or(0),
            max_group_size: at.ask::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)?.min(max_item_sizes[0]).max(1),
            max_item_sizes,
            max_parameter_size: at.ask(CL_DEVICE_MAX_PARAMETER_SIZE).unwrap_or(1024),
            vector_width: at.ask::<u32>(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT).unwrap_or(1).max(1) as usize,
            local_memory: at.ask::<u64>(CL_DEVICE_LOCAL_MEM_SIZE)? as usize,
            global_memory: at.ask(CL_DEVICE_GLOBAL_MEM_SIZE)?,
            max_allocation: at.ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            cache_line: at.ask(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE).unwrap_or(0),
            nvidia_capability: has("cl_nv_device_attribute_query").then(capability).flatten(),
            has_doubles: has("cl_khr_fp64"),
            wavefront_width: has("cl_amd_device_attribute_query")
                .then(|| at.ask(CL_DEVICE_WAVEFRONT_WIDTH_AMD).ok())
                .flatten(),
            lacks_watchdog: has("cl_nv_device_attribute_query")
                && at.ask(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV).is_ok_and(|has_limit: u32| has_limit == 0),
            exact_division: at
                .ask(CL_DEVICE_SINGLE_FP_CONFIG)
                .is_ok_and(|features: u64| features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0),
            pci_location: has("cl_khr_pci_bus_info").then(|| at.ask(CL_DEVICE_PCI_BUS_INFO_KHR).ok()).flatten(),
            extensions,
            defect: None,
            address: at,
        };
        info.defect = info.find_defect();
        Ok(info)
    }

    fn find_defect(&self) -> Option<String> {
        let lacks = |name| self.address.ask(name).is_ok_and(|flag: u32| flag == 0);
        let is_chosen = |name| setting("CLTORCH_DEVICE").is_some_and(|chosen| chosen == name);
        if self.version_pair() == (1, 0) {
            Some(format!("its version is {}, and cltorch needs OpenCL 1.2", self.version))
        } else if lacks(CL_DEVICE_AVAILABLE) {
            Some("its driver says that it is not available".into())
        } else if lacks(CL_DEVICE_COMPILER_AVAILABLE) {
            Some("its driver has no kernel compiler".into())
        } else if lacks(CL_DEVICE_ENDIAN_LITTLE) != cfg!(target_endian = "big") {
            Some("its byte order is not the host's".into())
        } else if self.max_parameter_size < LEAST_PARAMETER_SIZE {
            let size = self.max_parameter_size;
            Some(format!("its kernels take {size} bytes of arguments, and cltorch needs {LEAST_PARAMETER_SIZE}"))
        } else if self.local_memory < LEAST_LOCAL_MEMORY {
            Some(format!("it has {} bytes of local memory, and cltorch needs {LEAST_LOCAL_MEMORY}", self.local_memory))
        } else if self.is_old_mesa() && self.name.starts_with("llvmpipe") && !is_chosen("llvmpipe") {
            Some("old versions of llvmpipe end long loops early, and so give wrong values: use PoCL".into())
        } else {
            None
        }
    }

    /// Clover, or rusticl before Mesa 25.
    pub(super) fn is_old_mesa(&self) -> bool {
        let major = self.driver_version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        self.platform_name == "Clover" || (self.platform_name == "rusticl" && major.is_some_and(|major| major < 25))
    }

    /// The major and minor numbers of `version`, or zeros if it does not follow the specification.
    pub fn version_pair(&self) -> (usize, usize) {
        let mut numbers = self.version.split([' ', '.']).skip(1).map(|number| number.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    /// Oclgrind, which checks kernels as it simulates them.
    pub fn is_simulator(&self) -> bool {
        self.platform_name == "Oclgrind"
    }

    /// OpenCL lets a driver report a failed command on its event alone. NVIDIA's fails the next wait as well.
    pub(super) fn may_fail_silently(&self) -> bool {
        self.nvidia_capability.is_none()
    }

    /// AMD's driver accepts a launch that it cannot start, and then sets its event to `CL_INVALID_OPERATION`.
    pub(super) fn refuses_on_events(&self) -> bool {
        self.platform_vendor.starts_with("Advanced Micro Devices")
    }

    /// Multiply-adds in a second: a rate that any device reaches.
    pub(super) fn cautious_rate(&self) -> f64 {
        2.0 * self.compute_units as f64 * f64::from(self.clock_mhz.max(500)) * 1e6
    }

    /// OpenCL 1.1 has every call that we make, but its compiler may refuse a kernel.
    pub(super) fn predates_baseline(&self) -> bool {
        self.version_pair() == (1, 1)
    }

    /// Whether two platforms offer the same hardware. Like cards on one platform are different cards.
    pub(super) fn duplicates(&self, other: &Self) -> bool {
        self.address.platform != other.address.platform
            && match (&self.pci_location, &other.pci_location) {
                (Some(here), Some(there)) => here == there,
                _ => self.name == other.name && self.platform_name == other.platform_name,
            }
    }
}
