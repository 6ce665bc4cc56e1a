//! Looks for loaders and drivers, and keeps a record of all that it tries.
//!
//! The loader is asked first. Then each driver that is registered, named or well known is opened directly, since
//! loaders disagree on which of those they read. A platform that turns up twice counts once.

use super::api::{Api, Handle, call, check, list};
use super::info::{Address, DeviceInfo};
use crate::environment::setting;
use crate::error::{Error, Kind, Result};
use libloading::Library;
use opencl3::device::CL_DEVICE_TYPE_ALL;
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR};
use std::ffi::{OsStr, c_char};
use std::path::{Path, PathBuf};

const LOADERS: &[&str] = if cfg!(target_os = "macos") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL", "libOpenCL.1.dylib", "libOpenCL.dylib"]
} else if cfg!(windows) {
    &["OpenCL.dll"]
} else {
    &[
        "libOpenCL.so.1",
        "libOpenCL.so",
        "/usr/local/cuda/lib64/libOpenCL.so.1",
        "/opt/rocm/lib/libOpenCL.so.1",
        "/opt/intel/oneapi/compiler/latest/lib/libOpenCL.so.1",
        "/run/opengl-driver/lib/libOpenCL.so.1",
    ]
};

/// GPU drivers that are often installed without an .icd file, each with the places where it may be.
const KNOWN_DRIVERS: &[&[&str]] = if cfg!(target_os = "linux") {
    &[
        &["libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"],
        &["libamdocl64.so", "/opt/rocm/lib/libamdocl64.so", "/opt/rocm/opencl/lib/libamdocl64.so"],
        &[
            "libigdrcl.so",
            "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so",
            "/usr/lib64/intel-opencl/libigdrcl.so",
            "/usr/local/lib/intel-opencl/libigdrcl.so",
        ],
    ]
} else {
    &[]
};

type ListPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;

/// One thing that was tried, and what came of it.
pub struct Attempt {
    pub subject: String,
    pub outcome: String,
    pub worked: bool,
    /// Whether it should have worked: a guess that finds nothing is no fault.
    pub fault: bool,
}

#[derive(Default)]
pub struct Search {
    pub attempts: Vec<Attempt>,
    pub found_loader: bool,
    pub platforms: Vec<Handle>,
    pub devices: Vec<DeviceInfo>,
}

impl Search {
    pub fn run() -> Self {
        let mut search = Self::default();
        if let Some(name) = setting("CLTORCH_OPENCL_LIBRARY") {
            let outcome = open(&name).and_then(|library| search.use_library(library));
            if !search.record(format!("{} (CLTORCH_OPENCL_LIBRARY)", name.display()), outcome, true) {
                return search;
            }
        } else {
            search.find_loader();
            search.use_registered_drivers();
        }
        for name in std::env::split_paths(&setting("OCL_ICD_FILENAMES").unwrap_or_default()) {
            if !name.as_os_str().is_empty() {
                search.try_driver(format!("{} (OCL_ICD_FILENAMES)", name.display()), name.as_os_str(), true);
            }
        }
        if setting("CLTORCH_PROBE_DRIVERS").is_none_or(|value| value != "0") {
            if let Some(driver) = python_driver().filter(|driver| driver.exists()) {
                search.try_driver(format!("{} (from pip)", driver.display()), driver.as_os_str(), true);
            }
            for places in KNOWN_DRIVERS {
                places.iter().any(|name| search.try_driver(format!("driver {name}"), name.as_ref(), false));
            }
        }
        search
    }

    fn record(&mut self, subject: String, outcome: Result<String>, should_work: bool) -> bool {
        let worked = outcome.is_ok();
        let outcome = outcome.unwrap_or_else(|error| error.to_string());
        log::debug!("{subject}: {outcome}");
        self.attempts.push(Attempt { subject, outcome, worked, fault: should_work && !worked });
        worked
    }

    fn find_loader(&mut self) {
        // Tools such as Oclgrind stand in for the loader by being preloaded.
        #[cfg(unix)]
        if let Ok(outcome) = self.use_loader(Box::leak(Box::new(libloading::os::unix::Library::this().into()))) {
            self.record("the loader that is already in this process".into(), Ok(outcome), true);
            return;
        }
        LOADERS.iter().any(|name| {
            let outcome = open(name.as_ref()).and_then(|library| self.use_loader(library));
            self.record(format!("loader {name}"), outcome, false)
        });
    }

    fn use_registered_drivers(&mut self) {
        let default = || cfg!(target_os = "linux").then(|| "/etc/OpenCL/vendors".into());
        let Some(place) = setting("OCL_ICD_VENDORS").or_else(|| setting("OPENCL_VENDOR_PATH")).or_else(default) else {
            return;
        };
        let place = PathBuf::from(place);
        let is_icd = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "icd");
        let mut files: Vec<PathBuf> = match std::fs::read_dir(&place) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_icd).collect(),
            Err(_) if is_icd(&place) => vec![Path::new("/etc/OpenCL/vendors").join(&place)],
            Err(error) => {
                let denied = error.kind() == std::io::ErrorKind::PermissionDenied;
                self.record(place.display().to_string(), Err(refusal(error)), denied);
                return;
            }
        };
        if files.is_empty() {
            self.record(place.display().to_string(), Ok("no .icd file".into()), true);
        }
        files.sort();
        for file in files {
            match std::fs::read_to_string(&file) {
                Ok(text) => {
                    let name = text.trim_start_matches('\u{feff}').trim().lines().next().unwrap_or_default();
                    self.try_driver(format!("{} (names \"{name}\")", file.display()), name.as_ref(), true)
                }
                Err(error) => self.record(file.display().to_string(), Err(refusal(error)), true),
            };
        }
    }

    fn try_driver(&mut self, subject: String, name: &OsStr, should_exist: bool) -> bool {
        let library = open(name);
        let should_work = should_exist || library.is_ok();
        let outcome = library.and_then(|library| self.use_driver(library));
        self.record(subject, outcome, should_work)
    }

    /// A library that the user names may be a loader or a driver.
    fn use_library(&mut self, library: &'static Library) -> Result<String> {
        self.use_loader(library).or_else(|error| self.use_driver(library).map_err(|_| error))
    }

    fn use_loader(&mut self, library: &'static Library) -> Result<String> {
        // SAFETY: this is the function's signature in the specification.
        let list_platforms = unsafe { library.get::<ListPlatforms>("clGetPlatformIDs") }
            .map_err(|_| refusal("it is not an OpenCL library: it has no function clGetPlatformIDs"))?;
        let api = Api::exported_by(library)?;
        self.found_loader = true;
        self.add_platforms(*list_platforms, |_| Ok(api))
    }

    fn use_driver(&mut self, library: &'static Library) -> Result<String> {
        type Lookup = unsafe extern "system" fn(*const c_char) -> Option<ListPlatforms>;
        // SAFETY: these are the signatures in cl_khr_icd, and the name ends in a zero.
        let list_platforms = unsafe {
            let lookup = library.get::<Lookup>("clGetExtensionFunctionAddress").ok();
            lookup.and_then(|lookup| lookup(c"clIcdGetPlatformIDsKHR".as_ptr()))
        }
        .ok_or_else(|| refusal("it is not an OpenCL driver: it has no function clIcdGetPlatformIDsKHR"))?;
        // SAFETY: the platforms come from that function, and the library is never closed.
        let outcome = self.add_platforms(list_platforms, |platform| unsafe { Api::dispatched_by(platform) })?;
        if outcome == NO_PLATFORM { Err(refusal("it loads, but offers no platform")) } else { Ok(outcome) }
    }

    fn add_platforms(&mut self, list_platforms: ListPlatforms, api: impl Fn(Handle) -> Result<Api>) -> Result<String> {
        // SAFETY: `list` offers room for as many handles as it says.
        let platforms =
            match list(|room, out, count| check("clGetPlatformIDs", unsafe { list_platforms(room, out, count) })) {
                Err(failure) if failure.code == CL_PLATFORM_NOT_FOUND_KHR => Vec::new(),
                listed => listed?,
            };
        let before = self.platforms.len();
        for &platform in &platforms {
            if !self.platforms.contains(&platform) {
                self.add_devices(Box::leak(Box::new(api(platform)?)), platform);
            }
        }
        Ok(match (platforms.len(), self.platforms.len() - before) {
            (0, _) => NO_PLATFORM.into(),
            (_, 0) => "loaded, and known already".into(),
            (_, 1) => "loaded, 1 platform".into(),
            (_, new) => format!("loaded, {new} platforms"),
        })
    }

    fn add_devices(&mut self, api: &'static Api, platform: Handle) {
        self.platforms.push(platform);
        let name = Address { api, platform, device: Handle::NULL }.platform_name();
        let subject = format!("platform \"{}\"", name.unwrap_or_default());
        // SAFETY: the platform belongs to this table, and `list` offers room for as many handles as it says.
        let listed = list(|room, out, count| unsafe {
            call!(api, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, out, count))
        });
        let devices = match listed {
            Ok(devices) if !devices.is_empty() => devices,
            Err(failure) if failure.code != CL_DEVICE_NOT_FOUND => {
                self.record(subject, Err(failure.into()), true);
                return;
            }
            _ => {
                self.record(subject, Ok("no device".into()), true);
                return;
            }
        };
        for device in devices {
            let outcome = DeviceInfo::read(Address { api, platform, device }).map_err(Error::from);
            let outcome = outcome.and_then(|info| self.add_device(info));
            self.record(subject.clone(), outcome, true);
        }
    }

    fn add_device(&mut self, info: DeviceInfo) -> Result<String> {
        if let Some(defect) = &info.defect {
            return Err(refusal(format!("{} is left out: {defect}", info.name)));
        }
        if self.devices.iter().any(|known| known.duplicates(&info)) {
            return Ok(format!("{} is listed already", info.name));
        }
        let outcome = format!("offers {}", info.name);
        self.devices.push(info);
        Ok(outcome)
    }
}

/// Where pip puts Intel's CPU runtime, if this `th` came from a wheel and there is such a runtime for this system.
pub fn python_driver() -> Option<PathBuf> {
    if !cfg!(all(target_arch = "x86_64", any(target_os = "linux", windows))) {
        return None;
    }
    let executable = std::env::current_exe().ok()?;
    let packages = executable.ancestors().find(|folder| folder.ends_with("cltorch_bundle"))?.parent()?;
    // The packages are in PREFIX/Lib/site-packages on Windows, and in PREFIX/lib/pythonX.Y/site-packages elsewhere.
    let (depth, library) = if cfg!(windows) { (2, r"Library\bin\intelocl64.dll") } else { (3, "lib/libintelocl.so") };
    // `pip install --target` chooses another layout, in which the folders above are not the user's own.
    let is_standard = packages.ends_with("site-packages") || packages.ends_with("dist-packages");
    Some(packages.ancestors().nth(if is_standard { depth } else { 0 })?.join(library))
}

const NO_PLATFORM: &str = "loaded, no platform";

fn refusal(reason: impl ToString) -> Error {
    Error::new(Kind::Driver, reason.to_string())
}

/// Opens a library for good: drivers start threads, and do not survive being unloaded.
fn open(name: &OsStr) -> Result<&'static Library> {
    if name.is_empty() {
        return Err(refusal("it names no library"));
    }
    match load(name) {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => {
            let reason = std::error::Error::source(&error).unwrap_or(&error).to_string();
            // Our callers name the library themselves.
            Err(refusal(reason.trim_start_matches(&format!("{}: ", name.display()))))
        }
    }
}

fn load(name: &OsStr) -> std::result::Result<Library, libloading::Error> {
    // The libraries that a driver needs are beside it, where Windows looks only when asked.
    #[cfg(windows)]
    if Path::new(name).is_absolute() {
        use libloading::os::windows::{self, LOAD_WITH_ALTERED_SEARCH_PATH};
        // SAFETY: as below.
        return unsafe { windows::Library::load_with_flags(name, LOAD_WITH_ALTERED_SEARCH_PATH) }.map(Library::from);
    }
    // SAFETY: this runs the initialisers of a library that the system or the user offers as OpenCL.
    unsafe { Library::new(name) }
}
