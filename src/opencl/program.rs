//! Builds programs, and makes kernels of them.

use super::amendment;
use super::api::{Handle, Owned, Status, call, create, query};
use super::cache::Entry;
use super::info::{Address, DeviceInfo, DeviceKind};
use super::pool::Buffer;
use crate::environment::cache_directory;
use crate::error::{Error, Kind, Result, invalid};
use opencl3::kernel::CL_KERNEL_WORK_GROUP_SIZE;
use opencl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG};
use parking_lot::Mutex;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

pub struct Program {
    program: Owned,
    info: &'static DeviceInfo,
}

impl Program {
    pub(super) fn build(info: &'static DeviceInfo, context: Handle, name: &str, source: &str) -> Result<Self> {
        let start = Instant::now();
        let options = options(info);
        let identity =
            [source, &options.to_string_lossy(), &info.name, &info.version, &info.driver_version, &info.platform_name];
        let entry = cache_directory().map(|directory| Entry::new(directory, &identity));
        if let Some(binary) = entry.as_ref().and_then(Entry::load) {
            match Self::from_binary(info, context, &binary).and_then(|program| program.compile().map(|()| program)) {
                Ok(program) => {
                    log::debug!("loaded {name} from the cache in {:.0?}", start.elapsed());
                    return Ok(program);
                }
                Err(failure) => log::debug!("the driver refuses the cached {name}: {failure}"),
            }
        }

        log::trace!("source of {name}:\n{source}");
        let refused = |reason: String| {
            let age = if info.predates_baseline() { " (an OpenCL 1.1 device; cltorch is written for 1.2)" } else { "" };
            Error::new(Kind::Driver, format!("kernel {name} does not build on {}{age}: {reason}", info.name))
        };
        let mut program = Self::from_source(info, context, source).map_err(|failure| refused(failure.to_string()))?;
        program.compile().map_err(|failure| refused(format!("{failure}\n{}", program.build_log())))?;
        if amendment::is_needed(source) {
            let binary = program.binary().ok().and_then(|binary| amendment::amended(&binary));
            let binary = binary.ok_or_else(|| refused("the driver's binary cannot be amended".into()))?;
            program = Self::from_binary(info, context, &binary).map_err(|failure| refused(failure.to_string()))?;
            program.compile().map_err(|failure| refused(format!("{failure}\n{}", program.build_log())))?;
        }
        if let Some(entry) = entry {
            program.keep(&entry);
        }
        log::debug!("built {name} for {} in {:.0?}\n{}", info.name, start.elapsed(), program.build_log());
        Ok(program)
    }

    fn from_source(info: &'static DeviceInfo, context: Handle, source: &str) -> Status<Self> {
        let api = info.address.api;
        // Some drivers read up to a zero whatever length they are given.
        let text = [source, "\0"].concat();
        // SAFETY: one string that ends in a zero, which the driver copies. The new reference goes to `Owned`.
        unsafe {
            let program = create!(api, clCreateProgramWithSource(context, 1, &text.as_ptr(), null()))?;
            Ok(Self { program: Owned::new(program, api.clReleaseProgram), info })
        }
    }

    fn from_binary(info: &'static DeviceInfo, context: Handle, binary: &[u8]) -> Status<Self> {
        let Address { api, device, .. } = info.address;
        let (size, bytes) = (binary.len(), binary.as_ptr());
        // SAFETY: one device and one binary with its size, which the driver copies. The new reference goes to `Owned`.
        unsafe {
            let program = create!(api, clCreateProgramWithBinary(context, 1, &device, &size, &bytes, null_mut()))?;
            Ok(Self { program: Owned::new(program, api.clReleaseProgram), info })
        }
    }

    fn compile(&self) -> Status {
        let Address { api, device, .. } = self.info.address;
        let options = options(self.info).as_ptr();
        // SAFETY: the device is the program's own, and without a callback the call returns when the build has ended.
        unsafe { call!(api, clBuildProgram(self.program.handle, 1, &device, options, null(), null_mut())) }
    }

    fn build_log(&self) -> String {
        let Address { api, device, .. } = self.info.address;
        // SAFETY: the device is the program's own.
        unsafe { query!(api, clGetProgramBuildInfo(self.program.handle, device, CL_PROGRAM_BUILD_LOG)) }
            .unwrap_or_default()
    }

    fn keep(&self, entry: &Entry) {
        let binary = || self.binary().ok().filter(|binary| !binary.is_empty());
        if self.info.kind != DeviceKind::Cpu {
            return entry.store(binary);
        }
        // PoCL compiles it all again, to save little over its own cache. So a process spends only so long on a CPU's
        // binaries, and leaves the other programs to later runs.
        const ALLOWANCE: Duration = Duration::from_secs(1);
        static SPENT: Mutex<Duration> = Mutex::new(Duration::ZERO);
        let mut spent = SPENT.lock();
        if *spent < ALLOWANCE {
            let start = Instant::now();
            entry.store(binary);
            *spent += start.elapsed();
        }
    }

    fn binary(&self) -> Status<Vec<u8>> {
        let (api, program) = (self.info.address.api, self.program.handle);
        // SAFETY: the program has one device, so one size and one pointer, to as many bytes as that size.
        unsafe {
            let mut binary = vec![0u8; query!(api, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))?];
            let mut place = binary.as_mut_ptr();
            let (size, places) = (size_of_val(&place), (&raw mut place).cast());
            call!(api, clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, places, null_mut()))?;
            Ok(binary)
        }
    }

    pub fn kernel(&self, entry: &str) -> Result<Kernel> {
        let Address { api, device, .. } = self.info.address;
        let name = CString::new(entry).map_err(|_| invalid!("{entry:?} is not the name of a kernel"))?;
        let refused = |failure| Error::new(Kind::Driver, format!("kernel {entry} on {}: {failure}", self.info.name));
        // SAFETY: the program is built and the name ends in a zero. The new reference, which keeps the program alive,
        // goes to `Owned`.
        unsafe {
            let handle = create!(api, clCreateKernel(self.program.handle, name.as_ptr())).map_err(refused)?;
            let kernel = Owned::new(handle, api.clReleaseKernel);
            let limit: usize =
                query!(api, clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE)).map_err(refused)?;
            let (info, max_group_size) = (self.info, limit.clamp(1, self.info.max_group_size));
            Ok(Kernel { kernel, info, max_group_size, rate: info.cautious_rate(), on_trial: info.refuses_on_events() })
        }
    }
}

/// Some compilers print their warnings to the terminal, so those are off unless the log is on.
/// Where division cannot be asked to round correctly, kernels/map/words.cl corrects it.
fn options(info: &DeviceInfo) -> &'static CStr {
    match (log::log_enabled!(log::Level::Debug), info.exact_division) {
        (false, true) => c"-w -cl-fp32-correctly-rounded-divide-sqrt",
        (false, false) => c"-w -D CLTORCH_ROUGH_DIVISION",
        (true, true) => c"-cl-fp32-correctly-rounded-divide-sqrt",
        (true, false) => c"-D CLTORCH_ROUGH_DIVISION",
    }
}

pub enum Arg<'a> {
    Buffer(&'a Buffer),
    /// For a pointer that may as well be null as this buffer.
    Optional(&'a Buffer),
    /// A scalar, vector or structure, passed by value.
    Bytes(&'a [u8]),
    /// This many bytes of local memory.
    Local(usize),
}

pub struct Kernel {
    kernel: Owned,
    info: &'static DeviceInfo,
    max_group_size: usize,
    /// Multiply-adds in a second, as last measured.
    pub(super) rate: f64,
    /// Its next launch is waited for, to learn whether the driver refuses it while another kernel can take its place.
    pub(super) on_trial: bool,
}

impl Kernel {
    /// This kernel's limit, which can be below the device's.
    pub fn max_group_size(&self) -> usize {
        self.max_group_size
    }

    /// Sets the arguments, and gives the handle to enqueue.
    pub(super) fn bind(&mut self, args: &[Arg]) -> Status<Handle> {
        for (index, arg) in (0..).zip(args) {
            let memory;
            let (size, value) = match *arg {
                Arg::Buffer(buffer) => {
                    memory = buffer.handle();
                    (size_of::<Handle>(), (&raw const memory).cast())
                }
                Arg::Optional(buffer) => {
                    // NVIDIA's launches take longer for each buffer. Not every other driver takes a null one.
                    memory = if self.info.nvidia_capability.is_some() { Handle::NULL } else { buffer.handle() };
                    (size_of::<Handle>(), (&raw const memory).cast())
                }
                Arg::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Arg::Local(bytes) => (bytes.max(1), null()),
            };
            // SAFETY: `value` is null or points to `size` bytes, which are copied; `&mut self` excludes other threads.
            unsafe { call!(self.info.address.api, clSetKernelArg(self.kernel.handle, index, size, value)) }?;
        }
        Ok(self.kernel.handle)
    }
}
