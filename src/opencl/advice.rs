//! Says what to do about a driver that is missing or out of reach, on this system.

use super::search::{Search, python_driver};
use crate::environment::setting;
use std::fs;
use std::path::{Path, PathBuf};

/// The names that one family of Linux distributions gives its packages.
struct Packages {
    family: &'static [&'static str],
    install: &'static str,
    loader: &'static str,
    nvidia: &'static str,
    amd: &'static str,
    /// What else AMD's GPUs need.
    amd_note: &'static str,
    intel: &'static str,
    cpu: &'static str,
}

const DISTRIBUTIONS: &[Packages] = &[
    Packages {
        family: &["debian", "ubuntu"],
        install: "apt install",
        loader: "ocl-icd-libopencl1",
        nvidia: "nvidia-opencl-icd",
        amd: "mesa-opencl-icd",
        amd_note: "\nFor AMD, that must be Mesa 25 or later, as in Debian 13, with RUSTICL_ENABLE=radeonsi in the \
                   environment.\nOn an older system, install rocm-opencl-runtime from AMD's own ROCm repository.",
        intel: "intel-opencl-icd",
        cpu: "pocl-opencl-icd",
    },
    Packages {
        family: &["fedora", "rhel"],
        install: "dnf install",
        loader: "ocl-icd",
        nvidia: "xorg-x11-drv-nvidia-cuda",
        amd: "rocm-opencl",
        amd_note: "",
        intel: "intel-opencl",
        cpu: "pocl",
    },
    Packages {
        family: &["arch"],
        install: "pacman -S",
        loader: "ocl-icd",
        nvidia: "opencl-nvidia",
        amd: "rocm-opencl-runtime",
        amd_note: "",
        intel: "intel-compute-runtime",
        cpu: "pocl",
    },
];

/// Why a search found no device, and the remedy.
pub fn explain_absence(search: &Search) -> String {
    let faults: String = (search.attempts.iter().filter(|attempt| attempt.fault))
        .map(|attempt| format!("\n  {}: {}", attempt.subject, attempt.outcome))
        .collect();
    format!("{}{faults}\n{}", failed_step(search), remedy_for_absence(search))
}

fn loaded_nothing(search: &Search) -> bool {
    !search.found_loader && search.platforms.is_empty()
}

fn has_wrong_library(search: &Search) -> bool {
    loaded_nothing(search) && setting("CLTORCH_OPENCL_LIBRARY").is_some()
}

/// The step at which a search that found no device failed.
pub fn failed_step(search: &Search) -> &'static str {
    if has_wrong_library(search) {
        "no OpenCL loader could be loaded"
    } else if permission_remedy().is_some() {
        "no permission to use the GPU"
    } else if loaded_nothing(search) {
        "no OpenCL loader was found"
    } else if search.platforms.is_empty() {
        "no OpenCL platform was found: there is a loader, but no driver"
    } else {
        "no OpenCL device was found: there is a driver, but it offers none that works"
    }
}

pub fn remedy_for_absence(search: &Search) -> String {
    if has_wrong_library(search) {
        return "Correct CLTORCH_OPENCL_LIBRARY, or unset it.".into();
    }
    if let Some(remedy) = permission_remedy() {
        return remedy;
    }
    let remedy = installation_remedy(if loaded_nothing(search) { Missing::Loader } else { Missing::AnyDriver });
    match python_driver() {
        Some(driver) if !driver.exists() => {
            format!(
                "{remedy}\nOr install cltorch's wheel again with the extra [intel], which brings a driver for the CPU."
            )
        }
        _ => remedy,
    }
}

/// What to do if the machine has GPU device files that this user may not open.
fn permission_remedy() -> Option<String> {
    let render_nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let render_nodes = render_nodes.filter(|node| node.file_name().to_string_lossy().starts_with("renderD"));
    let nodes = render_nodes.map(|node| node.path()).chain(["/dev/kfd", "/dev/nvidiactl"].map(PathBuf::from));
    denied_among(nodes)
}

fn denied_among(mut nodes: impl Iterator<Item = PathBuf>) -> Option<String> {
    let denied = nodes.find(|node| {
        let opened = fs::OpenOptions::new().read(true).write(true).open(node);
        opened.is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
    })?;
    Some(format!(
        "This user may not open {}. Join the group that owns it (sudo usermod -aG render,video $USER) and log in again.",
        denied.display()
    ))
}

/// For Mesa's older drivers, whose compilers are known to crash.
pub const OLD_MESA: &str =
    "Replace Mesa's old driver with rusticl from Mesa 25 or later, or with the vendor's own: ROCm's, or Intel's.";

/// For a machine that has only CPU devices. There is nothing to do where Linux sees no GPU.
pub fn gpu_remedy() -> Option<String> {
    if let Some(remedy) = permission_remedy() {
        return Some(remedy);
    }
    let remedy = installation_remedy(Missing::GpuDriver);
    if fs::exists("/dev/nvidiactl").unwrap_or(false) {
        let container = "In a container, include \"compute\" in NVIDIA_DRIVER_CAPABILITIES.";
        return Some(format!("An NVIDIA GPU is present, but not its libnvidia-opencl.so.1. {container}\n{remedy}"));
    }
    match gpu_vendors(Path::new(PCI_DEVICES)) {
        Some(vendors) if vendors.is_empty() => None,
        Some(_) => Some(format!("This machine's GPU has no OpenCL driver. {remedy}")),
        None => Some(format!("If this machine has a GPU, it has no OpenCL driver. {remedy}")),
    }
}

const PCI_DEVICES: &str = "/sys/bus/pci/devices";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Vendor {
    Nvidia,
    Amd,
    Intel,
}

/// Who made the graphics cards that Linux lists in a folder. None if there is no such list.
fn gpu_vendors(pci_devices: &Path) -> Option<Vec<Vendor>> {
    let vendor_of = |device: fs::DirEntry| {
        let read = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        let is_display_controller = read("class").starts_with("0x03");
        match read("vendor").trim() {
            _ if !is_display_controller => None,
            "0x10de" => Some(Vendor::Nvidia),
            "0x1002" => Some(Vendor::Amd),
            "0x8086" => Some(Vendor::Intel),
            _ => None,
        }
    };
    Some(fs::read_dir(pci_devices).ok()?.flatten().filter_map(vendor_of).collect())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Missing {
    Loader,
    AnyDriver,
    GpuDriver,
}

fn installation_remedy(missing: Missing) -> String {
    if cfg!(target_os = "macos") {
        "OpenCL comes with macOS, but most virtual machines lack it. For the CPU, install PoCL (brew install pocl) and \
         name its library in CLTORCH_OPENCL_LIBRARY."
            .into()
    } else if cfg!(windows) {
        "Install the graphics driver from NVIDIA, AMD or Intel, which includes OpenCL.".into()
    } else {
        let seen = gpu_vendors(Path::new(PCI_DEVICES));
        let has_nvidia_files = fs::exists("/dev/nvidiactl").unwrap_or(false);
        let mut vendors = seen.unwrap_or_else(|| vec![Vendor::Nvidia, Vendor::Amd, Vendor::Intel]);
        vendors.extend(has_nvidia_files.then_some(Vendor::Nvidia));
        linux_remedy(&fs::read_to_string("/etc/os-release").unwrap_or_default(), &vendors, missing)
    }
}

fn linux_remedy(os_release: &str, vendors: &[Vendor], missing: Missing) -> String {
    let identities = os_release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
    let mut names = identities.flat_map(|value| value.split(['"', ' ']));
    let Some(packages) = names.find_map(|name| DISTRIBUTIONS.iter().find(|known| known.family.contains(&name))) else {
        return "Install ocl-icd, and your GPU's OpenCL driver or, for the CPU, PoCL.".into();
    };
    let Packages { install, loader, nvidia, amd, amd_note, intel, cpu, .. } = packages;
    let loader = if missing == Missing::Loader { format!(" {loader}") } else { String::new() };
    let line = |hardware: &str, driver: &str| format!("\n  {hardware:<10}  sudo {install}{loader} {driver}");

    let mut remedy = String::from("Install the driver for your hardware:");
    for (vendor, hardware, driver) in
        [(Vendor::Nvidia, "NVIDIA GPU", nvidia), (Vendor::Amd, "AMD GPU", amd), (Vendor::Intel, "Intel GPU", intel)]
    {
        if vendors.contains(&vendor) {
            remedy += &line(hardware, driver);
        }
    }
    if missing != Missing::GpuDriver {
        remedy += &line("CPU", cpu);
    }
    if vendors.contains(&Vendor::Amd) {
        remedy += amd_note;
    }
    remedy
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(target_os = "linux")]
    #[test]
    fn names_the_device_file_that_may_not_be_opened() {
        use std::os::unix::fs::PermissionsExt;
        let node = tempfile::NamedTempFile::new().unwrap();
        let nodes = || [PathBuf::from("/no/such/node"), node.path().into()].into_iter();
        assert_eq!(denied_among(nodes()), None);

        fs::set_permissions(node.path(), fs::Permissions::from_mode(0o000)).unwrap();
        let remedy = std::thread::scope(|scope| {
            let unprivileged = scope.spawn(|| {
                // SAFETY: this takes root's exemption from file modes away from this thread alone.
                unsafe { libc::setfsuid(65534) };
                denied_among(nodes())
            });
            unprivileged.join().unwrap().unwrap()
        });
        assert!(remedy.contains(node.path().to_str().unwrap()) && remedy.contains("usermod"), "{remedy}");
    }

    #[test]
    fn names_only_the_drivers_of_the_cards_that_are_present() {
        let bus = tempfile::tempdir().unwrap();
        for (name, class, vendor) in [("bridge", "0x060000", "0x8086"), ("card", "0x030200", "0x10de")] {
            let device = bus.path().join(name);
            fs::create_dir(&device).unwrap();
            fs::write(device.join("class"), format!("{class}\n")).unwrap();
            fs::write(device.join("vendor"), format!("{vendor}\n")).unwrap();
        }
        let remedy = linux_remedy("ID=debian\n", &gpu_vendors(bus.path()).unwrap(), Missing::AnyDriver);
        assert!(remedy.contains("nvidia") && !remedy.contains("Intel") && !remedy.contains("AMD"), "{remedy}");
        assert_eq!(gpu_vendors(&bus.path().join("missing")), None);
    }

    #[test]
    fn names_the_packages_of_the_distribution() {
        let linux_remedy = |system, missing| linux_remedy(system, &[Vendor::Amd, Vendor::Nvidia], missing);
        let mint = linux_remedy("NAME=Mint\nID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", Missing::Loader);
        assert!(mint.contains("sudo apt install ocl-icd-libopencl1 pocl-opencl-icd"), "{mint}");
        assert!(linux_remedy("ID=arch\n", Missing::AnyDriver).contains("sudo pacman -S opencl-nvidia"));
        assert!(mint.contains("Mesa 25") && mint.contains("RUSTICL_ENABLE=radeonsi"), "{mint}");
        assert!(!linux_remedy("ID=debian\n", Missing::GpuDriver).contains("pocl"));
        assert!(linux_remedy("ID=unheard-of\n", Missing::AnyDriver).contains("PoCL"));
    }
}
