//! Says what to do about a driver that is missing or out of reach, on this system.

use super::search::Search;
use crate::environment::setting;
use std::fs;
use std::path::PathBuf;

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

/// The step at which a search that found no device failed, and the remedy.
pub fn explain_absence(search: &Search) -> String {
    let faults: String = (search.attempts.iter().filter(|attempt| attempt.fault))
        .map(|attempt| format!("\n  {}: {}", attempt.subject, attempt.outcome))
        .collect();
    let nothing_loaded = !search.found_loader && search.platforms.is_empty();
    let (step, remedy) = if nothing_loaded && setting("CLTORCH_OPENCL_LIBRARY").is_some() {
        ("no OpenCL loader could be loaded", "Correct CLTORCH_OPENCL_LIBRARY, or unset it.".into())
    } else if let Some(remedy) = permission_remedy() {
        ("no permission to use the GPU", remedy)
    } else if nothing_loaded {
        ("no OpenCL loader was found", installation_remedy(Missing::Loader))
    } else if search.platforms.is_empty() {
        ("no OpenCL platform was found: there is a loader, but no driver", installation_remedy(Missing::AnyDriver))
    } else {
        (
            "no OpenCL device was found: there is a driver, but it offers none that works",
            installation_remedy(Missing::AnyDriver),
        )
    };
    format!("{step}{faults}\n{remedy}")
}

/// What to do if the machine has GPU device files that this user may not open.
pub fn permission_remedy() -> Option<String> {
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
    "This driver may crash. Use rusticl from Mesa 25 or later, or the vendor's own: ROCm's, or Intel's runtime.";

/// For a machine that has only CPU devices.
pub fn gpu_remedy() -> String {
    if fs::exists("/dev/nvidiactl").unwrap_or(false) {
        let container = "In a container, include \"compute\" in NVIDIA_DRIVER_CAPABILITIES.";
        format!(
            "An NVIDIA GPU is present, but not its libnvidia-opencl.so.1. {container} {}",
            installation_remedy(Missing::GpuDriver)
        )
    } else {
        format!("If this machine has one, its OpenCL driver is missing. {}", installation_remedy(Missing::GpuDriver))
    }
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
        linux_remedy(&fs::read_to_string("/etc/os-release").unwrap_or_default(), missing)
    }
}

fn linux_remedy(os_release: &str, missing: Missing) -> String {
    let identities = os_release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
    let mut names = identities.flat_map(|value| value.split(['"', ' ']));
    let Some(packages) = names.find_map(|name| DISTRIBUTIONS.iter().find(|known| known.family.contains(&name))) else {
        return "Install ocl-icd, and your GPU's OpenCL driver or, for the CPU, PoCL.".into();
    };
    let Packages { install, loader, nvidia, amd, amd_note, intel, cpu, .. } = packages;
    let loader = if missing == Missing::Loader { format!(" {loader}") } else { String::new() };
    let choices = [("NVIDIA GPU", nvidia), ("AMD GPU", amd), ("Intel GPU", intel), ("CPU", cpu)];
    let lines = choices.map(|(hardware, driver)| format!("\n  {hardware:<10}  sudo {install}{loader} {driver}"));
    let lines = if missing == Missing::GpuDriver { &lines[..3] } else { &lines };
    format!("Install the driver for your hardware:{}{amd_note}", lines.concat())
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
    fn names_the_packages_of_the_distribution() {
        let mint = linux_remedy("NAME=Mint\nID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", Missing::Loader);
        assert!(mint.contains("sudo apt install ocl-icd-libopencl1 pocl-opencl-icd"), "{mint}");
        assert!(linux_remedy("ID=arch\n", Missing::AnyDriver).contains("sudo pacman -S opencl-nvidia"));
        assert!(mint.contains("Mesa 25") && mint.contains("RUSTICL_ENABLE=radeonsi"), "{mint}");
        assert!(!linux_remedy("ID=debian\n", Missing::GpuDriver).contains("pocl"));
        assert!(linux_remedy("ID=unheard-of\n", Missing::AnyDriver).contains("PoCL"));
    }
}
