//! The families of GPUs, which differ in how many registers and how much local memory a kernel can afford.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuFamily {
    Nvidia,
    /// AMD's, up to Vega, and its data-centre cards.
    Gcn,
    /// AMD's, from the Radeon RX 5000 series on.
    Rdna,
    Intel,
    Apple,
    Other,
}

/// Parts of the names that AMD's driver and Mesa give RDNA's chips.
const RDNA_NAMES: &[&str] = &["gfx1", "navi", "vangogh", "rembrandt", "raphael", "phoenix"];

impl GpuFamily {
    pub const NAMED: [(&str, Self); 6] = [
        ("nvidia", Self::Nvidia),
        ("gcn", Self::Gcn),
        ("rdna", Self::Rdna),
        ("intel", Self::Intel),
        ("apple", Self::Apple),
        ("other", Self::Other),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// From what a GPU's driver says. An AMD chip that is not known counts as GCN, whose tiles suit both kinds.
    pub fn of(vendor: &str, name: &str, wavefront_width: Option<u32>) -> Self {
        let (vendor, name) = (vendor.to_lowercase(), name.to_lowercase());
        let is_rdna = wavefront_width == Some(32) || RDNA_NAMES.iter().any(|part| name.contains(part));
        match vendor.split(|letter: char| !letter.is_alphabetic()).next() {
            Some("nvidia") => Self::Nvidia,
            Some("amd" | "advanced") if is_rdna => Self::Rdna,
            Some("amd" | "advanced") => Self::Gcn,
            Some("intel") => Self::Intel,
            Some("apple") => Self::Apple,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::GpuFamily;

    #[test]
    fn tells_the_family_from_each_driver() {
        for (vendor, name, wavefront_width, expected) in [
            ("NVIDIA Corporation", "NVIDIA GeForce GTX 1060", None, "nvidia"),
            ("Advanced Micro Devices, Inc.", "Ellesmere", Some(64), "gcn"),
            ("Advanced Micro Devices, Inc.", "gfx90c:xnack-", Some(64), "gcn"),
            ("Advanced Micro Devices, Inc.", "gfx1100", Some(32), "rdna"),
            ("AMD", "AMD Radeon RX 6700 XT (radeonsi, navi22, LLVM 19.1.7)", None, "rdna"),
            ("AMD", "AMD Radeon Pro 560X Compute Engine", None, "gcn"),
            ("Intel(R) Corporation", "Intel(R) Iris(R) Xe Graphics", None, "intel"),
            ("Apple", "Apple M1", None, "apple"),
            ("ARM", "Mali-G610", None, "other"),
        ] {
            assert_eq!(GpuFamily::of(vendor, name, wavefront_width).name(), expected, "{name}");
        }
    }
}
