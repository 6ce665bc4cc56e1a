//! The OpenCL entry points in use, all of version 1.0. They are bound here because opencl3's loader takes no path,
//! holds one library for the whole process and declares its functions with the Rust ABI.

use crate::error::{Error, Kind, Result};
use libloading::Library;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, error_text};
use opencl3::types::{cl_bool, cl_int, cl_uint, cl_ulong};
use parking_lot::Mutex;
use std::ffi::{c_char, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

/// Any OpenCL object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

// SAFETY: OpenCL calls are thread-safe, but for clSetKernelArg, which `Kernel` allows only through `&mut`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(null_mut());
}

type Out = *mut c_void;
type In = *const c_void;
type MapBuffer =
    unsafe extern "system" fn(Handle, Handle, cl_bool, cl_ulong, usize, usize, cl_uint, In, Out, *mut cl_int) -> Out;

/// Declares the table. The number before a name is its slot in the dispatch table of the cl_khr_icd extension.
macro_rules! entry_points {
    ($($slot:literal $name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        #[derive(Clone, Copy, Debug)]
        pub struct Api {
            $(pub $name: unsafe extern "system" fn($($argument),*) -> $result,)*
            /// Transfers can do without it.
            pub clEnqueueMapBuffer: Option<MapBuffer>,
        }

        impl Api {
            /// `find` must give null, or the address of the OpenCL function of that slot and name.
            unsafe fn bind(find: impl Fn(usize, &str) -> In) -> Result<Self> {
                Ok(Self {$(
                    // SAFETY: the caller vouches for the address, and the signature is the specification's.
                    $name: unsafe {
                        transmute::<In, Option<unsafe extern "system" fn($($argument),*) -> $result>>(
                            find($slot, stringify!($name)),
                        )
                    }
                    .ok_or_else(|| Error::new(Kind::Driver, concat!("it has no function ", stringify!($name))))?,
                )*
                    // SAFETY: as above.
                    clEnqueueMapBuffer: unsafe { transmute::<In, Option<MapBuffer>>(find(56, "clEnqueueMapBuffer")) },
                })
            }
        }
    };
}

entry_points! {
    1 clGetPlatformInfo(Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    2 clGetDeviceIDs(Handle, cl_ulong, cl_uint, *mut Handle, *mut cl_uint) -> cl_int;
    3 clGetDeviceInfo(Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    4 clCreateContext(*const isize, cl_uint, *const Handle, In, Out, *mut cl_int) -> Handle;
    7 clReleaseContext(Handle) -> cl_int;
    9 clCreateCommandQueue(Handle, Handle, cl_ulong, *mut cl_int) -> Handle;
    11 clReleaseCommandQueue(Handle) -> cl_int;
    14 clCreateBuffer(Handle, cl_ulong, usize, Out, *mut cl_int) -> Handle;
    18 clReleaseMemObject(Handle) -> cl_int;
    26 clCreateProgramWithSource(Handle, cl_uint, *const *const u8, *const usize, *mut cl_int) -> Handle;
    27 clCreateProgramWithBinary(
        Handle, cl_uint, *const Handle, *const usize, *const *const u8, *mut cl_int, *mut cl_int
    ) -> Handle;
    29 clReleaseProgram(Handle) -> cl_int;
    30 clBuildProgram(Handle, cl_uint, *const Handle, *const c_char, In, Out) -> cl_int;
    32 clGetProgramInfo(Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    33 clGetProgramBuildInfo(Handle, Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    34 clCreateKernel(Handle, *const c_char, *mut cl_int) -> Handle;
    37 clReleaseKernel(Handle) -> cl_int;
    38 clSetKernelArg(Handle, cl_uint, usize, In) -> cl_int;
    40 clGetKernelWorkGroupInfo(Handle, Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    41 clWaitForEvents(cl_uint, *const Handle) -> cl_int;
    42 clGetEventInfo(Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    44 clReleaseEvent(Handle) -> cl_int;
    45 clGetEventProfilingInfo(Handle, cl_uint, usize, Out, *mut usize) -> cl_int;
    46 clFlush(Handle) -> cl_int;
    47 clFinish(Handle) -> cl_int;
    48 clEnqueueReadBuffer(Handle, Handle, cl_bool, usize, usize, Out, cl_uint, *const Handle, *mut Handle) -> cl_int;
    49 clEnqueueWriteBuffer(Handle, Handle, cl_bool, usize, usize, In, cl_uint, *const Handle, *mut Handle) -> cl_int;
    59 clEnqueueNDRangeKernel(
        Handle, Handle, cl_uint, *const usize, *const usize, *const usize, cl_uint, *const Handle, *mut Handle
    ) -> cl_int;
}

impl Api {
    /// The functions that a loader exports.
    pub fn exported_by(library: &'static Library) -> Result<Self> {
        // SAFETY: a symbol with an OpenCL function's name is that function, and the library is never closed.
        unsafe { Self::bind(|_, name| library.get::<In>(name).map_or(std::ptr::null(), |symbol| *symbol)) }
    }

    /// The functions that a loader would forward to, which makes a driver usable without one.
    ///
    /// # Safety
    /// `platform` comes from `clIcdGetPlatformIDsKHR` of a library that stays open.
    pub unsafe fn dispatched_by(platform: Handle) -> Result<Self> {
        // SAFETY: cl_khr_icd starts every object with a pointer to the table, and these slots are in all its versions.
        unsafe {
            let table = platform.0.cast::<*const In>().as_ref().copied().filter(|table| !table.is_null());
            Self::bind(|slot, _| table.map_or(std::ptr::null(), |table| *table.add(slot)))
        }
    }
}

/// A call that the driver refused.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub call: &'static str,
    pub code: cl_int,
}

pub type Status<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub fn is_out_of_memory(self) -> bool {
        matches!(self.code, CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} failed with {} ({})", self.call, error_text(self.code), self.code)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Error::new(Kind::Driver, failure.to_string())
    }
}

pub fn check(call: &'static str, code: cl_int) -> Status {
    if code == 0 { Ok(()) } else { Err(Failure { call, code }) }
}

static ONE_AT_A_TIME: AtomicBool = AtomicBool::new(false);

/// From now on only one thread is in a driver at a time. This is for those that are not as thread-safe as they must be.
pub fn serialise_calls() {
    ONE_AT_A_TIME.store(true, Ordering::Relaxed);
}

#[inline]
pub fn in_turn<T>(call: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.load(Ordering::Relaxed).then(|| TURN.lock());
    call()
}

/// Calls a function that returns a status.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::opencl::api::check(stringify!($name), $crate::opencl::api::in_turn(|| ($api.$name)($($argument),*)))
    };
}

/// Calls a function that returns an object, and its status through a last argument.
macro_rules! create {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut code = 0;
        let handle = $crate::opencl::api::in_turn(|| ($api.$name)($($argument,)* &mut code));
        $crate::opencl::api::check(stringify!($name), code).map(|()| handle)
    }};
}

/// Calls one of the clGet...Info functions, for an answer of any `Answer` type.
macro_rules! query {
    ($api:expr, $name:ident($($argument:expr),*)) => {
        $crate::opencl::api::Answer::ask(|size, value, needed| {
            $crate::opencl::api::call!($api, $name($($argument,)* size, value, needed))
        })
    };
}

pub(super) use {call, create, query};

pub trait Answer: Sized {
    fn ask(query: impl Fn(usize, Out, *mut usize) -> Status) -> Status<Self>;
}

macro_rules! scalar_answers {
    ($($scalar:ty),*) => {$(
        impl Answer for $scalar {
            fn ask(query: impl Fn(usize, Out, *mut usize) -> Status) -> Status<Self> {
                let mut value: Self = 0;
                query(size_of::<Self>(), (&raw mut value).cast(), null_mut()).map(|()| value)
            }
        }
    )*};
}

scalar_answers!(i32, u32, u64, usize);

impl<T: bytemuck::Pod> Answer for Vec<T> {
    fn ask(query: impl Fn(usize, Out, *mut usize) -> Status) -> Status<Self> {
        let mut size = 0;
        query(0, null_mut(), &mut size)?;
        let mut values = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
        if size > 0 {
            query(size, values.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(values)
    }
}

impl Answer for String {
    fn ask(query: impl Fn(usize, Out, *mut usize) -> Status) -> Status<Self> {
        Ok(String::from_utf8_lossy(&Vec::ask(query)?).trim_end_matches('\0').trim().to_owned())
    }
}

/// Calls a function that lists platforms or devices: once for their number, once for the handles.
pub fn list(query: impl Fn(cl_uint, *mut Handle, *mut cl_uint) -> Status) -> Status<Vec<Handle>> {
    let mut count = 0;
    query(0, null_mut(), &mut count)?;
    let mut handles = vec![Handle::NULL; count as usize];
    if count > 0 {
        query(count, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles)
}

/// Holds one reference to an object, and gives it up when dropped.
pub struct Owned {
    pub handle: Handle,
    release: unsafe extern "system" fn(Handle) -> cl_int,
}

impl Owned {
    /// # Safety
    /// The caller hands over a reference to `handle`, and `release` is the function for its kind of object.
    pub unsafe fn new(handle: Handle, release: unsafe extern "system" fn(Handle) -> cl_int) -> Self {
        Self { handle, release }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: promised to `new`. The driver keeps an object alive for as long as queued commands use it.
        if let Err(failure) = check("releasing an object", in_turn(|| unsafe { (self.release)(self.handle) })) {
            log::debug!("{failure}");
        }
    }
}

/// A buffer, and an offset into it in bytes.
pub type BufferOffset = (Handle, usize);

/// A queue keeps its context alive.
pub fn create_queue(api: &Api, context: Handle, device: Handle, profiling: bool) -> Status<Owned> {
    let properties = if profiling { CL_QUEUE_PROFILING_ENABLE } else { 0 };
    // SAFETY: the context was made for this device. The new reference goes to `Owned`.
    unsafe {
        Ok(Owned::new(create!(api, clCreateCommandQueue(context, device, properties))?, api.clReleaseCommandQueue))
    }
}
